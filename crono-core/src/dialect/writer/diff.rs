//! The diff, and the counts that guard it. `s` is always the source or the diff, and `t` the target.

use std::cell::OnceCell;

use super::Writer;
use crate::dialect::{all_of, indented, lines, where_clause, wrapped};
use crate::model::{Change, Column, DiffTable, Name, Validity};
use crate::plan::{ChangedWhen, Diff, LoadPlan, Rows};

/// A plan, with the names of its work tables.
pub struct Work<'a> {
    pub plan: &'a LoadPlan<'a>,
    pub source: String,
    pub diff: String,
    /// This gets the query's rows. It is `source` itself unless a key may have several.
    pub staged: String,
    /// This gets all the events of the keys that have new ones, where events date the versions.
    pub timeline: String,
    /// This gets the versions that those events give.
    pub versions: String,
    /// The diff's column that says how each row differs.
    pub change: Name,
    /// The load's query as a subquery, which is written once for all that read it in place.
    pub query: OnceCell<String>,
}

impl Work<'_> {
    pub fn tables(&self) -> impl Iterator<Item = String> {
        let dated = self.plan.timeline.iter().flat_map(|_| [&self.timeline, &self.versions]);
        let others = self.plan.diff.iter().map(|_| &self.diff).chain(self.plan.reduction.iter().map(|_| &self.staged));
        Vec::from_iter([&self.source].into_iter().chain(others).chain(dated).cloned()).into_iter()
    }

    pub fn diff_table(&self) -> DiffTable {
        DiffTable { name: self.diff.clone(), change: self.change.clone() }
    }
}

impl Writer {
    /// `position` is the load's among those of its body.
    pub(super) fn work<'a>(&self, position: usize, plan: &'a LoadPlan<'a>) -> Work<'a> {
        let number = if position == 0 { String::new() } else { format!("_{}", position + 1) };
        let staged = if plan.reduction.is_some() { "crono_events" } else { "crono_source" };
        let [source, diff, staged, timeline, versions] =
            ["crono_source", "crono_diff", staged, "crono_timeline", "crono_versions"]
                .map(|stem| self.dialect.work_table_name(&format!("{stem}{number}")));
        let change = Name::unused("crono_change", |name| plan.columns.iter().any(|column| column.name == *name));
        Work { plan, source, diff, staged, timeline, versions, change, query: OnceCell::new() }
    }

    /// With a `scope`, only the rows `t` that meet it can be absent.
    pub(super) fn fill_diff(&mut self, work: &Work, diff: &Diff, scope: Option<String>) -> Vec<String> {
        let columns = self.diff_columns(work);
        let rows = self.source_rows(work, diff);
        let mut fill = vec![self.finish_query(&format!("INSERT INTO {} ({columns})\n{rows}", work.diff))];
        if let Some(rows) = &diff.absent {
            let key = self
                .dialect
                .names(std::iter::once(&work.change).chain(work.plan.key.iter().map(|column| &column.name)));
            let rows = self.absent_rows(work, rows, scope);
            fill.push(self.finish_query(&format!("INSERT INTO {} ({key})\n{rows}", work.diff)));
        }
        if let Some(last) = fill.last_mut() {
            *last += &self.after_diff(work);
        }
        fill
    }

    pub(super) fn count_diff(&self, work: &Work) -> String {
        let count = |change: Change| {
            format!("{}(CASE WHEN s.{} = {} THEN 1 END)", self.dialect.count(), work.change, change.mark())
        };
        format!("SELECT\n{}\nFROM {} AS s;", lines(Change::ALL.map(count)), work.diff)
    }

    fn after_diff(&self, work: &Work) -> String {
        let key = work.plan.key.iter().map(|column| &column.name);
        self.syntax.after_filling(&work.diff, &key.chain([&work.change]).collect::<Vec<_>>())
    }

