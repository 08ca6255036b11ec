//! Reading a table from Trino's catalog, and pinning its rows.

use crono_core::dialect::trino::{TEMPORARY, column_type, stored_name};
use crono_core::model::{Column, ForeignKey, Name, OpaqueType, SqlType, Table, TableName};

use super::constraints::Comment;
use super::errors::conflict;
use super::staged::{Base, Edit, Staged, Stored};
use super::{Connection, SQL, text};
use crate::Error;
use crate::driver::{cell, unexpected_answer};
use crate::error::Details;
use crate::value::Value;

/// Returns the name of one of the tables that Iceberg keeps about another, such as its `snapshots`.
pub fn about(table: &TableName, subject: &str) -> String {
    SQL.table(&TableName { table: Name::new(format!("{}${subject}", table.table)), ..table.clone() })
}

pub fn is_named(table: &TableName) -> String {
    format!("table_schema = {} AND table_name = {}", stored_name(&table.schema), stored_name(&table.table))
}

impl Connection {
    pub async fn stored_table(&mut self, name: &TableName) -> Result<Option<Staged>, Error> {
        let (is_named, catalog) = (is_named(name), text(&self.client.settings.catalog));
        // Trino answers a union of its catalog's tables several times as fast as a join of them.
        let sql = format!(
            "SELECT ordinal_position, column_name, data_type, is_nullable = 'YES', comment FROM information_schema.columns WHERE {is_named}
            UNION ALL SELECT -1, NULL, NULL, table_type = 'VIEW', NULL FROM information_schema.tables WHERE {is_named}
            UNION ALL SELECT 0, NULL, NULL, NULL, comment FROM system.metadata.table_comments WHERE catalog_name = {catalog} AND {}",
            is_named.replacen("table_schema", "schema_name", 1)
        );
        let mut rows = self.rows(&sql).await?;
        rows.sort_by_key(|row| row.first().and_then(Value::integer));
        let (mut table, mut column_comments) = (Table::new(name.clone(), Vec::new()), Vec::new());
        let (mut base, mut table_comment) = (Base::Unread, "");
        for row in &rows {
            match &row[..] {
                [Value::Integer(-1), _, _, is_view, _] => {
                    base = if is_view.is_true() { Base::View } else { Base::Unread }
                }
                [Value::Integer(0), .., comment] => table_comment = comment.text().unwrap_or_default(),
                [_, Value::Text(name), Value::Text(ty), nullable, comment] => {
                    let ty = column_type(ty).unwrap_or(SqlType::Opaque(OpaqueType::Unknown));
                    table.columns.push(Column::new(Name::new(name), ty, nullable.is_true()));
                    column_comments.extend(comment.text().map(|comment| (Name::new(name), comment.to_owned())));
                }
                _ => return Err(unexpected_answer()),
            }
        }
        if table.columns.is_empty() {
            return Ok(None);
        }
        Ok(Some(Staged {
            comment: Comment::read(table_comment, &mut table),
            column_comments,
            stored: Some(Stored { name: name.clone(), snapshot: None }),
            base,
            edit: Edit::Nothing,
            last_identity: None,
            count: None,
            ..Staged::new(table)
        }))
    }

    /// Returns the table's position among those of the transaction, or None if it has no such table.
    pub async fn find(&mut self, name: &TableName) -> Result<Option<usize>, Error> {
        let transaction = self.open_transaction()?;
        if let Some(at) = transaction.tables.iter().position(|staged| staged.table.name == *name) {
            return Ok(Some(at).filter(|_| transaction.tables[at].edit != Edit::Dropped));
        }
        if transaction.missing.contains(name) || name.schema.is(TEMPORARY) {
            return Ok(None);
        }
        let stored = self.stored_table(name).await?;
        let transaction = self.open_transaction()?;
        transaction.missing.extend(stored.is_none().then(|| name.clone()));
        Ok(stored.map(|stored| {
            transaction.tables.push(stored);
            transaction.tables.len() - 1
        }))
    }

    pub fn staged(&mut self, at: usize) -> Result<&mut Staged, Error> {
        self.open_transaction()?.tables.get_mut(at).ok_or_else(unexpected_answer)
    }

    pub async fn snapshot(&mut self, table: &TableName) -> Result<Option<i64>, Error> {
        let rows = self.rows(&format!("SELECT snapshot_id FROM {} WHERE name = 'main'", about(table, "refs"))).await?;
        Ok(rows.concat().first().and_then(Value::integer))
    }

    /// Returns the table, whose rows stay from now on as they are at present.
    pub async fn pinned(&mut self, at: usize) -> Result<&mut Staged, Error> {
        let staged = self.staged(at)?;
        if staged.base == Base::Unread {
            let (name, columns) = (staged.stored_name().clone(), staged.table.columns.clone());
            let snapshot = self.snapshot(&name).await?;
            let mut base = Base::Empty;
            if let Some(id) = snapshot {
                let present =
                    format!("SELECT {} FROM {}", SQL.names(columns.iter().map(|it| &it.name)), SQL.table(&name));
                let can_pin = self.has_same_columns(&name, id, &columns).await?;
                self.open_transaction()?.unmoved.extend((!can_pin).then(|| Stored { name: name.clone(), snapshot }));
                base = Base::Query(if can_pin { format!("{present} FOR VERSION AS OF {id}") } else { present });
            }
            let staged = self.staged(at)?;
            (staged.base, staged.stored) = (base, Some(Stored { name, snapshot }));
        }
        self.staged(at)
    }

