//! Starting to watch a table, and ending that once no load has a position in it.

use crono_core::dialect::watch_name;
use crono_core::model::{ChangeLog, Column, TableName};

use super::records::{Position, Records, Tally, Watch};
use crate::Error;
use crate::driver::{Ddl, Lock, unexpected_answer};
use crate::run::commit::lock_shared_objects;
use crate::run::row_security::filtered_tables;
use crate::run::upkeep::create;

/// What the catalog says of a table that is to be watched.
pub struct Standing {
    /// Whether a write there changes just the rows that it names, and a query sees all of those.
    pub is_ordinary: bool,
    pub counts_writes: bool,
    /// This changes if a write may have gone uncounted.
    pub fingerprint: String,
}

impl Records<'_> {
    /// Returns None for each table that does not exist.
    pub async fn standings(&mut self, tables: &[&TableName]) -> Result<Vec<Option<Standing>>, Error> {
        let (rows, mut standings) =
            (self.session.batch(&self.sql.standing(tables, &self.watches().name)).await?, Vec::new());
        for (position, table) in (0..).zip(tables) {
            let row = rows.iter().find(|row| row.first().and_then(|it| it.count()) == Some(position));
            standings.push(match row.map(Vec::as_slice) {
                None => None,
                Some([_, is_plain, counts_writes, fingerprint]) => {
                    let name = self.sql.dialect().table(table);
                    let is_ordinary = is_plain.is_true() && filtered_tables(self.session, &name).await?.is_empty();
                    Some(Standing {
                        is_ordinary,
                        counts_writes: counts_writes.is_true(),
                        fingerprint: fingerprint.to_string(),
                    })
                }
                Some(_) => return Err(unexpected_answer()),
            });
        }
        Ok(standings)
    }

    pub async fn create_records(&mut self) -> Result<(), Error> {
        lock_shared_objects(self.session).await?;
        for table in [self.watches(), self.positions()] {
            if self.session.describe(&table).await?.is_none() {
                create(self.session, &table, None, &mut Ddl::default()).await?;
            }
        }
        Ok(())
    }

    /// Gives a table what it lacks to be watched, and with a `layout` a log. Its readers then start anew.
    pub async fn watch(&mut self, table: &TableName, live: &[Column], layout: Option<&str>) -> Result<Watch, Error> {
        // Another reader of the table may be doing the same.
        lock_shared_objects(self.session).await?;
        let (name, log, mut ddl) = (watch_name(table), self.log_of(table), Ddl::default());
        let stored = self.read_watches(std::slice::from_ref(&name)).await?.pop();
        let counts_writes = self.standings(&[table]).await?.pop().flatten().is_some_and(|it| it.counts_writes);
        let has_log = self.exists(&log).await?;
        let fits = |watch: &&Watch| counts_writes && layout.is_none_or(|layout| has_log && watch.layout == layout);
        if let Some(watch) = stored.as_ref().filter(fits) {
            return Ok(watch.clone());
        }
        if !counts_writes || stored.is_none() {
            let statements = self.sql.count_writes(table, &self.watches().name);
            ddl.run(self.session, statements).await?;
        }
        if has_log {
            ddl.run(self.session, vec![self.sql.dialect().drop_table(&log)]).await?;
        }
        if layout.is_some() {
            create(self.session, &ChangeLog::table(log, live), None, &mut ddl).await?;
        }
        let mut watch = stored.clone().unwrap_or_else(|| Watch {
            table: table.clone(),
            version: 0,
            oldest: 0,
            entries: 0,
            other_writes: 0,
            tally: Tally::default(),
            layout: String::new(),
            gap: String::new(),
        });
        match stored {
            None => self.delete(self.positions(), &[(1, &name)]).await?,
            // A target that only gains a log has lost nothing for its own load.
            Some(_) if counts_writes && watch.layout.is_empty() => {
                watch.layout = layout.unwrap_or_default().to_owned();
                return self.write_watch(&watch, stored.as_ref()).await.map(|()| watch);
            }
            Some(_) => watch.leave_gap("has had to be watched anew"),
        }
        (watch.tally, watch.layout) = (self.tally(table, live).await?, layout.unwrap_or_default().to_owned());
        self.write_watch(&watch, stored.as_ref()).await.map(|()| watch)
    }

    /// Deletes these positions, and takes from each of their tables what no other load needs.
    pub async fn release(&mut self, positions: &[Position]) -> Result<(), Error> {
        for Position { target, table, .. } in positions {
            self.delete(self.positions(), &[(0, target), (1, table)]).await?;
        }
        let mut names = Vec::from_iter(positions.iter().map(|position| position.table.clone()));
        names.sort();
        for name in names {
            let Some(Watch { table, .. }) = self.read_watches(std::slice::from_ref(&name)).await?.pop() else {
                continue;
            };
            // Under this lock, no other reader is about to take a position there.
            self.session.lock(Lock::Table(&table)).await?;
            let others = Vec::from_iter(self.read_positions(&name).await?.into_iter().filter(|it| it.table == name));
            if others.is_empty() {
                self.unwatch(&table).await?;
            } else if others.iter().all(|position| position.target == name) {
                self.drop_log(&table).await?;
            }
        }
        Ok(())
    }

    async fn drop_log(&mut self, table: &TableName) -> Result<(), Error> {
        self.session.batch(&self.sql.dialect().drop_if_exists("TABLE", &self.log_of(table))).await?;
        let Some(stored) = self.read_watches(&[watch_name(table)]).await?.pop() else { return Ok(()) };
        self.write_watch(&Watch { entries: 0, layout: String::new(), ..stored.clone() }, Some(&stored)).await
    }

    pub async fn unwatch(&mut self, table: &TableName) -> Result<(), Error> {
        let mut statements = vec![self.sql.dialect().drop_if_exists("TABLE", &self.log_of(table))];
        if self.exists(table).await? {
            statements.extend(self.sql.stop_counting(table, &self.watches().name));
        }
        Ddl::default().run(self.session, statements).await?;
        self.delete(self.watches(), &[(0, &watch_name(table))]).await
    }

    /// Drops the tables of watches and of positions if nothing is watched any more.
    pub async fn drop_empty_records(&mut self) -> Result<(), Error> {
        let (dialect, watches) = (self.sql.dialect(), self.watches().name);
        lock_shared_objects(self.session).await?;
        if !self.session.batch(&dialect.any_row(&watches)).await?.is_empty() {
            return Ok(());
        }
        let tables = [&watches, &self.positions().name].map(|table| dialect.drop_table(table));
        Ddl::default().run(self.session, [self.sql.drop_counting(&watches), tables.into()].concat()).await
    }
}
