//! The statements that bring a key's rows down to one, and remember it.
//!
//! A *slot* is a key, together with a time where events date the versions. Only one event of each slot counts.

mod remembered;

use super::Writer;
use super::diff::Work;
use crate::dialect::{all_of, indented, where_clause, wrapped};
use crate::model::{Change, Column, Events, KeyColumn, LiveSql, Memory, Name, Sql, WorkTable};
use crate::plan::{EventOperation, LoadPlan, Reduction};

impl Writer {
    /// Returns None where the load leaves the statement nothing to do.
    pub(super) fn event_operation(&mut self, work: &Work, operation: EventOperation) -> Option<Sql> {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (reduction, memory) = (plan.reduction.as_ref()?, table.memory().map(|it| dialect.table(&it.table)));
        let live = |sql| Sql::Live(plan.output, sql);
        let staged_keys =
            |condition: String| dialect.sample_keys(&work.staged, &table.key, &format!("\nWHERE {condition}"), "");
        Some(match operation {
            EventOperation::Create => live(LiveSql::CreateWorkTable(WorkTable::Source(work.staged.clone()))),
            EventOperation::IsTargetEmpty => live(LiveSql::IsEmpty),
            EventOperation::ExpectsRows => {
                (dialect.select_first(1, &format!("1 FROM {} WHERE crono_left_empty IS NULL", memory?)) + ";").into()
            }
            EventOperation::AnyRemembered => (dialect.select_first(1, &format!("1 FROM {}", memory?)) + ";").into(),
            EventOperation::ForgetAll => format!("DELETE FROM {};", memory?).into(),
            EventOperation::NoteLeftEmpty => {
                format!("UPDATE {} SET crono_left_empty = 1 WHERE crono_left_empty IS NULL;", memory?).into()
            }
            EventOperation::GreatestAfter(cursor) => {
                let Memory { table, cursors, .. } = table.memory()?;
                dialect.greatest_after(table, &Memory::greatest(cursors.get(cursor)?)).into()
            }
            EventOperation::NullKeys => dialect.null_keys(&work.staged, &table.key)?.into(),
            EventOperation::Unordered => {
                let ordering = reduction.event_columns.iter().filter(|column| column.name != Events::deletes());
                let tests: Vec<String> =
                    ordering.map(|it| format!("{} IS NULL", self.qualified("t", &it.name))).collect();
                staged_keys(tests.join(" OR ")).into()
            }
            EventOperation::ForgetRemoved => live(forgetting(plan, work.staged.clone())),
            EventOperation::CountAhead => self.count_where(&memory?, &[self.is_ahead(plan)?]).into(),
            EventOperation::ForgetAhead => {
                live(forgetting(plan, format!("(SELECT * FROM {} AS t WHERE {})", memory?, self.is_ahead(plan)?)))
            }
            EventOperation::Rewind => {
                let settings = wrapped(
                    table.memory()?.cursors.iter().map(|it| format!("{} = NULL", dialect.quote(&Memory::greatest(it)))),
                );
                format!("UPDATE {} SET {settings}\nWHERE {};", memory?, self.is_ahead(plan)?).into()
            }
            EventOperation::DropOutdated => self.drop_outdated_events(work)?.into(),
            EventOperation::Pick => self.pick_events(work, reduction).into(),
            EventOperation::Rivals => self.rivals(work, reduction).into(),
            EventOperation::DropStale => Sql::Batches(self.drop_stale_events(work)?),
            EventOperation::CountPicked => {
                let gives_values = Vec::from_iter(table.events.iter().map(|_| "t.crono_deletes = 0".to_owned()));
                self.count_where(&work.source, &gives_values).into()
            }
            EventOperation::Remember => Sql::Batches(self.remember(work, reduction)?),
            EventOperation::DiffDeletions => Sql::Batches(self.diff_deletions(work, reduction)?),
            EventOperation::CountLostKeys => {
                let is_known = dialect.has_key(&dialect.table(plan.target()), &table.key);
                self.count_where(&work.diff, &[format!("t.{} = {}", work.change, Change::Absent.mark()), is_known])
                    .into()
            }
        })
    }

    /// Returns what follows the filling of a work table that has a row for each event, or for each slot.
    pub(super) fn after_filling_events(&self, plan: &LoadPlan, work_table: &str) -> String {
        self.syntax.index_work_table(work_table, &slot_names(plan)) + &self.syntax.after_filling(work_table, &[])
    }

    pub(super) fn of_alias(&self, alias: &str, names: &[Name]) -> String {
        wrapped(names.iter().map(|name| self.qualified(alias, name)))
    }

    /// The conditions under which the events `s` and `t` have the same slot and the same sequence.
    pub(super) fn same_place(&self, plan: &LoadPlan) -> Vec<String> {
        let sequence = sequence(plan).iter().map(|column| KeyColumn { nullable: false, ..column.into() });
        self.dialect.same_key(&Vec::from_iter(plan.table.slot().into_iter().chain(sequence)))
    }

    /// The values of a deletion mean nothing, so any two deletions are the same.
    pub(super) fn are_different_events(&self, plan: &LoadPlan, reduction: &Reduction) -> String {
        let values =
            self.differs(plan, &reduction.compared).map(|differs| format!(" OR s.crono_deletes = 0 AND ({differs})"));
        format!("(s.crono_deletes <> t.crono_deletes{})", values.unwrap_or_default())
    }

