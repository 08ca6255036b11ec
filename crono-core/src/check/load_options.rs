//! Options of a load, and of its columns, that contradict its verb or each other.

use super::Checker;
use super::query::CheckedQuery;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::IndexKind;
use crate::strategy::{KeyRule, OnAbsent, Reads, Strategy};
use crate::syntax::{ColumnOptions, Load, Verb};
use crate::typed::Tracking;

impl Checker<'_> {
    /// Returns the load's strategy, whose options it has checked.
    pub(super) fn check_options(&mut self, load: &Load, query: &CheckedQuery) -> Strategy {
        let key = query.outputs.iter().find_map(|output| output.options.key).or(load.key.as_ref().map(|key| key.1));
        let (strategy, spelling) = (Strategy::of(load, key.is_some()), &load.spelling);
        self.refuse(
            (key.is_none() && query.is_complete && strategy.key == KeyRule::Required).then_some(load.verb_span),
            &format!("`{spelling}` needs a key"),
            "put `#` before each column that identifies a row, as in `SELECT #ProductID, Name`",
        );
        self.refuse(
            key.filter(|_| strategy.key == KeyRule::Forbidden),
            &format!("`{spelling}` appends every row, so it has no key"),
            "to add only the rows whose key is new, write `INSERT IF NEW`",
        );
        self.refuse(
            load.close_absent.filter(|_| !strategy.keeps_history()),
            "`CLOSE ABSENT` belongs to `MERGE HISTORY`",
            "to act on absent keys without history, use `CLONE` or `SOFT DELETE`",
        );
        self.refuse(
            load.no_audit
                .filter(|_| (strategy.keeps_history() || strategy.marks_absent()) && load.period.columns.is_none()),
            &format!("`{spelling}` keeps its dates in audit columns, so it cannot be `NO_AUDIT`"),
            "remove `NO_AUDIT`, or use `CLONE` or `UPSERT`",
        );
        self.refuse(
            load.max_delete
                .map(|(_, span)| span)
                .filter(|_| !strategy.removes_rows() && load.events.delete_when.is_none()),
            &format!("`{spelling}` removes no rows, so `MAX DELETE` has nothing to limit"),
            "remove it, or use `CLONE`, `SOFT DELETE`, `CLOSE ABSENT` or `DELETE WHEN`",
        );
        self.check_event_options(load, strategy);
        self.check_dimension_options(load, strategy);
        if let Some(error) = load.surrogate.as_ref().and_then(|surrogate| self.audit_clash(surrogate, load)) {
            self.report(error);
        }
        query.outputs.iter().for_each(|output| self.check_column_options(load, strategy, &output.options));
        strategy
    }

    fn check_event_options(&mut self, load: &Load, strategy: Strategy) {
        let (spelling, Some((words, span))) = (&load.spelling, load.events.written().next()) else { return };
        let (message, help) = if load.events.effective.is_some() && !strategy.keeps_history() {
            (
                "`EFFECTIVE` dates versions, so it belongs to `MERGE HISTORY`".to_owned(),
                "to keep only the latest row of each key, write `SEQUENCE BY`",
            )
        } else if strategy.on_absent != OnAbsent::Keep {
            let absence = if load.close_absent.is_some() { "CLOSE ABSENT" } else { spelling };
            (
                format!(
                    "`{absence}` acts on the keys that its source lacks, and `{words}` reads a feed, which may lack any"
                ),
                "use `UPSERT`, `SOFT DELETE` or `HISTORY`, and say with `DELETE WHEN` which rows are deletions",
            )
        } else if !strategy.reads_events() {
            (format!("`{spelling}` takes no `{words}`"), "use `MERGE UPSERT`, `MERGE SOFT DELETE` or `MERGE HISTORY`")
        } else if load.partition.is_some() {
            (
                format!("with `{words}` no key counts as absent, so `PARTITION` has nothing to limit"),
                "remove `PARTITION`",
            )
        } else {
            return;
        };
        self.refuse(Some(span), &message, help);
    }

    fn check_dimension_options(&mut self, load: &Load, strategy: Strategy) {
        let (spelling, only_mentions) = (&load.spelling, strategy.reads == Reads::Mentions);
        for (words, span) in load.period.written().filter(|_| !strategy.keeps_history()) {
            self.refuse(
                Some(span),
                &format!("`{words}` belongs to `MERGE HISTORY`"),
                "write it in the load that keeps the versions",
            );
        }
        self.refuse(
            load.group.as_ref().map(|(_, span)| *span).filter(|_| load.verb != Verb::Reload),
            "this `GROUP BY` names the groups that `DELETE AND INSERT` replaces",
            "use that verb, or move this to the end of the query",
        );
        self.refuse(
            load.member.as_ref().map(|member| member.span).filter(|_| !strategy.inserts() || only_mentions),
            &format!("`{spelling}` does not keep the table's members"),
            "write `UNKNOWN MEMBER` in the load that fills the table",
        );
        self.refuse(
            load.partition.as_ref().map(|predicate| predicate.span).filter(|_| only_mentions),
            "`MERGE INFERRED` removes no rows, so `PARTITION` has nothing to limit",
            "remove it, and filter the query",
        );
    }

    fn check_column_options(&mut self, load: &Load, strategy: Strategy, options: &ColumnOptions) {
        let primary_key = options.index.filter(|(kind, _)| *kind == IndexKind::PrimaryKey).map(|(_, span)| span);
        self.refuse(
            primary_key.filter(|_| load.surrogate.is_some()),
            "the surrogate is this table's primary key",
            "write `NOT NULL UNIQUE` here, or leave the surrogate out",
        );
        self.refuse(
            primary_key.and(options.nullable).filter(|(nullable, _)| *nullable).map(|(_, span)| span),
            "a primary key cannot be NULL",
            "remove `NULL`, or write `UNIQUE` in place of `PRIMARY KEY`",
        );
        let Some((tracking, span)) = options.tracking else { return };
        self.refuse(
            options.key.map(|_| span),
            "a key column identifies its row, so it is neither overwritten nor untracked",
            "remove this word",
        );
        self.refuse(
            (tracking == Tracking::Overwrite && !strategy.keeps_history()).then_some(span),
            "`OVERWRITE` on a column belongs to `MERGE HISTORY`",
            "remove it: a table with no history has no older versions to rewrite",
        );
    }

    fn refuse(&mut self, culprit: Option<Span>, message: &str, help: &str) {
        if let Some(span) = culprit {
            self.report(Diagnostic::error(span, message).help(help));
        }
    }
}
