//! The tables of a `FROM` clause, and what must be defined before a statement can read them.

use std::collections::HashSet;

use super::{Recursion, Writer, listed_rows};
use crate::dialect::{all_of, indented};
use crate::model::{Construct, Name, SqlType};
use crate::typed::{
    CommonTable, Condition, From, Join, JoinKind, Literal, Materialized, Source, SourceKind, TableCall, TableFunction,
    Value, ValueKind,
};

/// The named queries that the statement being written reads.
#[derive(Default)]
pub struct CommonTables {
    names: HashSet<Name>,
    /// Each comes after those that it reads.
    definitions: Vec<String>,
    /// The limit of each recursive one.
    pub recursion_limits: Vec<u16>,
}

impl Writer {
    /// What follows `FROM`. Only the rows that meet `filter` are kept.
    pub(super) fn joined(&mut self, from: &From, filter: &[&Condition]) -> String {
        let mut text = self.filtered_source(from, 0, filter);
        for (position, join) in (1..).zip(&from.joins) {
            let source = self.filtered_source(from, position, filter);
            text += &self.join(join.kind, &source, join);
        }
        text
    }

    /// A line that joins `source` on the condition of `join`.
    pub(super) fn join(&mut self, kind: JoinKind, source: &str, join: &Join) -> String {
        let words = match kind {
            JoinKind::Inner => "JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Right => "RIGHT JOIN",
            JoinKind::Full => "FULL JOIN",
            JoinKind::Cross => return format!("\nCROSS JOIN {source}"),
            JoinKind::CrossApply | JoinKind::OuterApply => {
                return format!("\n{}", self.syntax.apply(source, kind == JoinKind::OuterApply));
            }
        };
        if kind != JoinKind::Inner {
            self.check_outer_join(join.condition.as_ref());
        }
        let conditions =
            join.condition.as_ref().map_or_else(|| vec!["1 = 1".to_owned()], |condition| self.conjuncts(condition));
        format!("\n{words} {source} ON {}", all_of(&conditions))
    }

    pub(super) fn unmetered_source(&mut self, source: &Source) -> String {
        let (dialect, alias) = (self.dialect, self.dialect.quote(&source.alias));
        match &source.kind {
            SourceKind::Table(name, hints) => match self.imported(name, source) {
                Some(work_table) => format!("{work_table} AS {alias}"),
                None => format!("{} AS {alias}{}", dialect.table(name), self.syntax.table_hints(hints)),
            },
            SourceKind::Derived(query) => format!("{} AS {alias}", self.subquery(query)),
            SourceKind::Values { columns, rows } => {
                let rows = rows.iter().map(|row| format!("({})", self.values(row))).collect();
                let table = match source.aliases_read().is_empty() {
                    true => listed_rows(rows),
                    false => self.syntax.correlated_rows(rows),
                };
                format!("{table} AS {alias} ({})", dialect.names(columns))
            }
            SourceKind::Call(call) => {
                match call.function {
                    TableFunction::Declared(_) | TableFunction::Versions(..) => self.require(Construct::TableFunction),
                    TableFunction::Members(_) | TableFunction::Elements(..) => self.require(Construct::OpenJson),
                    TableFunction::Split | TableFunction::Counting => {}
                }
                let arguments: Vec<String> =
                    call.arguments.iter().map(|argument| self.called_with(call, argument)).collect();
                format!("{} AS {alias}", self.syntax.table_call(call, &arguments))
            }
            SourceKind::Common(table) => {
                self.define(table);
                format!("{} AS {alias}", dialect.quote(&table.name))
            }
            SourceKind::Recursion(name) => format!("{} AS {alias}", dialect.quote(name)),
            SourceKind::Materialized(table) => format!("{} AS {alias}", self.materialize(table)),
            SourceKind::Nested(from) => format!("(\n{}\n)", indented(&self.joined(from, &[]))),
        }
    }

