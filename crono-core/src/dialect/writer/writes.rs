//! The separate statements that apply a load. `s` is the diff or the source, and `t` the target.

use super::diff::Work;
use super::{Affected, Rewritten, Writer};
use crate::dialect::{all_of, indented, wrapped};
use crate::model::{Change, KeyColumn, Name, listed};
use crate::plan::{Assignment, Cleared, LoadPlan, NewValue, Write, WriteKind};

/// The condition under which a row of the diff has one of these changes.
pub fn takes_part(work: &Work, changes: &[Change]) -> String {
    match changes {
        [only] => format!("s.{} = {}", work.change, only.mark()),
        _ => format!("s.{} IN ({})", work.change, listed(changes.iter().map(|change| change.mark()))),
    }
}

impl Writer {
    pub(super) fn write(&mut self, work: &Work, write: &Write) -> String {
        let (plan, conditions) = (work.plan, self.written_rows(work, write));
        let target = self.dialect.table(plan.target());
        let sql = match &write.kind {
            WriteKind::Insert(assignments) => {
                let rows = plan
                    .diff
                    .as_ref()
                    .map(|_| format!("{} AS s\nWHERE {}", work.diff, takes_part(work, &write.changes)));
                self.insert(plan, assignments, rows.unwrap_or_else(|| format!("{} AS s", work.source)))
            }
            WriteKind::Update(_, assignments) | WriteKind::Rewrite(_, assignments) => {
                let values = self.new_values(plan, assignments);
                let settings = values.iter().map(|(column, value)| format!("{} = {value}", self.dialect.quote(column)));
                self.dialect.update_from(&target, settings.collect(), &work.diff, &conditions)
            }
            WriteKind::Delete => self.dialect.delete_matching(&target, &work.diff, &conditions),
            // Never `TRUNCATE`, which would hand out the same surrogates again.
            WriteKind::Clear => {
                let rows = Affected {
                    table: target,
                    alias: "t".to_owned(),
                    from: None,
                    is_joined: false,
                    conditions: self.is_cleared(work),
                    columns: &[],
                    top: String::new(),
                    output: String::new(),
                };
                format!("{}{};", self.syntax.delete(&rows), self.query_options())
            }
        };
        self.finish(&sql) + self.syntax.row_count()
    }

    /// Returns the conditions under which the write changes `t` by the diff's row `s`.
    fn written_rows(&self, work: &Work, write: &Write) -> Vec<String> {
        let own = match &write.kind {
            WriteKind::Update(rows, _) => self.is_among(rows),
            WriteKind::Rewrite(columns, _) => self.differs(work.plan, columns).map(|differs| format!("({differs})")),
            WriteKind::Insert(_) | WriteKind::Delete | WriteKind::Clear => None,
        };
        self.same_key(work.plan).into_iter().chain([takes_part(work, &write.changes)]).chain(own).collect()
    }

    pub(super) fn count_versions(&mut self, work: &Work, write: &Write) -> String {
        let (count, target) = (self.dialect.count(), self.dialect.table(work.plan.target()));
        let conditions = all_of(&self.written_rows(work, write));
        self.finish(&format!("SELECT {count}(*)\nFROM {target} AS t\nJOIN {} AS s ON {conditions};", work.diff))
    }

    pub(super) fn replace(&mut self, work: &Work, write: &Write) -> Option<String> {
        let (plan, WriteKind::Update(_, assignments)) = (work.plan, &write.kind) else { return None };
        let values = self.new_values(plan, assignments);
        self.syntax.rewrite(&Rewritten {
            target: &self.dialect.table(plan.target()),
            diff: &work.diff,
            conditions: &self.written_rows(work, write),
            values: &values,
        })
    }

    pub(super) fn insert_all(&mut self, plan: &LoadPlan, rows: &str) -> Option<String> {
        let sql = self.insert(plan, plan.plain_insertion()?, format!("{rows} AS s"));
        Some(self.finish(&sql) + self.syntax.row_count())
    }

    /// Returns the conditions under which a load with no diff removes `t`.
    pub(super) fn is_cleared(&mut self, work: &Work) -> Vec<String> {
        match work.plan.cleared.unwrap_or(Cleared::Partition) {
            Cleared::Partition => self.in_partition(work.plan),
            Cleared::Matches => vec![self.in_source(work)],
            Cleared::MatchesInPartition => [self.in_partition(work.plan), vec![self.in_source(work)]].concat(),
            Cleared::Groups => {
                let (plan, in_group) = (work.plan, self.dialect.has_key(&work.source, &work.plan.group));
                let is_in_key = |column: &KeyColumn| plan.key.iter().any(|key| key.name == column.name);
                // A row that moves to another group or partition must leave its old place.
                let may_move =
                    !plan.key.is_empty() && (plan.load.partition.is_some() || !plan.group.iter().all(is_in_key));
                let conditions = [self.in_partition(plan), vec![in_group]].concat();
                match may_move {
                    true => vec![format!(
                        "(({})\n{})",
                        conditions.join(" AND "),
                        indented(&format!("OR {}", self.in_source(work)))
                    )],
                    false => conditions,
                }
            }
            Cleared::PartitionAndMatches => {
                let in_partition = self.in_partition(work.plan).join(" AND ");
                vec![format!("(({in_partition})\n{})", indented(&format!("OR {}", self.in_source(work))))]
            }
        }
    }

    /// Each column that an update can change, and its value.
    pub(super) fn new_values<'a>(&mut self, plan: &LoadPlan, assignments: &'a [Assignment]) -> Vec<(&'a Name, String)> {
        let assignments: Vec<&Assignment> =
            assignments.iter().filter(|assignment| self.can_change(plan, &assignment.column)).collect();
        assignments.into_iter().map(|assignment| (&assignment.column, self.new_value(assignment))).collect()
    }

    fn insert(&mut self, plan: &LoadPlan, assignments: &[Assignment], mut rows: String) -> String {
        let columns = self.dialect.names(assignments.iter().map(|assignment| &assignment.column));
        let values = wrapped(assignments.iter().map(|assignment| self.new_value(assignment)));
        // In key order, so that surrogates do not depend on the engine's plan.
        if !plan.key.is_empty() {
            rows += &format!("\nORDER BY {}", wrapped(plan.key.iter().map(|column| self.qualified("s", &column.name))));
        }
        format!("INSERT INTO {} ({columns})\nSELECT {values}\nFROM {rows};", self.dialect.table(plan.target()))
    }

    pub(super) fn new_value(&mut self, assignment: &Assignment) -> String {
        match &assignment.value {
            NewValue::Source => self.qualified("s", &assignment.column),
            NewValue::Stamp => self.stamp(),
            NewValue::OpenEnd(validity) => self.dialect.open_end(validity),
            NewValue::Instant(instant) => self.dialect.instant(*instant),
            NewValue::Text(text) => self.dialect.flag(text),
            NewValue::Null => "NULL".to_owned(),
        }
    }
}
