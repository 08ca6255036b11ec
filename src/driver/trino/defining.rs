//! Staging a change to the structure of the database. The catalog stays as it is until the commit.

use crono_core::model::{Alteration, Column, Family, Fill, ForeignKey, Index, Name, Renaming, Table, TableName};

use super::aliases::with_distinct_aliases;
use super::client::Joins;
use super::errors::refusal;
use super::staged::{Base, Edit, Staged, Stored};
use super::statement::{Definition, Part};
use super::{Connection, SQL};
use crate::Error;
use crate::error::Cause;

fn add(table: &mut Table, part: Part) {
    match part {
        Part::Column(column) => table.columns.push(column),
        Part::Key(index) => table.indexes.push(index),
        Part::Reference(key) => table.foreign_keys.push(key),
    }
}

fn kept_or_null(old: &Table) -> impl Fn(&Column) -> String + use<> {
    let old = old.clone();
    move |column| old.column(&column.name).map_or("NULL".to_owned(), |_| SQL.quote(&column.name))
}

impl Connection {
    pub async fn define(&mut self, definition: Definition<'_>) -> Result<(), Error> {
        match definition {
            Definition::CreateSchema(schema) => self.open_transaction()?.schemas.push(schema),
            Definition::CreateTable(name, parts) => {
                let mut table = Table::new(name, Vec::new());
                parts.into_iter().for_each(|part| add(&mut table, part));
                self.create(Staged::new(table)).await?;
            }
            Definition::Add(name, part) => {
                let at = self.table_to_change(&name).await?;
                let mut table = self.staged(at)?.table.clone();
                add(&mut table, part);
                self.redefine(at, table).await?;
            }
            Definition::DropColumn(name, column) => {
                let at = self.table_to_change(&name).await?;
                let mut table = self.staged(at)?.table.clone();
                table.columns.retain(|kept| kept.name != column);
                self.redefine(at, table).await?;
            }
            Definition::DropTable(name) => {
                if let Some(at) = self.find(&name).await? {
                    self.staged(at)?.note_edit(Edit::Dropped);
                }
            }
            // A trial in the work schema shows that Trino takes the query, and how it will store it.
            Definition::View(name, query) => {
                let (trial, query) = (self.new_work_name()?, with_distinct_aliases(query.text()));
                self.open_transaction()?.removals.push(format!("DROP VIEW IF EXISTS {}", SQL.table(&trial)));
                self.create_in_work_schema(
                    &format!("CREATE VIEW {} AS {query}", SQL.table(&trial)),
                    Joins::Partitioned,
                )
                .await?;
                let transaction = self.open_transaction()?;
                transaction.definitions.push(format!("CREATE OR REPLACE VIEW {} AS {query}", SQL.table(&name)));
                transaction.views.push((name, trial));
            }
            Definition::Other(sql) => self.open_transaction()?.definitions.push(sql.text().to_owned()),
        }
        Ok(())
    }

    /// The table takes the place of one that the transaction has dropped.
    async fn create(&mut self, mut staged: Staged) -> Result<(), Error> {
        let name = staged.table.name.clone();
        if self.find(&name).await?.is_some() {
            return Err(refusal(&format!("{name} exists already"), Cause::Other));
        }
        let tables = &mut self.open_transaction()?.tables;
        match tables.iter_mut().find(|dropped| dropped.table.name == name) {
            Some(dropped) => {
                staged.stored = dropped.stored.take();
                *dropped = staged;
            }
            None => tables.push(staged),
        }
        Ok(())
    }

    async fn redefine(&mut self, at: usize, table: Table) -> Result<(), Error> {
        self.measure(at).await?;
        let staged = self.staged(at)?;
        let shape = |table: &Table| Vec::from_iter(table.columns.iter().map(|column| (column.name.clone(), column.ty)));
        let frees =
            |column: &Column| column.nullable && staged.table.column(&column.name).is_some_and(|old| !old.nullable);
        // Only a new table is sure to be rid of a `NOT NULL` that Iceberg itself has.
        if shape(&table) == shape(&staged.table) && !table.columns.iter().any(frees) {
            let is_late = |key: &&Index| !staged.changes.is_empty() && !staged.table.indexes.contains(key);
            staged.late_keys.extend(Vec::from_iter(table.indexes.iter().filter(is_late).cloned()));
            staged.table = table;
            staged.note_edit(Edit::Constraints);
        } else {
            staged.reshape(table, kept_or_null(&staged.table));
        }
        Ok(())
    }

