//! Standard statements: finding their target, and the rows that they pick.

use std::borrow::Cow;

use super::Checker;
use super::assignment::Written;
use super::scope::{Relation, Scope};
use crate::diagnostic::Diagnostic;
use crate::model::{Fill, Name, Table};
use crate::syntax::standard as written;
use crate::syntax::{self, Expression, Identifier, JoinKind, NamedTable, Step, TablePath, TableSource};
use crate::typed::{Action, Hint, Picked, Purpose, SourceKind, Standard};

impl<'a> Checker<'a> {
    pub(super) fn standard(&mut self, written: &written::Standard) -> Option<Standard> {
        self.with_common_tables(&written.with, written.max_recursion, |checker| checker.standard_action(written))
    }

    fn standard_action(&mut self, written: &written::Standard) -> Option<Standard> {
        let alias = match &written.action {
            written::Action::Change { assignments, from, filter } => {
                return self.change(written, assignments, from.as_ref(), filter.as_ref());
            }
            written::Action::Merge { alias, .. } => alias.as_ref(),
            _ => None,
        };
        let (table, hints) = (self.written_table(&written.target), self.hints(&written.hints));
        let (table, exposed) = (table?, &alias.unwrap_or(&written.target.table).name);
        let relation = Relation {
            is_complete: self.tables.is_complete(&table.name),
            answers_to_table: alias.is_none(),
            ..Relation::of_table(exposed.clone(), self.new_alias(exposed.as_str()), table)
        };
        let insertable = self.insertable(table);
        let target = Written { table: &insertable, relation: &relation };
        let action = match &written.action {
            written::Action::Merge { source, on, branches, .. } => {
                self.merge(target, alias.unwrap_or(&written.target.table).span, source, on, branches)?
            }
            written::Action::InsertRows(rows) => {
                Action::InsertRows(self.insertion(&Scope::new(&[], None, "`VALUES`"), target, rows)?)
            }
            written::Action::InsertQuery(names, query) => {
                let (columns, query) = self.inserted_query(target, names.as_deref(), query, written.target.span)?;
                Action::InsertQuery(columns, query)
            }
            written::Action::Truncate | written::Action::Change { .. } => Action::Truncate,
        };
        Some(Standard {
            hints: locking(hints?),
            ..Standard::new(table.clone(), relation.alias, action, Purpose::Written)
        })
    }

