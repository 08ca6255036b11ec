//! The journal, which has a row for each commit before it starts, and another once it is settled.
//!
//! Only a snapshot with the identifier of the commit's statement proves that the statement took effect. Whoever finds one
//! sends the commit's other steps, each of which does nothing the second time.

use std::time::Duration;

use crono_core::model::TableName;
use uuid::Uuid;

use super::catalog::about;
use super::errors::{Failure, conflict};
use super::staged::Staged;
use super::work::{in_work_schema, prefix};
use super::{Connection, SQL, text};
use crate::Error;
use crate::driver::{Rows, unexpected_answer};
use crate::interrupt::sleep;
use crate::value::Value;

/// A step meets those of other loads in the tables that all share, and is then sent again up to this many times.
const ATTEMPTS: u32 = 30;
const SETTLED: &str = "Crono has settled this commit";

pub fn journal() -> TableName {
    in_work_schema("commits")
}

pub struct Entry {
    pub attempt: String,
    pub target: TableName,
    /// The statement commits only if the target is still at this snapshot.
    pub base: Option<i64>,
    pub query_id: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Committed,
    /// Another commit has taken its place, so it can never take effect.
    Overtaken,
    Undecided,
}

/// Iceberg skips a file by the first 16 characters of its values, so a hash of the name comes first.
fn key_of(target: &TableName) -> String {
    text(&(prefix(target) + &SQL.table(target).to_lowercase()))
}

/// Returns a query for the identifiers of the statements that have made the table's snapshots.
fn committed_queries(table: &TableName) -> String {
    format!("SELECT element_at(summary, 'trino_query_id') AS query_id FROM {}", about(table, "snapshots"))
}

/// Returns what follows `FROM` in a query that has no rows, and that fails once the commit is settled.
pub fn while_open(attempt: &str) -> String {
    let (journal, attempt) = (SQL.table(&journal()), text(attempt));
    format!(
        "{journal} WHERE attempt = {attempt} AND if(attempt = {attempt} AND query_id IS NULL, fail('{SETTLED}'), false)"
    )
}

impl Staged {
    /// Returns the table's location and its comment's identifier, as the journal stores them.
    fn marks(&self) -> [String; 2] {
        [&self.location, &self.comment.id].map(|mark| mark.as_deref().map_or("NULL".to_owned(), text))
    }
}

impl Connection {
    /// A journal that does not exist yet has no rows.
    pub async fn read_journal(&mut self, sql: &str) -> Result<Rows, Error> {
        match self.client.run(sql).await {
            Err(failure) if failure.is_about_missing_table() => Ok(Rows::new()),
            answer => Ok(answer?.rows),
        }
    }

