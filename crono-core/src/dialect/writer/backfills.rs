//! The statements of a restatement, and of a full refresh with no key. `s` is the source and `t` the target.

use super::Writer;
use super::diff::Work;
use crate::dialect::{all_of, indented, wrapped};
use crate::model::{Column, KeyColumn};
use crate::plan::{ChangedWhen, PairingOperation};

impl Writer {
    /// Returns the conditions under which `t` is a current version that differs from `s`, and the columns of every version.
    fn is_misstated<'w>(&self, work: &'w Work) -> Option<(Vec<String>, &'w [Column])> {
        let (plan, diff) = (work.plan, work.plan.diff.as_ref()?);
        let ChangedWhen::Different { overwritten, .. } = &diff.changed else { return None };
        let own: Vec<Column> = plan.columns.iter().filter(|column| !overwritten.contains(column)).cloned().collect();
        let differs = self.differs(plan, &own).unwrap_or_else(|| "1 = 0".to_owned());
        let conditions = self.same_key(plan).into_iter().chain(self.is_among(&diff.matches));
        Some((conditions.chain([format!("({differs})")]).collect(), overwritten))
    }

    pub(super) fn count_restated(&mut self, work: &Work) -> Option<String> {
        let ((mut conditions, overwritten), dialect) = (self.is_misstated(work)?, self.dialect);
        conditions
            .extend(self.differs(work.plan, overwritten).map(|it| format!("CASE WHEN {it} THEN 1 ELSE 0 END = 0")));
        let (count, target) = (dialect.count(), dialect.table(work.plan.target()));
        Some(format!("SELECT {count}(*)\nFROM {target} AS t\nJOIN {} AS s ON {};", work.source, all_of(&conditions)))
    }

    pub(super) fn restate(&mut self, work: &Work) -> Option<String> {
        let (conditions, overwritten) = self.is_misstated(work)?;
        let columns = work.plan.columns.iter().filter(|column| !overwritten.contains(column));
        Some(self.update_in_place(work, columns, &work.source, &conditions))
    }

    fn update_in_place<'c>(
        &mut self,
        work: &Work,
        columns: impl Iterator<Item = &'c Column>,
        source: &str,
        conditions: &[String],
    ) -> String {
        let (plan, dialect) = (work.plan, self.dialect);
        let mut settings = dialect.copies(columns.map(|column| &column.name));
        settings.extend(
            plan.table.audit.iter().map(|audit| format!("{} = {}", dialect.quote(&audit.updated), self.stamp())),
        );
        self.finish(&dialect.update_from(&dialect.table(plan.target()), settings, source, conditions))
    }

    pub(super) fn pairing_operation(&mut self, work: &Work, operation: PairingOperation) -> String {
        let (plan, dialect, source) = (work.plan, self.dialect, &work.source);
        let (target, names) = (dialect.table(plan.target()), plan.cursor_names());
        let (cursor, listed, count) =
            (KeyColumn::all_of(&plan.table.target.table, &names), dialect.names(&names), dialect.count());
        let groups = |rows: &str, having: &str| {
            format!("(SELECT {listed}, {count}(*) AS crono_rows FROM {rows} AS g GROUP BY {listed}{having})")
        };
        let same_cursor = dialect.same_key(&cursor);
        let find = |rows: &str, filter: String| dialect.sample_keys(rows, &cursor, &format!("\nWHERE {filter}"), "");
        match operation {
            PairingOperation::FindShrunk => {
                let has_fewer = format!("{} AND s.crono_rows < t.crono_rows", same_cursor.join(" AND "));
                find(
                    &groups(&target, ""),
                    format!("EXISTS (SELECT 1 FROM {} AS s WHERE {has_fewer})", groups(source, "")),
                )
            }
            PairingOperation::FindShifted => {
                let strays = format!("SELECT 1 FROM {source} AS t WHERE NOT {}", dialect.has_key(&target, &cursor));
                // The rows of another feed say nothing of a shift.
                let pins = cursor.get(plan.load.watermark_columns.len()..).filter(|pins| !pins.is_empty());
                let is_own = pins.map(|pins| format!("{} AND ", dialect.has_key(source, pins))).unwrap_or_default();
                find(&target, format!("{is_own}NOT {}\n    AND EXISTS ({strays})", dialect.has_key(source, &cursor)))
            }
            PairingOperation::UpdateSingles => {
                let is_single = dialect.has_key(&groups(source, &format!(" HAVING {count}(*) = 1")), &cursor);
                let singles = format!("(SELECT * FROM {source} AS t WHERE {is_single})");
                let differs = self.differs(plan, &plan.columns).unwrap_or_else(|| "1 = 0".to_owned());
                let conditions = [same_cursor, vec![format!("({differs})")]].concat();
                self.update_in_place(work, plan.columns.iter(), &singles, &conditions) + self.syntax.row_count()
            }
            PairingOperation::DropHeld => {
                let others = plan.columns.iter().filter(|column| !names.contains(&column.name));
                let exact: Vec<String> = others.flat_map(|column| dialect.exact_column("g", column)).collect();
                let cursors = || names.iter().map(|name| self.qualified("g", name));
                let named = exact.iter().zip(1..).map(|(value, number)| format!("{value} AS crono_{number}"));
                let (items, values) = (wrapped(cursors().chain(named)), wrapped(cursors().chain(exact.clone())));
                let counted = |rows: &str| {
                    format!("SELECT {items}, {count}(*) AS crono_rows\nFROM {rows} AS g\nGROUP BY {values}")
                };
                let differing =
                    format!("(\n{}\n)", indented(&format!("{}\nEXCEPT\n{}", counted(source), counted(&target))));
                let held = format!(
                    "(SELECT * FROM {} AS t WHERE NOT {})",
                    groups(source, ""),
                    dialect.has_key(&differing, &cursor)
                );
                dialect.delete_matching(source, &held, &same_cursor)
            }
            PairingOperation::FindReplaced => find(&target, dialect.has_key(source, &cursor)),
            PairingOperation::DeleteReplaced => {
                dialect.delete_matching(&target, &groups(source, ""), &same_cursor) + self.syntax.row_count()
            }
        }
    }
}
