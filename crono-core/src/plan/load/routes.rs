//! Which of a load's shortcuts the live tables allow. Each is taken only where it changes no outcome.

use super::LoadPlanner;
use crate::model::{Column, Fact, Isolation, Name, Test, WantedKey};
use crate::plan::builder::{Builder, Decision, Steps};
use crate::plan::joins::{lookup_keys, may_lose_rows};
use crate::plan::shortcuts::{keys_of_tables, plain_select, uncompared_columns};
use crate::plan::{LoadOperation, TableOperation};
use crate::typed::{Condition, From, Marks, Pruning, Snowflake, Statement};

#[derive(Clone)]
pub struct Routes {
    /// Every row is new, so nothing is compared.
    pub inserts_all: Decision,
    /// The query is read where it is, and not from a copy.
    pub in_place: Decision,
    /// Keys that the engine enforces make the load's key unique, or rows that have such keys, where its query is read in place.
    pub is_key_proven: Test,
    /// The tables lack those keys, but their rows would fit them.
    pub rows_fit_keys: Decision,
    /// The load's own joins can double no row, so counting the query's rows shows any loss.
    pub counts_joins: Decision,
}

impl Routes {
    pub fn none(builder: &mut Builder) -> Self {
        let never = Decision::new(builder, Test::NEVER);
        let [inserts_all, in_place, rows_fit_keys, counts_joins] = [(); 4].map(|()| never.clone());
        Self { inserts_all, in_place, is_key_proven: Test::NEVER, rows_fit_keys, counts_joins }
    }
}