    /// Returns the greatest identity of any commit that may have been this table's, since a gap does no harm and a repeat does.
    /// A person can change the table's location, comment, name or snapshots, so a commit counts if it shares any of them.
    /// A name counts only since Crono last made a table of it, with a commit that could not know the location.
    pub async fn last_reserved(&mut self, staged: &Staged) -> Result<i64, Error> {
        let (journal, [location, comment_id]) = (SQL.table(&journal()), staged.marks());
        let (target, committed) = (key_of(staged.stored_name()), committed_queries(staged.stored_name()));
        // The identifier of a query starts with the time on the coordinator's clock.
        let sql = format!(
            "SELECT max(last_identity) FROM (
                SELECT *, max(if(location IS NULL, query_id, '')) OVER (PARTITION BY target) AS creation
                FROM {journal} WHERE last_identity IS NOT NULL)
            WHERE location = {location} OR comment_id = {comment_id}
                OR (target = {target} AND query_id >= creation) OR query_id IN ({committed})"
        );
        Ok(self.read_journal(&sql).await?.concat().first().and_then(Value::integer).unwrap_or(0))
    }

    pub async fn open_entry(&mut self, entry: &Entry, staged: &Staged) -> Result<(), Error> {
        let number = |number: Option<i64>| number.map_or("NULL".to_owned(), |number| number.to_string());
        let (journal, steps) = (SQL.table(&journal()), serde_json::Value::from(entry.steps.clone()).to_string());
        let [attempt, query_id, steps] = [&entry.attempt, &entry.query_id, &steps].map(|it| text(it));
        let (target, [location, comment_id]) = (key_of(&entry.target), staged.marks());
        let [last, base] = [staged.last_identity, entry.base].map(number);
        let insertion = format!(
            "INSERT INTO {journal} VALUES ({attempt}, {target}, {location}, {comment_id}, {last}, {base}, {query_id}, {steps})"
        );
        match self.client.run(&insertion).await {
            Err(failure) if failure.is_about_missing_table() => {
                let columns = "attempt varchar, target varchar, location varchar, comment_id varchar, last_identity bigint, base bigint, query_id varchar, steps varchar";
                self.create_schema(&self::journal().schema).await?;
                self.create_if_missing(&format!("CREATE TABLE IF NOT EXISTS {journal} ({columns})")).await?;
                self.rows(&insertion).await.map(drop)
            }
            answer => answer.map(drop).map_err(Error::from),
        }
    }

    /// A commit that makes a table cannot know its location, and one that renames a table is entered under the old name.
    /// Such a commit is entered again once it is settled, so that its identities are found by either.
    pub async fn enter_new_marks(&mut self, entry: Entry, staged: &Staged) -> Result<(), Error> {
        if staged.last_identity.unwrap_or(0) == 0 || (staged.location.is_some() && !staged.is_renamed()) {
            return Ok(());
        }
        let attempt = format!("{}_marks", entry.attempt);
        let entry = Entry { attempt, target: staged.table.name.clone(), steps: Vec::new(), ..entry };
        let location = Some(self.location(&entry.target).await?);
        self.open_entry(&entry, &Staged { location, ..staged.clone() }).await?;
        self.close_entry(&entry).await
    }

    pub async fn close_entry(&mut self, entry: &Entry) -> Result<(), Error> {
        let (journal, attempt, target) = (SQL.table(&journal()), text(&entry.attempt), key_of(&entry.target));
        self.rows(&format!("INSERT INTO {journal} (attempt, target) VALUES ({attempt}, {target})")).await.map(drop)
    }

    /// The present snapshot is read first, so that a commit between the two queries is not taken for a rival's.
    pub async fn outcome(&mut self, Entry { target, base, query_id, .. }: &Entry) -> Result<Outcome, Error> {
        let present = self
            .read_journal(&format!("SELECT snapshot_id FROM {} WHERE name = 'main'", about(target, "refs")))
            .await?;
        let proof = format!("SELECT 1 FROM ({}) WHERE query_id = {}", committed_queries(target), text(query_id));
        Ok(
            match (
                self.read_journal(&proof).await?.is_empty(),
                present.concat().first().and_then(Value::integer) == *base,
            ) {
                (false, _) => Outcome::Committed,
                (true, false) => Outcome::Overtaken,
                (true, true) => Outcome::Undecided,
            },
        )
    }

    /// Returns the target's commits that are not settled, with the oldest first.
    async fn open_entries(&mut self, target: &TableName) -> Result<Vec<Entry>, Error> {
        let sql = format!(
            "SELECT attempt, max(base), max(query_id), max(steps) FROM {} WHERE target = {}
            GROUP BY attempt HAVING count(*) = count(query_id)",
            SQL.table(&journal()),
            key_of(target)
        );
        let entry = |row: &Vec<Value>| {
            let [Value::Text(attempt), base, Value::Text(query_id), Value::Text(steps)] = &row[..] else { return None };
            Some(Entry {
                attempt: attempt.clone(),
                target: target.clone(),
                base: base.integer(),
                query_id: query_id.clone(),
                steps: serde_json::from_str(steps).ok()?,
            })
        };
        let rows = self.read_journal(&sql).await?;
        let mut entries: Vec<Entry> = rows.iter().map(entry).collect::<Option<_>>().ok_or_else(unexpected_answer)?;
        entries.sort_by(|left, right| left.attempt.cmp(&right.attempt));
        Ok(entries)
    }

    /// Settles the target's open commits as far as they are decided. Returns whether any had taken effect.
    pub async fn settle(&mut self, target: &TableName) -> Result<bool, Error> {
        let mut has_committed = false;
        for entry in self.open_entries(target).await? {
            match self.outcome(&entry).await? {
                Outcome::Committed => self.follow_up(&entry).await.map(|()| has_committed = true)?,
                Outcome::Overtaken => self.close_entry(&entry).await?,
                Outcome::Undecided => {}
            }
        }
        Ok(has_committed)
    }

    /// Makes sure that what is remembered of a table's events and files agrees with its pinned rows. An environment never
    /// writes to production, so it does not settle that table itself.
    pub async fn require_settled(&mut self, table: &TableName) -> Result<(), Error> {
        let at = self.table_to_change(table).await?;
        let pinned = self.pinned(at).await?.stored.clone();
        self.open_transaction()?.unmoved.extend(pinned);
        for entry in self.open_entries(table).await? {
            if self.outcome(&entry).await? == Outcome::Committed {
                let help = "wait for that run; if it has died, run its load or `upkeep` without `--env` first";
                return Err(
                    conflict(format!("a run has changed {table}, and has not yet recorded that")).with_help(help)
                );
            }
        }
        Ok(())
    }

    pub async fn follow_up(&mut self, entry: &Entry) -> Result<(), Error> {
        for step in &entry.steps {
            match self.insist(step).await {
                Err(Failure::Refused(error)) if error.message == SETTLED => return Ok(()),
                // A later step has dropped or renamed the table, or the run that settled the commit has swept it.
                Err(failure) if failure.is_about_missing_table() => {}
                outcome => outcome?,
            }
        }
        self.close_entry(entry).await
    }

    /// Sends a statement that can be repeated, until it meets no rival.
    pub async fn insist(&mut self, sql: &str) -> Result<(), Failure> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            match self.client.run(sql).await {
                Err(failure) if attempt < ATTEMPTS && failure.is(&["ICEBERG_COMMIT_ERROR", "TRANSACTION_CONFLICT"]) => {
                }
                Err(failure)
                    if attempt < 3
                        && failure.is(&["GENERIC_INTERNAL_ERROR", "ALREADY_EXISTS", "TABLE_ALREADY_EXISTS"]) => {}
                answer => return answer.map(drop),
            }
            sleep(Duration::from_millis(u64::from(Uuid::new_v4().as_bytes()[0]) * u64::from(attempt))).await;
        }
    }
}