    /// Under `IDENTITY_INSERT`, a statement must give the identity its values.
    fn insertable<'t>(&self, table: &'t Table) -> Cow<'t, Table> {
        let mut table = Cow::Borrowed(table);
        if self.progress.numbered_by_hand.as_ref() == Some(&table.name) {
            let identity = table.to_mut().columns.iter_mut().filter(|column| column.fill == Fill::Identity);
            identity.for_each(|column| column.fill = Fill::Nothing);
        }
        table
    }

    pub(super) fn written_table(&mut self, path: &TablePath) -> Option<&'a Table> {
        if bare_name(path).is_some_and(|name| self.common_table_names().any(|common| name.is(common))) {
            return self.fail(not_a_table(&path.table));
        }
        let (name, table) = self.table(path)?;
        self.require_in_warehouse(&name, "write", path.span)?;
        self.refuse_view_as_target(&name, path.span).and(table)
    }

    /// An `UPDATE`, or with no assignments a `DELETE`.
    fn change(
        &mut self,
        written: &written::Standard,
        assignments: &[written::Assignment],
        from: Option<&syntax::From>,
        filter: Option<&Expression>,
    ) -> Option<Standard> {
        let (from, named) = self.with_target(written, from)?;
        let table = self.written_table(&named.table)?;
        let exposed = named.alias.as_ref().unwrap_or(&named.table.table);
        let mut checked = self.from(None, &from);
        let Some(relation) = checked.relations.iter().find(|relation| relation.name == exposed.name) else {
            return self.fail(not_a_table(exposed));
        };
        let filter = self.optional(filter, |checker, filter| {
            checker.condition(&Scope::new(&checked.relations, None, "`WHERE`"), filter)
        });
        let scope = Scope::new(&checked.relations, None, "`SET`");
        let settings = self.settings(&scope, Written { table, relation }, assignments);

        let mut picked =
            Picked { from: checked.from.take()?, filter: [checked.filters, filter?.into_iter().collect()].concat() };
        match picked.from.source_mut(&relation.alias).map(|source| &mut source.kind) {
            Some(SourceKind::Table(_, hints)) => *hints = locking(std::mem::take(hints)),
            _ => return self.fail(not_a_table(exposed)),
        }
        // Babelfish changes the first mention of the table, whichever alias the statement names.
        for other in
            checked.relations.iter().filter(|other| other.table == relation.table && other.alias != relation.alias)
        {
            picked.from.source_mut(&other.alias).into_iter().for_each(|source| source.enclose(Vec::new()));
        }
        let action = if assignments.is_empty() {
            Action::Delete(picked)
        } else {
            let joins = picked.from.joins.iter().flat_map(|join| &join.condition);
            joins.chain(&picked.filter).for_each(|condition| self.warn_of_missed_nulls(condition, &relation.alias));
            Action::Update(picked, settings?)
        };
        let alias = relation.alias.clone();
        self.progress.output_sources = checked.relations.into_iter().filter(|other| other.alias != alias).collect();
        Some(Standard::new(table.clone(), alias, action, Purpose::Written))
    }

    /// The `FROM` clause with the target among its tables, and that table. As in T-SQL, the target
    /// is the table of that alias, or the one mention of that table, or else is joined to the rest.
    fn with_target(
        &mut self,
        written: &written::Standard,
        from: Option<&syntax::From>,
    ) -> Option<(syntax::From, NamedTable)> {
        let own = NamedTable {
            new_files: None,
            system_time: None,
            table: written.target.clone(),
            columns: None,
            filter: None,
            materialize: false,
            alias: None,
            hints: written.hints.clone(),
            version: None,
        };
        let source = TableSource::Named(Box::new(own.clone()));
        let Some(mut from) = from.cloned() else {
            return Some((syntax::From { first: source, steps: Vec::new(), check_snowflake: None }, own));
        };
        let (bare, name) = (bare_name(&written.target), self.tables.resolve(&written.target, None).ok());
        let mut mentions = Vec::new();
        for source in sources(&mut from) {
            match source {
                TableSource::Named(table) => mentions.push(&mut **table),
                TableSource::Derived { alias, .. } | TableSource::Values { alias, .. }
                    if bare == Some(&alias.name.name) =>
                {
                    return self.fail(not_a_table(&written.target.table));
                }
                _ => {}
            }
        }
        // Babelfish reads `UPDATE t` as a table named `t`, if there is one, and not as the alias.
        let renamed = mentions.iter().filter(|table| table.alias.is_some());
        self.aliases.extend(renamed.map(|table| table.table.table.name.clone()));
        let is_called = |table: &NamedTable| bare == Some(&table.alias.as_ref().unwrap_or(&table.table.table).name);
        if mentions.iter().any(|table| is_called(table)) {
            mentions.retain(|table| is_called(table));
        } else {
            mentions.retain(|table| name.is_some() && self.tables.resolve(&table.table, None).ok() == name);
        }
        let is_single = mentions.len() == 1;
        if let Some(table) = mentions.iter_mut().find(|table| is_single || table.alias.is_none()) {
            table.hints.extend(own.hints);
            let table = table.clone();
            return Some((from, table));
        }
        if !mentions.is_empty() {
            let error = Diagnostic::error(written.target.span, "`FROM` has this table more than once");
            return self.fail(error.help("write the alias of the one to change here"));
        }
        from.steps.push(Step::Join(syntax::Join {
            kind: JoinKind::Cross,
            source,
            condition: None,
            span: written.target.span,
        }));
        Some((from, own))
    }
}

fn bare_name(path: &TablePath) -> Option<&Name> {
    path.is_bare().then_some(&path.table.name)
}

fn not_a_table(Identifier { name, span }: &Identifier) -> Diagnostic {
    Diagnostic::error(*span, format!("`{name}` is a query, and writing through one is not supported"))
        .help("make the stored table the target, and join it to the query on its key")
}

fn sources(from: &mut syntax::From) -> Vec<&mut TableSource> {
    let joined = from
        .steps
        .iter_mut()
        .filter_map(|step| if let Step::Join(join) = step { Some(&mut join.source) } else { None });
    std::iter::once(&mut from.first)
        .chain(joined)
        .flat_map(|source| match source {
            TableSource::Nested(from) => sources(from),
            source => vec![source],
        })
        .collect()
}

/// A table cannot be written without locks, and SQL Server ignores or refuses hints that ask for it.
fn locking(mut hints: Vec<Hint>) -> Vec<Hint> {
    hints.retain(|hint| !matches!(hint, Hint::Word("NOLOCK" | "READUNCOMMITTED")));
    hints
}