impl<'a> LoadPlanner<'a, '_> {
    /// `checks` are the statements that precede the load.
    pub fn choose_route(&mut self, builder: &mut Builder<'a>, checks: &[Statement]) -> Steps {
        let inserts_all = Test::all([!self.follows(), self.inserts_all(builder)]);
        self.routes.inserts_all = Decision::new(builder, inserts_all);
        let placing = self.choose_place(builder).unwrap_or_default();
        let keys = checks.iter().find_map(|statement| match statement {
            Statement::CheckJoins(snowflake)
                if self.loads_each_row_of(snowflake) && !folds_joins(builder, &snowflake.from) =>
            {
                lookup_keys(snowflake, builder.body)
            }
            _ => None,
        });
        let has_keys = |keys| Test::any([self.routes.rows_fit_keys.holds(), Test::HaveKeys(keys)]);
        self.routes.counts_joins =
            Decision::new(builder, Test::all([!self.follows(), keys.map_or(Test::NEVER, has_keys)]));
        [self.routes.inserts_all.make(), placing, self.routes.counts_joins.make()].concat()
    }

    /// Whether the load has a row for each row of these joins, which may lose some.
    pub(super) fn loads_each_row_of(&self, snowflake: &Snowflake) -> bool {
        let query = plain_select(&self.plan.load.query);
        may_lose_rows(snowflake)
            && query.is_some_and(|(select, from)| *from == snowflake.from && select.filter.is_empty())
    }

    /// A dry run shows keys from the diff, so it always makes one.
    fn inserts_all(&mut self, builder: &mut Builder<'a>) -> Test {
        let (plan, output) = (self.plan, self.output);
        // First versions that arrive closed are not those that the plain statement inserts.
        let closes_new_keys = plan.strategy.keeps_history() && plan.load.marks == Marks::LeavesAndInsertsAbsent;
        let has_rows =
            Test::Finds(output.statement(builder, "See whether the target is empty", TableOperation::AnyRow));
        // An earlier statement of a procedure may have filled a table that is new.
        let is_new = Test::all([builder.body.procedure.is_none().into(), output.is(Fact::IsNew)]);
        let is_all_new = Test::any([plan.diff.is_none().into(), is_new, !has_rows]);
        Test::all([
            (plan.plain_insertion().is_some() && !closes_new_keys && plan.reduction.is_none()).into(),
            !builder.only_counts(),
            is_all_new,
        ])
    }

    pub(super) fn can_diff_in_place(&self) -> bool {
        let keeps_every_row = self.plan.prune.iter().all(|prune| prune.reread.pruning == Pruning::Nothing);
        keeps_every_row && self.plan.diff.as_ref().is_some_and(|diff| !diff.leaves_closed)
    }

    /// Returns the steps that decide whether the query is read in place, if its shape allows that.
    fn choose_place(&mut self, builder: &mut Builder<'a>) -> Option<Steps> {
        let (plan, output, isolation) = (self.plan, self.output, builder.engine.isolation);
        let (select, from) = plain_select(&plan.load.query)?;
        let required = &plan.table.required_columns;
        // A row with a NULL that the load refuses must differ from the target's, or no check would see it.
        let is_simple = isolation != Isolation::Row
            && !folds_joins(builder, from)
            && (builder.collation.is_none() || plan.key.iter().all(|column| !column.ty.is_text()))
            && plan.cleared.is_none()
            && plan.load.partition.is_none()
            && plan.key.iter().all(|column| !column.nullable)
            && plan.unique.is_empty()
            && plan.reduction.is_none()
            && plan.table.target.member.is_none()
            && plan.table.target.validity.flag.is_none()
            && !uncompared_columns(plan).iter().any(|name| required.contains(name));
        let tables = keys_of_tables(plan).filter(|_| is_simple)?;
        let is_stored = |key: &WantedKey| builder.body.imports.iter().all(|it| it.table.name != key.table);
        let (stored, imported): (Vec<WantedKey>, Vec<WantedKey>) = tables.into_iter().partition(is_stored);

        let is_required = |name: &Name| required.contains(name) || plan.key.iter().any(|key| key.name == *name);
        let columns = plan.columns.iter().map(|it| Column::new(it.name.clone(), it.ty, !is_required(&it.name)));
        let inserts_all = self.routes.inserts_all.holds();
        // An insert that reads in place learns the source's size only from the number of rows that it stored.
        let must_count_first =
            Test::all([inserts_all.clone(), !output.is(Fact::IsNew), output.is(Fact::MayDiscardRows)]);
        let is_possible = Test::all([
            !self.follows(),
            !must_count_first,
            Test::any([inserts_all.clone(), self.can_diff_in_place().into()]),
            !output.is(Fact::HasAddedColumns),
            !self.is_rereading(),
            !self.is_backfill(),
            !self.may_have_placeholders(),
            output.is(Fact::HasColumns(columns.collect())),
            Test::AreOrdinary(stored.clone()),
        ]);
        let is_possible = Decision::new(builder, is_possible);
        let has_keys = Test::all([imported.is_empty().into(), Test::HaveKeys(stored.clone())]);
        // A filter may leave so few rows that checking those is faster than looking at whole tables.
        let is_worth_a_look =
            imported.is_empty() && select.filter.is_empty() && stored.iter().all(|key| !key.among.is_empty());
        let mut fitting = vec![is_worth_a_look.into(), is_possible.holds(), !has_keys.clone()];
        fitting.push(Test::any([matches!(isolation, Isolation::Tables | Isolation::Transaction).into(), !inserts_all]));
        for (at, key) in stored.iter().enumerate().rev() {
            let heading = "Where a table lacks its key, see whether its rows repeat it";
            let repeats = Test::Finds(self.statement(builder, heading, LoadOperation::RepeatsInTable(at)));
            fitting.push(Test::any([Test::HaveKeys(vec![key.clone()]), !repeats]));
        }
        let rows_fit_keys = Decision::new(builder, Test::all(fitting));
        let is_key_proven = Test::any([rows_fit_keys.holds(), has_keys]);
        // The key check is a statement of its own, and must see the same rows.
        let sees_same_rows =
            plan.key.is_empty() || matches!(isolation, Isolation::Tables | Isolation::Transaction) || stored.is_empty();
        let in_place = Test::all([is_possible.holds(), Test::any([sees_same_rows.into(), is_key_proven.clone()])]);
        let in_place = Decision::new(builder, in_place);
        let steps = [is_possible.make(), rows_fit_keys.make(), in_place.make()].concat();
        self.routes = Routes { in_place, is_key_proven, rows_fit_keys, ..self.routes.clone() };
        Some(steps)
    }
}

/// Whether a join compares text under a collation, so that the engine's own keys do not prove it to find one row.
fn folds_joins(builder: &Builder, from: &From) -> bool {
    let mut operands = from.joins.iter().flat_map(|join| &join.condition).flat_map(Condition::operands);
    builder.collation.is_some() && operands.any(|operand| operand.ty.is_text())
}