    /// One statement for the whole diff, for a key that is never NULL. Each source row evaluates `count` once.
    pub(super) fn whole_diff(&mut self, work: &Work, source: &str, diff: &Diff, count: Option<&str>) -> String {
        let plan = work.plan;
        let [is_new, is_absent] = ["t", "s"].map(|alias| {
            plan.key
                .first()
                .map(|column| format!("{} IS NULL", self.qualified(alias, &column.name)))
                .unwrap_or_default()
        });
        let (reasons, otherwise) = self.reasons(work, diff, &is_new);
        let (mut kept, mut marks) = (Vec::new(), format!("WHEN {is_new} THEN {}", Change::New.mark()));
        if let Some(rows) = &diff.absent {
            let counts = self.is_among(rows).filter(|_| matches!(rows, Rows::Unmarked(_)));
            kept.push(format!(
                "WHEN {is_absent} AND NOT {is_new} THEN {}",
                counts.unwrap_or_else(|| "true".to_owned())
            ));
            marks += &format!(" WHEN {is_absent} THEN {}", Change::Absent.mark());
        }
        let reasons = reasons.unwrap_or_else(|| "true".to_owned());
        let filter = match count {
            None if kept.is_empty() => reasons,
            _ => {
                kept.push(
                    count.map_or_else(|| format!("ELSE {reasons}"), |count| format!("WHEN {count} THEN {reasons}")),
                );
                format!("CASE\n{}\nEND", indented(&kept.join("\n")))
            }
        };
        let values = wrapped(plan.columns.iter().map(|column| {
            let [source, target] = ["s", "t"].map(|alias| self.qualified(alias, &column.name));
            if diff.absent.is_some() && plan.key.contains(column) {
                format!("COALESCE({source}, {target})")
            } else {
                source
            }
        }));
        let table = self.dialect.table(plan.target());
        let target =
            self.is_among(&diff.matches).map(|matches| format!("(SELECT * FROM {table} AS t WHERE {matches})"));
        self.finish_query(&format!(
            "INSERT INTO {} ({})\nSELECT CASE {marks} {otherwise} END,\n    {values}\nFROM {source} AS s\n{} JOIN {} AS t ON {}\nWHERE {filter}",
            work.diff,
            self.diff_columns(work),
            if diff.absent.is_some() { "FULL" } else { "LEFT" },
            target.unwrap_or(table),
            all_of(&self.same_key(plan)),
        )) + &self.after_diff(work)
    }

    fn diff_columns(&self, work: &Work) -> String {
        self.dialect.names(std::iter::once(&work.change).chain(work.plan.columns.iter().map(|column| &column.name)))
    }

    pub(super) fn qualified(&self, alias: &str, column: &Name) -> String {
        format!("{alias}.{}", self.dialect.quote(column))
    }

    pub(super) fn same_key(&self, plan: &LoadPlan) -> Vec<String> {
        self.dialect.same_key(&plan.table.key)
    }

    pub(super) fn is_among(&self, rows: &Rows) -> Option<String> {
        match rows {
            Rows::All => None,
            Rows::Unmarked(column) => Some(format!("{} IS NULL", self.qualified("t", column))),
            Rows::Current(validity) => Some(self.dialect.is_current(validity)),
        }
    }

    pub(super) fn can_change(&self, plan: &LoadPlan, name: &Name) -> bool {
        plan.can_change(name, &self.syntax.engine().capabilities())
    }

    /// The conditions under which `t` is in the partition, of which the unknown member is no part.
    pub(super) fn in_partition(&mut self, plan: &LoadPlan) -> Vec<String> {
        let is_no_member = self.dialect.is_no_member(plan.table);
        plan.load.partition.iter().flat_map(|predicate| self.conjuncts(predicate)).chain(is_no_member).collect()
    }

    /// The condition under which the source has the key of `t`.
    pub(super) fn in_source(&self, work: &Work) -> String {
        let same_key = indented(&all_of(&self.same_key(work.plan)));
        format!("EXISTS (SELECT 1 FROM {} AS s WHERE {})", work.source, same_key.trim_start())
    }

    /// The finished statement that counts the rows `t` of a table that meet the conditions.
    pub(super) fn count_where(&mut self, table: &str, conditions: &[String]) -> String {
        self.finish_query(&format!("SELECT {}(*)\nFROM {table} AS t{}", self.dialect.count(), where_clause(conditions)))
    }

    /// The target rows that a source row can match, and the condition under which none did.
    fn matchable(&mut self, work: &Work, diff: &Diff) -> (String, String) {
        let plan = work.plan;
        let table = self.dialect.table(plan.target());
        let filter = if diff.confines_matches { where_clause(&self.in_partition(plan)) } else { String::new() };
        if let Some(column) = plan.key.iter().find(|column| !column.nullable && filter.is_empty()) {
            return (table, format!("{} IS NULL", self.qualified("t", &column.name)));
        }
        // Any key column may be NULL in a row that was found, so a constant has to tell.
        let mut read: Vec<&Name> = plan.columns.iter().map(|column| &column.name).collect();
        read.extend(diff.validity.as_ref().map(|validity| &validity.to));
        if let ChangedWhen::Different { marked: Some(marked), .. } = &diff.changed {
            read.push(marked);
        }
        let rows = format!("SELECT 1 AS {}, {}\nFROM {table} AS t{filter}", work.change, self.dialect.names(read));
        (format!("(\n{}\n)", indented(&rows)), format!("t.{} IS NULL", work.change))
    }

