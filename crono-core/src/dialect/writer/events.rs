//! The statements that bring a key's rows down to one, and remember it.
//!
//! A *slot* is a key, together with a time where events date the versions. Only one event of each slot counts.

use super::Writer;
use super::diff::Work;
use crate::dialect::{all_of, indented, where_clause, wrapped};
use crate::model::{Change, Column, Events, KeyColumn, LiveSql, Memory, Name, Sql, WorkTable};
use crate::plan::{EventOperation, LoadPlan, Reduction};
use crate::typed::Undated;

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
            EventOperation::ForgetRemoved => live(LiveSql::ForgetRemoved(work.staged.clone())),
            EventOperation::DropOutdated => self.drop_outdated_events(work)?.into(),
            EventOperation::Pick => self.pick_events(work, reduction).into(),
            EventOperation::Rivals => {
                let conditions = [self.same_place(plan), vec![self.are_different_events(plan, reduction)]].concat();
                let key = self.of_alias("s", &table.key_names());
                let rivals = format!(
                    "SELECT {key}\nFROM {} AS s\nJOIN {} AS t ON {}",
                    work.staged,
                    work.source,
                    all_of(&conditions)
                );
                staged_keys(dialect.has_key(&format!("(\n{}\n)", indented(&rivals)), &table.key)).into()
            }
            EventOperation::DropStale => {
                let mut sequence =
                    sequence(plan).iter().rev().map(|it| ["s", "t"].map(|alias| self.qualified(alias, &it.name)));
                let last = sequence.next().map(|[kept, new]| format!("{kept} > {new}"))?;
                let is_later =
                    sequence.fold(last, |rest, [kept, new]| format!("({kept} > {new} OR {kept} = {new} AND {rest})"));
                dialect
                    .delete_matching(
                        &work.source,
                        &memory?,
                        &[dialect.same_key(&table.slot()), vec![is_later]].concat(),
                    )
                    .into()
            }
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

    fn pick_events(&self, work: &Work, reduction: &Reduction) -> String {
        let (plan, slot) = (work.plan, self.of_alias("s", &slot_names(work.plan)));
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
        let (mut numbers, mut is_picked) =
            (format!("ROW_NUMBER() OVER (PARTITION BY {slot} ORDER BY {order}) AS crono_place"), "s.crono_place = 1");
        if reduction.keeps_last_values {
            numbers += &format!(
                ",\n    ROW_NUMBER() OVER (PARTITION BY {slot}, s.crono_deletes ORDER BY {order}) AS crono_rank"
            );
            is_picked = "s.crono_place = 1 OR s.crono_rank = 1 AND s.crono_deletes = 0";
        }
        let columns =
            self.dialect.names(plan.columns.iter().chain(&reduction.event_columns).map(|column| &column.name));
        let numbered = indented(&format!("SELECT s.*, {numbers}\nFROM {} AS s{}", work.staged, where_clause(&filter)));
        format!(
            "INSERT INTO {} ({columns})\nSELECT {columns}\nFROM (\n{numbered}\n) AS s\nWHERE {is_picked};",
            work.source
        ) + &self.syntax.after_filling(&work.source, &Vec::from_iter(&slot_names(plan)))
    }

    /// With no sequence, only the cursor tells an event that was read again from the one that has replaced it.
    fn drop_outdated_events(&self, work: &Work) -> Option<String> {
        let (plan, Memory { table, cursors, .. }) = (work.plan, work.plan.table.memory()?);
        let [cursor] = &cursors[..] else { return None };
        let (column, slot) = (plan.table.column_of_event(cursor), self.dialect.same_key(&plan.table.slot()));
        let ([staged, other], seen) =
            (["t", "s"].map(|alias| self.qualified(alias, &column)), self.qualified("s", &Memory::greatest(cursor)));
        let has_later = format!(
            "EXISTS (SELECT 1 FROM {} AS s WHERE {} AND ({other} > {staged} OR {staged} IS NULL AND {other} IS NOT NULL))",
            work.staged,
            slot.join(" AND ")
        );
        let is_of_log = plan.load.reread.as_ref().is_some_and(|reread| !matches!(reread.undated, Undated::Newer));
        let is_undated =
            if is_of_log { format!("\n    OR {staged} IS NULL AND {seen} IS NOT NULL") } else { String::new() };
        let is_outdated = format!("(({staged} <= {seen} OR {staged} IS NULL) AND {has_later}{is_undated})");
        Some(self.dialect.delete_matching(
            &work.staged,
            &self.dialect.table(table),
            &[slot, vec![is_outdated]].concat(),
        ))
    }

    fn remember(&self, work: &Work, reduction: &Reduction) -> Option<Vec<String>> {
        let (dialect, plan, Memory { table, columns, cursors }) = (self.dialect, work.plan, work.plan.table.memory()?);
        let (memory, slot) = (dialect.table(table), plan.table.slot());
        let kept: Vec<&Column> =
            plan.columns.iter().filter(|it| columns.contains(&it.name)).chain(&reduction.event_columns).collect();
        let greatest = match reduction.keeps_last_values {
            true => format!(
                "(SELECT * FROM {} AS t WHERE t.crono_deletes = 1 OR NOT {})",
                work.source,
                dialect.has_key(&deletions(work), &slot)
            ),
            false => work.source.clone(),
        };
        let others: Vec<&Column> =
            kept.iter().copied().filter(|column| slot.iter().all(|it| it.name != column.name)).collect();
        let is_replaced = [dialect.same_key(&slot), vec![format!("({})", self.syntax.differs(&others))]].concat();
        let mut names: Vec<Name> = kept.iter().map(|column| column.name.clone()).collect();
        let values = self.of_alias(
            "t",
            &Vec::from_iter(names.iter().cloned().chain(cursors.iter().map(|it| plan.table.column_of_event(it)))),
        );
        names.extend(cursors.iter().map(Memory::greatest));
        let mut batches = vec![
            dialect.delete_matching(&memory, &greatest, &is_replaced),
            format!(
                "INSERT INTO {memory} ({})\nSELECT {values}\nFROM {greatest} AS t\nWHERE NOT {};",
                dialect.names(&names),
                dialect.has_key(&memory, &slot)
            ),
        ];
        // An event that was not picked moves the watermark too.
        for cursor in cursors {
            let (read, seen) =
                (self.qualified("s", &plan.table.column_of_event(cursor)), dialect.quote(&Memory::greatest(cursor)));
            let place = format!(
                "ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {read} DESC)",
                self.of_alias("s", &slot_names(plan))
            );
            let numbered =
                format!("(SELECT s.*, {place} AS crono_place FROM {} AS s WHERE {read} IS NOT NULL)", work.staged);
            let is_greater = [
                dialect.same_key(&slot),
                vec![format!("s.crono_place = 1 AND (t.{seen} < {read} OR t.{seen} IS NULL)")],
            ]
            .concat();
            batches.push(dialect.update_from(&memory, vec![format!("{seen} = {read}")], &numbered, &is_greater));
        }
        Some(batches)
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

fn deletions(work: &Work) -> String {
    format!("(SELECT * FROM {} WHERE crono_deletes = 1)", work.source)
}

fn sequence<'p>(plan: &'p LoadPlan) -> &'p [Column] {
    plan.table.events.as_ref().map_or(&[], |events| &events.sequence)
}

fn slot_names(plan: &LoadPlan) -> Vec<Name> {
    plan.table.slot().into_iter().map(|column| column.name).collect()
}
