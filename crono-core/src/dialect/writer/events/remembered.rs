//! The statements that compare a run's events with the remembered ones, and add them to those.

use super::{deletions, sequence};
use crate::dialect::writer::Writer;
use crate::dialect::writer::diff::Work;
use crate::model::{Column, Memory, Name};
use crate::plan::{LoadPlan, Reduction};
use crate::typed::Undated;

impl Writer {
    /// The condition under which a remembered event may keep a watermark above the one that the target alone would give.
    pub(super) fn is_ahead(&self, plan: &LoadPlan) -> Option<String> {
        let (dialect, target) = (self.dialect, self.dialect.table(plan.target()));
        let tests = plan.table.memory()?.cursors.iter().map(|cursor| {
            let (seen, column) = (dialect.quote(&Memory::greatest(cursor)), self.qualified("r", cursor));
            match plan.load.has_pinned_watermark {
                true => format!("{seen} IS NOT NULL"),
                false => format!(
                    "{seen} > ({})",
                    dialect.select_first(
                        1,
                        &format!("{column} FROM {target} AS r WHERE {column} IS NOT NULL ORDER BY {column} DESC")
                    )
                ),
            }
        });
        Some(Vec::from_iter(tests)).filter(|tests| !tests.is_empty()).map(|tests| tests.join(" OR "))
    }

    /// A row that is older than the memory may have its sequence in its own columns.
    pub(super) fn drop_stale_events(&self, work: &Work) -> Option<Vec<String>> {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (memory, own) = (dialect.table(&table.memory()?.table), sequence(plan).iter().map(|column| &column.name));
        let is_later = |kept: &[Name]| {
            let pairs = Vec::from_iter(
                kept.iter().zip(own.clone()).map(|(kept, new)| (self.qualified("s", kept), self.qualified("t", new))),
            );
            let ((kept, new), earlier) = pairs.split_last()?;
            let combine =
                |rest, (kept, new): &(String, String)| format!("({kept} > {new} OR {kept} = {new} AND {rest})");
            Some(earlier.iter().rfold(format!("{kept} > {new}"), combine))
        };
        let is_stale =
            [dialect.same_key(&table.slot()), vec![is_later(&Vec::from_iter(own.clone().cloned()))?]].concat();
        let mut batches = vec![dialect.delete_matching(&work.source, &memory, &is_stale)];
        batches.extend(is_later(&plan.load.stored_sequence).map(|is_later| {
            let is_unknown = format!(
                "NOT EXISTS (SELECT 1 FROM {memory} AS m WHERE {})",
                dialect.same_key_of(["m", "t"], &table.key).join(" AND ")
            );
            let conditions = [dialect.same_key(&table.key), vec![is_later, is_unknown]].concat();
            dialect.delete_matching(&work.source, &dialect.table(plan.target()), &conditions)
        }));
        Some(batches)
    }

    /// With no sequence, only the cursor tells an event that was read again from the one that has replaced it.
    pub(super) fn drop_outdated_events(&self, work: &Work) -> Option<String> {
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

    pub(super) fn remember(&self, work: &Work, reduction: &Reduction) -> Option<Vec<String>> {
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
                dialect.identities("s.", &plan.table.slot())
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
}