    /// `FOR SYSTEM_TIME` takes no expression, so a time that is written out stays a string.
    fn called_with(&mut self, call: &TableCall, argument: &Value) -> String {
        match (&call.function, &argument.kind) {
            (TableFunction::Versions(..), ValueKind::Literal(Literal::Moment(moment))) => {
                format!("'{}T{}'", moment.date_text(), moment.time_text())
            }
            _ => self.syntax.whole_text(self.value(argument), argument.ty).to_string(),
        }
    }

    fn define(&mut self, table: &CommonTable) {
        if self.common_tables.names.contains(&table.name) {
            return;
        }
        if !table.steps.is_empty() {
            self.require(Construct::Recursion);
        }
        let mut members = Vec::new();
        let anchors = table.query.selects();
        let items = anchors.first().into_iter().flat_map(|anchor| &anchor.items);
        let mut columns: Vec<(Name, SqlType)> =
            items.filter_map(|item| Some((item.name.clone()?, item.value.ty))).collect();
        if table.steps.is_empty() || table.max_recursion == 0 || self.syntax.limits_recursion() {
            members.push(self.query(&table.query));
            members.extend(table.steps.iter().map(|(step, _)| self.select(step, None)));
        } else {
            // A column counts the rounds, so that a cycle in the data is an error and not a hang.
            let taken = |name: &Name| {
                anchors.iter().flat_map(|anchor| &anchor.items).any(|item| item.name.as_ref() == Some(name))
            };
            let depth = Name::unused("crono_depth", taken);
            members.push(format!("SELECT *, 0 AS {depth} FROM {} AS anchor", self.subquery(&table.query)));
            for (step, alias) in &table.steps {
                let next =
                    self.syntax.next_depth(&format!("{}.{depth}", self.dialect.quote(alias)), table.max_recursion);
                members.push(self.select(step, Some(next)));
            }
            columns.push((depth, SqlType::Int));
        }
        let (anchor, steps) = members.split_at(1);
        let body = match steps {
            [] => anchor.concat(),
            _ => self.syntax.recursion(&Recursion {
                name: self.dialect.quote(&table.name),
                columns,
                anchor: &anchor.concat(),
                steps,
            }),
        };
        let tables = &mut self.common_tables;
        tables.names.insert(table.name.clone());
        tables.definitions.push(format!("{} AS (\n{}\n)", self.dialect.quote(&table.name), indented(&body)));
        tables.recursion_limits.extend((!table.steps.is_empty()).then_some(table.max_recursion));
    }

    /// The `WITH` clause of the statement being written, if it needs one. `own` are more definitions.
    pub(super) fn with_clause(&mut self, own: &[String]) -> String {
        let tables = &mut self.common_tables;
        tables.names.clear();
        let definitions = [std::mem::take(&mut tables.definitions), own.to_vec()].concat();
        let keyword = if tables.recursion_limits.is_empty() { "WITH" } else { self.syntax.with_recursive() };
        if definitions.is_empty() { String::new() } else { format!("{keyword} {}\n", definitions.join(", ")) }
    }

    /// The first statement that reads the table also fills it, so that one must always be run.
    fn materialize(&mut self, table: &Materialized) -> String {
        let name = self.dialect.work_table_name(&format!("crono_materialized_{}", table.number));
        if !self.materialized.contains(&name) {
            let readers = std::mem::take(&mut self.common_tables);
            let query = self.inserted(&table.query);
            let columns = self.dialect.names(table.columns.iter().map(|column| &column.name));
            let fill =
                format!("{}INSERT INTO {name} ({columns})\n{query}{};", self.with_clause(&[]), self.query_options());
            self.common_tables = readers;
            self.fillings.extend([
                self.dialect.create_work_table(&name, &table.columns),
                fill + &self.syntax.after_filling(&name, &[]),
            ]);
            self.materialized.push(name.clone());
        }
        name
    }
}
