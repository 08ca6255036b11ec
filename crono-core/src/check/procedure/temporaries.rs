//! Temporary tables and table variables, and which of them exist at each point of a body.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::OnceLock;

use crate::check::Checker;
use crate::check::query::Role;
use crate::check::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::model::{Column, Family, Fill, Index, Name, SqlType, Table, TableName};
use crate::syntax::{self, Expression, ExpressionKind, StatementKind, TablePath, TemporaryIndex};
use crate::typed::{Action, BranchAction, Insertion, Item, Purpose, Setting, Statement, Temporary, Value};

#[derive(Clone, Copy)]
pub enum Known<'a> {
    Table(&'a Table),
    /// The definition of the table has an error.
    Broken,
    /// Only some of the ways to this point create the table, or some drop it.
    Uncertain,
    /// The failure that leads to this point has undone the table.
    Undone,
}

/// Each branch of an `IF` starts from the same map, and few change it.
pub type Existing<'a> = Rc<HashMap<Name, Known<'a>>>;

#[derive(Default)]
pub struct Temporaries<'a> {
    slots: &'a [OnceLock<Table>],
    existing: Existing<'a>,
    defaults: HashMap<TableName, Vec<(Name, Value)>>,
}

impl<'a> Temporaries<'a> {
    pub fn in_slots(slots: &'a [OnceLock<Table>]) -> Self {
        Self { slots, ..Self::default() }
    }

    pub fn known(&self) -> Existing<'a> {
        self.existing.clone()
    }

    pub fn replace(&mut self, existing: Existing<'a>) -> Existing<'a> {
        std::mem::replace(&mut self.existing, existing)
    }

    pub fn forget(&mut self, name: &Name) {
        Rc::make_mut(&mut self.existing).remove(name);
    }

    /// Goes on from the branches of an `IF` that reach its end.
    pub fn join(&mut self, mut branches: impl Iterator<Item = Existing<'a>>) {
        let Some(first) = branches.next() else { return };
        self.existing = first;
        let Some(second) = branches.next().filter(|second| !Rc::ptr_eq(second, &self.existing)) else { return };
        let agreed = |name: &Name| match (self.existing.get(name), second.get(name)) {
            (Some(Known::Table(one)), Some(Known::Table(other))) if one.name == other.name => Known::Table(one),
            (Some(Known::Broken), _) | (_, Some(Known::Broken)) => Known::Broken,
            _ => Known::Uncertain,
        };
        self.existing =
            Rc::new(self.existing.keys().chain(second.keys()).map(|name| (name.clone(), agreed(name))).collect());
    }
}

/// Whether leaving the statement unchecked can hide no mistake in a table that is written.
pub fn only_defines(statement: &StatementKind) -> bool {
    use StatementKind::{CreateTable, DropTable, DropTableIfExists, Print, Standard};
    match statement {
        Standard(standard) => standard.target.is_temporary() && standard.output.is_none(),
        other => matches!(other, CreateTable(_) | DropTable(_) | DropTableIfExists(_) | Print(_)),
    }
}

impl<'a> Checker<'a> {
    /// The table is None if its definition has an error.
    pub(in crate::check) fn temporary(&mut self, path: &TablePath) -> Option<(TableName, Option<&'a Table>)> {
        let (name, existing) = (&path.table.name, &self.progress.temporaries.existing);
        let error = |problem: &str| Diagnostic::error(path.span, format!("`{name}` {problem}"));
        let error = match existing.get(name) {
            Some(Known::Table(table)) => return Some((table.name.clone(), Some(*table))),
            Some(Known::Broken) => return Some((TableName::temporary(0, name.clone()), None)),
            Some(Known::Uncertain) => {
                error("exists here only on some runs").help("create it before the `IF`, and drop it after")
            }
            Some(Known::Undone) => error("is gone here, since the failure has undone the load's work")
                .help("keep what this block needs in variables, which last"),
            None if self.progress.context.is_none() => {
                Diagnostic::error(path.span, "in a query, a temporary table is not supported")
                    .help("write its query in `WITH`, or as `(SELECT ...) MATERIALIZE alias`")
            }
            None => Diagnostic::error(path.span, format!("unknown temporary table `{name}`"))
                .help("create it before this, in the same load")
                .suggest(name.as_str(), existing.keys().map(Name::as_str)),
        };
        self.fail(error)
    }

