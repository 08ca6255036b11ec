//! A stored table's columns, keys and defaults.

use std::collections::HashSet;

use super::reading::Place;
use super::{Catalog, Entry, Gap, Notes, UNKNOWN, collation};
use crate::diagnostic::Diagnostic;
use crate::limits::LIST;
use crate::model::{Column, Fill, ForeignKey, Index, IndexKind, Name, Table};
use crate::syntax::snapshot::{Change, ColumnDefinition, ColumnType};
use crate::syntax::{Identifier, TablePath};

impl Catalog {
    pub(super) fn add_table(
        &mut self,
        path: &TablePath,
        definitions: &[ColumnDefinition],
        place: &Place,
    ) -> Result<(), Diagnostic> {
        let (mut table, mut notes) =
            (Table::new(place.resolve(path)?, Vec::new()), Notes { place: place.shown(), ..Notes::default() });
        let mut names = HashSet::new();
        for definition in definitions {
            if !names.insert(&definition.name.name) {
                return Err(repeated_column(&table, &definition.name));
            }
            let (column, gap) = self.column(definition, place)?;
            notes.add(definition, gap);
            table.columns.push(column);
        }
        if self.positions.contains_key(&table.name) || self.view_positions.contains_key(&table.name) {
            return place.repeated(&table.name, path);
        }
        self.add_entry(Entry { name: table.name.clone(), digest: String::new(), read: Some((table, notes)).into() });
        Ok(())
    }

    fn column(&self, definition: &ColumnDefinition, place: &Place) -> Result<(Column, Option<Gap>), Diagnostic> {
        let typed = match &definition.ty {
            ColumnType::Named(name) => self.type_named(name, place)?,
            ColumnType::Computed(_) => {
                let cause = "it reads another computed column".to_owned();
                Err(place.gap(cause, "in the snapshot, write `CAST(... AS type)` around its expression"))
            }
        };
        let (ty, nullable) = *typed.as_ref().unwrap_or(&(UNKNOWN, true));
        let column = Column {
            name: definition.name.as_in_snapshot(&place.passage.text),
            ty,
            nullable: definition.nullable.unwrap_or(nullable),
            fill: definition.fill,
            collation: definition.collation.as_ref().map(collation).transpose()?,
        };
        Ok((column, typed.err()))
    }

    pub(super) fn alter_table(&mut self, path: &TablePath, change: &Change, place: &Place) -> Result<(), Diagnostic> {
        let name = place.resolve(path)?;
        // An index gives a view no key, and nothing mends a table that could not be read.
        if self.view(&name).is_some() {
            return Ok(());
        }
        let defined = match change {
            Change::Unreadable(error) => return Err(error.clone()),
            Change::AddColumn(definition) | Change::AlterColumn(definition) => Some(self.column(definition, place)?),
            _ => None,
        };
        let Some((table, notes)) = self.entry_mut(&name) else {
            return Err(Diagnostic::error(path.span, format!("the snapshot has no table `{name}`"))
                .help("add its `CREATE TABLE`, or remove this statement"));
        };
        let is_gone =
            |Identifier { name, .. }: &Identifier| notes.dropped.contains(name) && table.column(name).is_none();
        match (change, defined) {
            // Constraints are added last, when a column that they were on may be gone.
            (Change::Default(column), _) if is_gone(column) => {}
            (Change::Index(_, columns) | Change::ForeignKey { columns, .. }, _) if columns.iter().any(is_gone) => {}
            (Change::AddColumn(definition), Some((column, gap))) => match table.column(&column.name) {
                Some(_) if place.passage.is_conditional => {}
                Some(_) => return Err(repeated_column(table, &definition.name)),
                None if table.columns.len() >= LIST => {
                    let message = format!("`{name}` has more than {LIST} columns");
                    return Err(Diagnostic::error(definition.name.span, message).help("keep those that loads use"));
                }
                None => {
                    notes.add(definition, gap);
                    table.columns.push(column);
                }
            },
            (Change::AlterColumn(definition), Some((column, gap))) => {
                let at = position(table, &definition.name)?;
                let Column { name, fill, .. } = table.columns[at].clone();
                notes.gaps.remove(&name);
                notes.add(definition, gap);
                table.columns[at] = Column { name, fill, ..column };
            }
            (Change::DropColumn(Identifier { name, .. }), _) => {
                table.columns.retain(|column| column.name != *name);
                notes.remove(name);
            }
            (Change::Default(column), _) => {
                let at = position(table, column)?;
                if table.columns[at].fill == Fill::Nothing {
                    table.columns[at].fill = Fill::Default;
                }
            }
            (Change::Index(kind, columns), _) => {
                let columns = columns_of(table, columns)?;
                for column in table.columns.iter_mut().filter(|column| columns.contains(&column.name)) {
                    column.nullable &= *kind != IndexKind::PrimaryKey;
                }
                table.indexes.push(Index { kind: *kind, columns });
            }
            (Change::ForeignKey { columns, parent, parent_columns }, _) => {
                let text = &place.passage.text;
                let key = ForeignKey {
                    columns: columns_of(table, columns)?,
                    parent: place.resolve(parent)?,
                    parent_columns: parent_columns.iter().map(|column| column.as_in_snapshot(text)).collect(),
                };
                table.foreign_keys.push(key);
            }
            (Change::AddColumn(_) | Change::AlterColumn(_), None) | (Change::Unreadable(_), _) => {}
        }
        Ok(())
    }
}

impl Notes {
    fn add(&mut self, definition: &ColumnDefinition, gap: Option<Gap>) {
        let name = &definition.name.name;
        self.gaps.extend(gap.map(|gap| (name.clone(), gap)));
        self.hidden.extend(definition.is_hidden.then(|| name.clone()));
        if let ColumnType::Computed(formula) = &definition.ty {
            self.formulas.insert(name.clone(), formula.clone());
        }
    }

    fn remove(&mut self, name: &Name) {
        self.gaps.remove(name);
        self.hidden.remove(name);
        self.formulas.remove(name);
        self.dropped.insert(name.clone());
    }
}

fn repeated_column(table: &Table, Identifier { name, span }: &Identifier) -> Diagnostic {
    Diagnostic::error(*span, format!("`{}` has two columns named `{name}`", table.name)).help("remove one")
}

fn position(table: &Table, Identifier { name, span }: &Identifier) -> Result<usize, Diagnostic> {
    table.columns.iter().position(|column| column.name == *name).ok_or_else(|| {
        Diagnostic::error(*span, format!("`{}` has no column `{name}`", table.name))
            .suggest(name.as_str(), table.columns.iter().map(|column| column.name.as_str()))
    })
}

fn columns_of(table: &Table, names: &[Identifier]) -> Result<Vec<Name>, Diagnostic> {
    names.iter().map(|name| Ok(table.columns[position(table, name)?].name.clone())).collect()
}
