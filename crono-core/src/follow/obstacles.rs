//! The loads and the queries whose rows can change in ways that no log shows.

use super::{Followed, Follower};
use crate::model::IndexKind;
use crate::strategy::{OnMatch, Reads};
use crate::typed::{Body, JoinKind, Load, Outline, Select, SourceKind, Tracking, ValueKind};

impl Follower<'_> {
    pub(super) fn refuse_load(&self, body: &Body, outline: &Outline, load: &Load) -> Followed<()> {
        let (strategy, refusal) = (outline.strategy, |span, culprit: &str, help| Err(self.error(span, culprit, help)));
        if body.procedure.is_some() {
            return refusal(self.span, "a statement of a procedure", "make this load a function or a file of its own");
        }
        if !strategy.inserts() || !matches!(strategy.on_match, OnMatch::UpdateIfChanged | OnMatch::VersionIfChanged) {
            let culprit = format!("`{}`", outline.spelling);
            return refusal(self.span, &culprit, "use `MERGE CLONE`, `UPSERT`, `SOFT DELETE` or `HISTORY`");
        }
        if strategy.reads != Reads::States {
            return refusal(self.span, "a load of events", "read the new events by a watermark");
        }
        if !load.watermark_columns.is_empty() {
            return refusal(
                self.span,
                "a load with a watermark",
                "remove the watermark, since the option reads only changes",
            );
        }
        if load.partition.iter().any(|partition| !partition.all_subqueries().is_empty()) {
            return refusal(self.span, "a `PARTITION` with a subquery", "`DECLARE` the subquery's value");
        }
        match outline
            .columns
            .iter()
            .find(|it| it.tracking == Tracking::Nothing && it.index.is_some_and(|it| it != IndexKind::NonUnique))
        {
            Some(output) => refusal(output.span, "a unique column that is `UNTRACKED`", "remove `UNTRACKED`"),
            None => Ok(()),
        }
    }

    pub(super) fn refuse_select(&self, select: &Select) -> Followed<()> {
        let refusal = |span, culprit: &str, help| Err(self.error(span, culprit, help));
        for part in select.own_parts() {
            let culprit = match &part.kind {
                ValueKind::Call { function, .. } if function.varies_by_run() => format!("`{}`", function.name),
                ValueKind::DeclaredCall { name, .. } => format!("`{name}`"),
                ValueKind::Native(_) => "`native`".to_owned(),
                _ => continue,
            };
            let culprit = format!("{culprit}, whose value may change while the tables do not");
            return refusal(part.span, &culprit, "compute it in an earlier load or in a `DECLARE`");
        }
        if !select.grouping_sets.is_empty() && select.results().iter().any(|value| value.has_subquery()) {
            return refusal(self.span, "a subquery beside totals", "move the subquery to a `SELECT` above");
        }
        let Some(from) = &select.from else { return Ok(()) };
        if from.joins.iter().any(|join| matches!(join.kind, JoinKind::Right | JoinKind::Full)) {
            return refusal(self.span, "a `RIGHT` or `FULL` join", "write it with `LEFT JOIN`");
        }
        from.sources().try_for_each(|source| match &source.kind {
            SourceKind::Nested(_) => refusal(self.span, "joins in parentheses", "make them a derived table"),
            SourceKind::Materialized(_) => {
                refusal(self.span, "`MATERIALIZE`, which copies every row", "remove that word")
            }
            SourceKind::Common(_) | SourceKind::Recursion(_) => {
                refusal(self.span, "a recursive query", "store its result with an earlier load")
            }
            SourceKind::Call(call) => call.function.stored().map_or(Ok(()), |name| {
                refusal(self.span, &format!("`{name}`, which has no log"), "store its rows with an earlier load")
            }),
            SourceKind::Table(..) | SourceKind::Derived(_) | SourceKind::Values { .. } => Ok(()),
        })
    }
}