    /// Returns the outcome of `OBJECT_ID('tempdb..#t') IS NOT NULL` and its like.
    pub(in crate::check) fn asks_for_temporary(&self, condition: &Expression) -> Option<bool> {
        let ExpressionKind::IsNull { value, negated } = &condition.kind else { return None };
        let ExpressionKind::Call { name, arguments, .. } = &value.kind else { return None };
        let ExpressionKind::String { text, .. } = &arguments.first()?.kind else { return None };
        let table = text.rsplit('.').next()?.trim_matches(['[', ']', ' ']);
        if !name.name.is("object_id") || !table.starts_with('#') {
            return None;
        }
        let known = self.progress.temporaries.existing.get(&Name::new(table));
        // The idiom drops what may be there, which is right for a table that only some runs have.
        Some(known.is_some_and(|known| !matches!(known, Known::Undone)) == *negated)
    }

    pub(super) fn enter_handler(&mut self) -> Existing<'a> {
        self.progress.handlers += 1;
        let undone = self.progress.temporaries.existing.keys().map(|name| (name.clone(), Known::Undone)).collect();
        self.progress.temporaries.replace(Rc::new(undone))
    }

    pub(super) fn leave_handler(&mut self, outer: Existing<'a>) {
        self.progress.handlers -= 1;
        self.progress.temporaries.replace(outer);
    }

    /// Adds a table that no statement of the author's can name.
    pub(super) fn work_table(&mut self, columns: Vec<Column>) -> Table {
        let table = Table::new(self.next_temporary(Name::new("a work table")), columns);
        self.progress.procedure.temporaries.push(Temporary { table: table.clone(), numbering: None });
        table
    }

    pub(super) fn next_temporary(&self, name: Name) -> TableName {
        TableName::temporary(self.progress.procedure.temporaries.len() + 1, name)
    }

    fn define(&mut self, path: &TablePath, temporary: Option<Temporary>) -> Option<&'a Table> {
        let (name, temporaries) = (&path.table.name, &mut self.progress.temporaries);
        let table = temporary.as_ref().zip(temporaries.slots.split_first()).map(|(temporary, (slot, rest))| {
            temporaries.slots = rest;
            slot.get_or_init(|| temporary.table.clone())
        });
        let earlier =
            Rc::make_mut(&mut temporaries.existing).insert(name.clone(), table.map_or(Known::Broken, Known::Table));
        self.progress.procedure.temporaries.extend(temporary);
        if matches!(earlier, Some(Known::Table(_))) {
            return self.fail(
                Diagnostic::error(path.span, format!("`{name}` exists already"))
                    .help("drop it first, or give this one another name"),
            );
        }
        table
    }

    pub(super) fn create_temporary(&mut self, written: &syntax::TemporaryTable) -> Option<()> {
        let temporary = self.temporary_definition(written);
        self.define(&written.name, temporary).map(drop)
    }

    fn temporary_definition(&mut self, written: &syntax::TemporaryTable) -> Option<Temporary> {
        let mut table = Table::new(self.next_temporary(written.name.table.name.clone()), Vec::new());
        let (mut numbering, mut defaults) = (None, Vec::new());
        self.each(&written.columns, |checker, column| {
            let (name, ty) = (&column.name.name, checker.accept(column.ty.resolve(1))?);
            let error = |message: String| Diagnostic::error(column.name.span, message);
            if table.column(name).is_some() {
                return checker.fail(error(format!("the table has `{name}` twice")).help("rename one"));
            }
            if column.numbering.is_some() && (numbering.is_some() || ty.family() != Family::Integer) {
                return checker.fail(
                    error("a table has at most one identity, which is an integer".to_owned())
                        .help("remove `IDENTITY` here"),
                );
            }
            numbering = numbering.or(column.numbering);
            let fill = match (column.numbering, &column.default) {
                (Some(_), _) => Fill::Identity,
                (None, Some(_)) => Fill::Default,
                (None, None) => Fill::Nothing,
            };
            let collation = column.collation.as_ref().map(|it| it.name.clone()).filter(|it| !it.is("database_default"));
            let nullable = !column.is_required && fill != Fill::Identity;
            table.columns.push(Column { fill, collation, ..Column::new(name.clone(), stored(ty), nullable) });
            if let Some(default) = &column.default {
                let value = checker.value(&Scope::new(&[], None, "`DEFAULT`"), default)?;
                defaults.push((name.clone(), checker.fit(value, ty, false, Some(name))?));
            }
            Some(())
        })?;
        table.indexes = self.each(&written.indexes, |checker, index| checker.index_of(&table, index))?;
        let key = table.primary_key().unwrap_or_default().to_vec();
        table.columns.iter_mut().for_each(|column| column.nullable &= !key.contains(&column.name));
        self.progress.temporaries.defaults.insert(table.name.clone(), defaults);
        Some(Temporary { table, numbering })
    }

    fn index_of(&mut self, table: &Table, written: &TemporaryIndex) -> Option<Index> {
        let columns = self.each(&written.columns, |checker, column| {
            let error = Diagnostic::error(column.span, format!("`{}` has no column `{}`", table.name, column.name));
            let error = error
                .help("name a column of the table")
                .suggest(column.name.as_str(), table.columns.iter().map(|it| it.name.as_str()));
            table.column(&column.name).map(|column| column.name.clone()).or_else(|| checker.fail(error))
        })?;
        Some(Index { kind: written.kind, columns })
    }

    pub(super) fn index_temporary(&mut self, path: &TablePath, written: &TemporaryIndex) -> Option<()> {
        let table = self.temporary(path)?.1?;
        let index = self.index_of(table, written)?;
        self.emit(Statement::Index(Box::new(table.clone()), index));
        Some(())
    }

    pub(super) fn drop_temporary(&mut self, path: &TablePath) -> Option<()> {
        if !self.progress.temporaries.existing.contains_key(&path.table.name) {
            self.temporary(path)?;
        }
        self.progress.temporaries.forget(&path.table.name);
        Some(())
    }

    pub(super) fn select_into(&mut self, path: &TablePath, query: &syntax::Query) -> Option<()> {
        let checked = self.query(None, query, Role::Inner);
        if !path.is_temporary() {
            let error = Diagnostic::error(path.span, "`SELECT ... INTO` a permanent table is not supported");
            return self.fail(error.help(
                "write `MERGE CLONE table` or `INSERT OVERWRITE table` before the query, which creates the table",
            ));
        }
        let mut table = Table::new(self.next_temporary(path.table.name.clone()), Vec::new());
        let is_typed = self.each(&checked.outputs, |checker, output| {
            let Some(name) = output.name.as_ref().map(|it| &it.name).filter(|name| table.column(name).is_none()) else {
                let error = Diagnostic::error(output.span, "each column of a new table needs a name of its own");
                return checker.fail(error.help("give this one an alias"));
            };
            let shape = output.shape.as_ref()?;
            // T-SQL keeps the `NOT NULL` of a table's column, and lets most computed values be NULL.
            let is_of_table = shape.origin.as_ref().is_some_and(|it| !checker.tables.is_view(it));
            table.columns.push(Column {
                collation: shape.collation.clone(),
                ..Column::new(name.clone(), stored(shape.ty), shape.nullable || !is_of_table)
            });
            Some(())
        });
        let temporary = is_typed.filter(|_| checked.is_complete).map(|_| Temporary { table, numbering: None });
        let table = self.define(path, temporary)?;
        self.progress.start.tables.push(table.name.clone());
        let standard = self.insertion_of(table, None, checked, path.span, Purpose::Written)?;
        self.emit(Statement::Standard(Box::new(standard)));
        Some(())
    }

    /// A temporary table's defaults are written into each statement, so that every engine computes them alike.
    pub(super) fn add_defaults(&self, table: &TableName, action: &mut Action) {
        let Some(defaults) = self.progress.temporaries.defaults.get(table) else { return };
        let default = |name: &Name| defaults.iter().find(|(column, _)| column == name).map(|(_, value)| value.clone());
        let missing =
            |names: &[Name]| defaults.iter().filter(|(name, _)| !names.contains(name)).cloned().collect::<Vec<_>>();
        let in_settings = |settings: &mut Vec<Setting>| {
            settings.iter_mut().for_each(|(name, value)| *value = value.take().or_else(|| default(name)));
        };
        let in_rows = |Insertion { columns, rows }: &mut Insertion| {
            columns.extend(missing(columns).into_iter().map(|(name, _)| name));
            rows.resize(rows.len().max(usize::from(!columns.is_empty())), Vec::new());
            for row in rows {
                row.resize(columns.len(), None);
                row.iter_mut().zip(&*columns).for_each(|(value, name)| *value = value.take().or_else(|| default(name)));
            }
        };
        match action {
            Action::InsertRows(insertion) => in_rows(insertion),
            Action::InsertQuery(columns, query) => {
                for (name, value) in missing(columns) {
                    let item = Item { name: Some(name.clone()), value };
                    query.selects_mut().into_iter().for_each(|select| select.items.push(item.clone()));
                    columns.push(name);
                }
            }
            Action::Update(_, settings) => in_settings(settings),
            Action::Merge { branches, .. } => branches.iter_mut().for_each(|branch| match &mut branch.action {
                BranchAction::Insert(insertion) => in_rows(insertion),
                BranchAction::Update(settings) => in_settings(settings),
                BranchAction::Delete => {}
            }),
            Action::Delete(_) | Action::Truncate => {}
        }
    }
}

/// A copy of a row version is plain bytes.
pub fn stored(ty: SqlType) -> SqlType {
    if ty == SqlType::RowVersion { SqlType::Binary(8) } else { ty }
}