    /// Samples the keys that have different events in one place. Looking those keys up among the events again would
    /// let an engine compare each event of a key with every other.
    fn rivals(&self, work: &Work, reduction: &Reduction) -> String {
        let (plan, key) = (work.plan, &work.plan.table.key);
        let ties = format!(
            "SELECT {},\n    MAX(CASE WHEN {} THEN 1 ELSE 0 END) OVER (PARTITION BY {}) AS crono_is_rival\n\
             FROM {} AS s\nJOIN {} AS t ON {}",
            self.of_alias("s", &plan.table.key_names()),
            self.are_different_events(plan, reduction),
            self.dialect.identities("s.", &plan.table.slot()),
            work.staged,
            work.source,
            all_of(&self.same_place(plan))
        );
        self.dialect.sample_keys(&format!("(\n{}\n)", indented(&ties)), key, "\nWHERE t.crono_is_rival = 1", "")
    }

    fn pick_events(&self, work: &Work, reduction: &Reduction) -> String {
        let (plan, slot) = (work.plan, self.dialect.identities("s.", &work.plan.table.slot()));
        let (mut order, mut filter) = (Vec::new(), Vec::new());
        if plan.table.events.is_some() {
            order.extend(sequence(plan).iter().map(|column| format!("{} DESC", self.qualified("s", &column.name))));
            order.push("s.crono_deletes".to_owned());
        } else {
            // Engines differ in where they sort NULL.
            for value in plan.columns.iter().filter(|it| it.ty.can_be_indexed()).map(|it| self.qualified("s", &it.name))
            {
                order.extend([format!("CASE WHEN {value} IS NULL THEN 1 ELSE 0 END"), value]);
            }
            filter.extend(
                plan.key
                    .iter()
                    .filter(|it| !it.nullable)
                    .map(|it| format!("{} IS NOT NULL", self.qualified("s", &it.name))),
            );
        }
        let order = wrapped(order);
        let (numbers, is_picked) = match reduction.keeps_last_values {
            // Two numberings may break a tie in different ways, so only one of these tells repeated events apart.
            true => (
                format!(
                    "RANK() OVER (PARTITION BY {slot} ORDER BY {order}) AS crono_rank,\n    \
                     ROW_NUMBER() OVER (PARTITION BY {slot}, s.crono_deletes ORDER BY {order}) AS crono_place"
                ),
                "s.crono_place = 1 AND (s.crono_rank = 1 OR s.crono_deletes = 0)",
            ),
            false => (
                format!("ROW_NUMBER() OVER (PARTITION BY {slot} ORDER BY {order}) AS crono_place"),
                "s.crono_place = 1",
            ),
        };
        let columns =
            self.dialect.names(plan.columns.iter().chain(&reduction.event_columns).map(|column| &column.name));
        let numbered = indented(&format!("SELECT s.*, {numbers}\nFROM {} AS s{}", work.staged, where_clause(&filter)));
        format!(
            "INSERT INTO {} ({columns})\nSELECT {columns}\nFROM (\n{numbered}\n) AS s\nWHERE {is_picked};",
            work.source
        ) + &self.after_filling_events(plan, &work.source)
    }

    fn diff_deletions(&self, work: &Work, reduction: &Reduction) -> Option<Vec<String>> {
        let (dialect, plan) = (self.dialect, work.plan);
        let exists = |table: &str, condition: Option<String>| {
            format!(
                "EXISTS (SELECT 1 FROM {table} AS t WHERE {})",
                Vec::from_iter(self.same_key(plan).into_iter().chain(condition)).join(" AND ")
            )
        };
        let mut has_row = exists(&dialect.table(plan.target()), self.is_among(reduction.deletable.as_ref()?));
        if reduction.keeps_last_values {
            has_row += &format!("\n    OR {}", exists(&work.source, Some("t.crono_deletes = 0".to_owned())));
        }
        let key = plan.table.key_names();
        Some(vec![
            format!(
                "INSERT INTO {} ({}, {})\nSELECT {}, {}\nFROM {} AS s\nWHERE {has_row};",
                work.diff,
                work.change,
                dialect.names(&key),
                Change::Absent.mark(),
                self.of_alias("s", &key),
                deletions(work),
            ),
            format!("DELETE FROM {} WHERE crono_deletes = 1;", work.source),
        ])
    }
}

fn forgetting(plan: &LoadPlan, keys: String) -> LiveSql {
    let compared = plan.reduction.iter().flat_map(|reduction| &reduction.compared).map(|column| column.name.clone());
    let is_kept = |name: &Name| plan.table.memory().is_some_and(|memory| memory.columns.contains(name));
    LiveSql::ForgetRemoved { keys, compared: compared.filter(is_kept).collect() }
}

fn deletions(work: &Work) -> String {
    format!("(SELECT * FROM {} WHERE crono_deletes = 1)", work.source)
}

fn sequence<'p>(plan: &'p LoadPlan) -> &'p [Column] {
    plan.table.events.as_ref().map_or(&[], |events| &events.sequence)
}

fn slot_names(plan: &LoadPlan) -> Vec<Name> {
    plan.table.slot().into_iter().map(|column| column.name).collect()
}