    /// `ALTER TABLE` makes no snapshot, and a pinned read shows the columns from before it. Only a plan tells a column from
    /// an earlier one of its name, in a line such as `v := 3:v:integer`. With no such lines, the table is not pinned.
    async fn has_same_columns(&mut self, name: &TableName, snapshot: i64, columns: &[Column]) -> Result<bool, Error> {
        let table = SQL.table(name);
        let plan = self
            .rows(&format!("EXPLAIN SELECT * FROM {table} AS a, {table} FOR VERSION AS OF {snapshot} AS b"))
            .await?
            .concat();
        let lines = plan.iter().filter_map(Value::text).flat_map(str::lines);
        let mut fields = Vec::from_iter(lines.filter_map(|line| line.split_once(" := ")?.1.split_once(':')));
        fields.sort_unstable();
        if fields.is_empty() || fields.chunk_by(|left, right| left == right).any(|same| same.len() != 2) {
            return Ok(false);
        }
        let is_retyped = |(_, field): &(&str, &str)| {
            let Some((name, ty)) = field.rsplit_once(':').and_then(|(name, ty)| Some((name, column_type(ty)?))) else {
                return false;
            };
            columns.iter().any(|column| column.name.is(name) && column.ty != ty)
        };
        match fields.len() != 2 * columns.len() || fields.iter().any(is_retyped) {
            true => Err(conflict(format!("another run or program has altered {name} meanwhile"))),
            false => Ok(true),
        }
    }

    /// Trino reads a view from the stored tables, which lack the rows that this transaction has staged.
    pub async fn refuse_stale_view(&mut self, view: &TableName) -> Result<(), Error> {
        let changed = self.open_transaction()?.tables.iter().filter(|it| !it.changes.is_empty() && it.stored.is_some());
        let changed = Vec::from_iter(changed.map(|staged| staged.stored_name().clone()));
        if changed.is_empty() {
            return Ok(());
        }
        let plan = self.rows(&format!("EXPLAIN (TYPE IO, FORMAT JSON) SELECT * FROM {}", SQL.table(view))).await?;
        let plan: serde_json::Value = cell(&plan, 0, |it| serde_json::from_str(it.text()?).ok())?;
        let inputs = plan["inputTableColumnInfos"].as_array().ok_or_else(unexpected_answer)?;
        let mut names = inputs
            .iter()
            .map(|input| &input["table"]["schemaTable"])
            .filter_map(|name| Some(TableName::new(name["schema"].as_str()?, name["table"].as_str()?)));
        match names.find_map(|name| changed.iter().find(|table| **table == name)) {
            Some(table) => {
                let cause = format!("on Trino the view {view} cannot show what this load has written to {table}");
                Err(Error::Database { details: Details::new(cause, format!("read {table} itself after the write")) })
            }
            None => Ok(()),
        }
    }

    pub async fn view_definition(&mut self, view: &TableName) -> Result<Vec<Vec<Value>>, Error> {
        let trial = self.transaction.iter().flat_map(|it| &it.views).rfind(|(name, _)| name == view);
        let is_named = is_named(trial.map_or(view, |(_, trial)| trial));
        self.rows(&format!("SELECT view_definition FROM information_schema.views WHERE {is_named}")).await
    }

    /// Returns the names of the tables whose constraints may have a foreign key to this one.
    pub async fn children(&mut self, parent: &TableName) -> Result<Vec<TableName>, Error> {
        let mention = serde_json::Value::from(parent.table.as_str().to_lowercase());
        let sql = format!(
            "SELECT schema_name, table_name FROM system.metadata.table_comments WHERE catalog_name = {} AND strpos(comment, {}) > 0",
            text(&self.client.settings.catalog),
            text(&format!("\"table\":{mention}"))
        );
        let name = |row: &Vec<Value>| Some(TableName::new(row.first()?.text()?, row.get(1)?.text()?));
        Ok(self.rows(&sql).await?.iter().filter_map(name).collect())
    }

    /// Returns each foreign key to a table of the transaction, after the table that has it.
    pub async fn references_to(&mut self, parent: usize) -> Result<Vec<(Table, ForeignKey)>, Error> {
        let parent = self.staged(parent)?;
        let (name, stored, mut references) = (parent.table.name.clone(), parent.stored_name().clone(), Vec::new());
        for child in self.children(&stored).await? {
            let Some(at) = self.find(&child).await? else { continue };
            let child = &self.staged(at)?.table;
            references.extend(
                child.foreign_keys.iter().filter(|key| key.parent == name).map(|key| (child.clone(), key.clone())),
            );
        }
        Ok(references)
    }
}