    pub async fn alter_table(&mut self, name: &TableName, alterations: &[Alteration]) -> Result<(), Error> {
        let at = self.table_to_change(name).await?;
        for alteration in alterations {
            if let Alteration::DropKey(columns) = alteration {
                let references = self.references_to(at).await?;
                let is_on_key = |key: &ForeignKey| {
                    key.parent_columns.len() == columns.len()
                        && key.parent_columns.iter().all(|it| columns.contains(it))
                };
                if let Some((child, _)) = references.iter().find(|(_, key)| is_on_key(key)) {
                    return Err(refusal(&format!("{} references that key", child.name), Cause::Other));
                }
            }
            let mut table = self.staged(at)?.table.altered(std::slice::from_ref(alteration));
            let known = table.columns.iter_mut().filter(|column| column.ty.family() != Family::Opaque);
            known.for_each(|column| column.ty = SQL.stored_type(column.ty));
            match alteration {
                Alteration::AddSurrogate(_) => Box::pin(self.number_rows(at, table)).await?,
                _ => self.redefine(at, table).await?,
            }
        }
        Ok(())
    }

    /// The rows go through an insert into the emptied table, which gives them their identities.
    async fn number_rows(&mut self, at: usize, table: Table) -> Result<(), Error> {
        self.locate(at).await?;
        let staged = self.pinned(at).await?;
        let given = table.columns.iter().filter(|column| column.fill != Fill::Identity).map(|column| &column.name);
        let (columns, name, rows) = (SQL.names(given), SQL.table(&table.name), staged.rows());
        let (old, _) = self.store(&rows, Joins::Partitioned).await?;
        let staged = self.staged(at)?;
        (staged.table, staged.base, staged.changes, staged.last_identity) = (table, Base::Empty, Vec::new(), Some(0));
        staged.count = Some(0);
        staged.note_edit(Edit::Columns);
        self.send(&format!("INSERT INTO {name} ({columns}) SELECT {columns} FROM {old}")).await.map(drop)
    }

    pub async fn rename_in_table(&mut self, name: &TableName, renaming: &Renaming) -> Result<(), Error> {
        let at = self.table_to_change(name).await?;
        self.measure(at).await?;
        match renaming {
            Renaming::Column(renamed) => {
                self.refuse_column_of_layout(at, &renamed.from).await?;
                let staged = self.staged(at)?;
                let mut table = staged.table.clone();
                table.rename_column(renamed);
                staged
                    .column_comments
                    .iter_mut()
                    .filter(|(name, _)| *name == renamed.from)
                    .for_each(|it| it.0 = renamed.to.clone());
                staged.reshape(table, |column| {
                    SQL.quote(if column.name == renamed.to { &renamed.from } else { &column.name })
                });
            }
            // A later run may have to repeat the steps of a commit, and a copy can be made twice where a rename cannot.
            Renaming::Table(new) if self.is_own_table(at) => {
                self.copy(name, &TableName { table: new.clone(), ..name.clone() }).await?;
                self.staged(at)?.note_edit(Edit::Dropped);
            }
            Renaming::Table(new) => {
                self.staged(at)?.table.name.table = new.clone();
                self.open_transaction()?.missing.push(name.clone());
            }
        }
        self.follow_in_children(name, renaming).await
    }

    /// The table is written anew, so the column gets another number, while Iceberg's earlier layouts keep the old one.
    async fn refuse_column_of_layout(&mut self, at: usize, column: &Name) -> Result<(), Error> {
        let Some(Stored { name, .. }) = self.staged(at)?.stored.clone() else { return Ok(()) };
        match self.properties(&name).await?.relying_on(column) {
            Some(property) => Err(refusal(&format!("the table's `{property}` has that column"), Cause::Other)),
            None => Ok(()),
        }
    }

    async fn follow_in_children(&mut self, parent: &TableName, renaming: &Renaming) -> Result<(), Error> {
        for child in self.children(parent).await? {
            self.find(&child).await?;
        }
        for staged in &mut self.open_transaction()?.tables {
            let before = staged.table.foreign_keys.clone();
            for key in staged.table.foreign_keys.iter_mut().filter(|key| key.parent == *parent) {
                match renaming {
                    Renaming::Table(new) => key.parent.table = new.clone(),
                    Renaming::Column(renamed) => {
                        let named = key.parent_columns.iter_mut().filter(|name| **name == renamed.from);
                        named.for_each(|name: &mut Name| name.clone_from(&renamed.to));
                    }
                }
            }
            if staged.table.foreign_keys != before {
                staged.note_edit(Edit::Constraints);
            }
        }
        Ok(())
    }

    pub async fn copy(&mut self, original: &TableName, copy: &TableName) -> Result<(), Error> {
        let at = self.table_to_change(original).await?;
        self.measure(at).await?;
        let original = self.staged(at)?;
        let table = Table { name: copy.clone(), foreign_keys: Vec::new(), ..original.table.clone() };
        let Staged { last_identity, count, .. } = *original;
        let staged = Staged { base: Base::Query(original.rows()), last_identity, count, ..Staged::new(table) };
        self.create(staged).await
    }
}
