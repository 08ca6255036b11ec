//! How many rows a table has, and the greatest identity that it has had. A transaction asks once, and then keeps count.

use crono_core::model::{Name, TableName};

use super::staged::{Staged, Stored};
use super::{Connection, SQL};
use crate::Error;
use crate::driver::{cell, unexpected_answer};
use crate::value::Value;

pub fn greatest(identity: &Name) -> String {
    format!("CAST(greatest(coalesce(max({}), 0), 0) AS bigint)", SQL.quote(identity))
}

impl Staged {
    pub fn recount(&mut self, added: u64, removed: u64) {
        self.count = self.count.map(|count| (count + added).saturating_sub(removed));
    }
}

impl Connection {
    /// Returns the table's location, which stays when the table is renamed and when its comment is replaced.
    pub async fn location(&mut self, table: &TableName) -> Result<String, Error> {
        self.properties(table).await?.location().ok_or_else(unexpected_answer)
    }

    pub async fn locate(&mut self, at: usize) -> Result<(), Error> {
        if let Some(Stored { name, .. }) = self.staged(at)?.stored.clone() {
            self.staged(at)?.location = Some(self.location(&name).await?);
        }
        Ok(())
    }

    /// Returns how many rows the table has. This comes before any change, which may remove the greatest identity.
    pub async fn measure(&mut self, at: usize) -> Result<u64, Error> {
        let staged = self.pinned(at).await?;
        let last = staged.table.identity().filter(|_| staged.last_identity.is_none()).map(|it| greatest(&it.name));
        if let (Some(count), None) = (staged.count, &last) {
            return Ok(count);
        }
        let sql = format!("SELECT count(*), {} FROM ({})", last.as_deref().unwrap_or("NULL"), staged.rows());
        let row = self.rows(&sql).await?;
        if last.is_some() {
            self.locate(at).await?;
            let located = self.staged(at)?.clone();
            let last = cell(&row, 1, Value::integer)?.max(self.last_reserved(&located).await?);
            self.staged(at)?.last_identity = Some(last);
        }
        Ok(*self.staged(at)?.count.insert(cell(&row, 0, Value::count)?))
    }
}