    /// The condition under which `s` and `t` differ in these columns, if they can.
    pub(super) fn differs(&self, plan: &LoadPlan, columns: &[Column]) -> Option<String> {
        let compared: Vec<&Column> = columns.iter().filter(|column| self.can_change(plan, &column.name)).collect();
        (!compared.is_empty()).then(|| self.syntax.differs(&compared))
    }

    /// The condition under which a source row is in the diff, unless all are. And the branches that mark one that is not new.
    fn reasons(&self, work: &Work, diff: &Diff, is_new: &str) -> (Option<String>, String) {
        let plan = work.plan;
        let mut reasons = vec![is_new.to_owned()];
        let mut otherwise = format!("ELSE {}", Change::Changed.mark());
        if let ChangedWhen::Different { compared, marked, overwritten } = &diff.changed {
            reasons.extend(marked.iter().map(|marked| format!("{} IS NOT NULL", self.qualified("t", marked))));
            let is_changed = self.differs(plan, compared);
            reasons.extend(is_changed.clone());
            if let Some(is_rewritten) = self.differs(plan, overwritten) {
                reasons.push(is_rewritten);
                let changed = is_changed.map(|test| format!("\nWHEN {test} THEN {}\n", Change::Changed.mark()));
                otherwise = format!("{}ELSE {}", changed.unwrap_or_default(), Change::Rewritten.mark());
            }
        }
        let [reasons, otherwise] = [reasons.join("\nOR "), otherwise].map(|sql| indented(&sql).trim_start().to_owned());
        ((!matches!(diff.changed, ChangedWhen::Always)).then_some(reasons), otherwise)
    }

    /// The source's rows that are new, changed or rewritten.
    fn source_rows(&mut self, work: &Work, diff: &Diff) -> String {
        let plan = work.plan;
        let (target, is_new) = self.matchable(work, diff);
        let (reasons, otherwise) = self.reasons(work, diff, &is_new);
        let mut conditions = Vec::from_iter(reasons);
        if diff.leaves_closed {
            let versions =
                format!("FROM {} AS t WHERE {}", self.dialect.table(plan.target()), all_of(&self.same_key(plan)));
            conditions.iter_mut().for_each(|reasons| *reasons = format!("({reasons})"));
            conditions.push(format!("(NOT ({is_new}) OR NOT EXISTS (SELECT 1 {versions}))"));
        }
        let filter = where_clause(&conditions);
        let mut matches = self.same_key(plan);
        matches.extend(self.is_among(&diff.matches));
        format!(
            "SELECT CASE WHEN {is_new} THEN {} {} END,\n    {}\nFROM {} AS s\nLEFT JOIN {target} AS t ON {}{filter}",
            Change::New.mark(),
            otherwise,
            wrapped(plan.columns.iter().map(|column| self.qualified("s", &column.name))),
            work.source,
            all_of(&matches),
        )
    }

    fn absent_rows(&mut self, work: &Work, rows: &Rows, scope: Option<String>) -> String {
        let plan = work.plan;
        let mut conditions: Vec<String> = self.is_among(rows).into_iter().chain(scope).collect();
        conditions.extend(self.in_partition(plan));
        conditions.push(format!("NOT {}", self.in_source(work)));
        let key = wrapped(plan.key.iter().map(|column| self.qualified("t", &column.name)));
        format!(
            "SELECT {}, {key}\nFROM {} AS t\nWHERE {}",
            Change::Absent.mark(),
            self.dialect.table(plan.target()),
            all_of(&conditions)
        )
    }

    pub(super) fn latest_boundaries(&self, work: &Work, validity: &Validity) -> String {
        let (from, to) = (self.qualified("t", &validity.from), self.qualified("t", &validity.to));
        format!(
            "SELECT MAX({from}),\n    MAX(CASE WHEN {} THEN {to} END)\nFROM {} AS t\nJOIN {} AS s ON {}\nWHERE s.{} <> {};",
            self.dialect.is_closed(&to, validity),
            self.dialect.table(work.plan.target()),
            work.diff,
            all_of(&self.same_key(work.plan)),
            work.change,
            Change::Rewritten.mark(),
        )
    }
}
