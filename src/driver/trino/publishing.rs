//! The commit. One statement changes the target, or fails if that has moved since it was pinned.

use crono_core::model::listed;

use super::catalog::about;
use super::client::Joins;
use super::errors::conflict;
use super::journal::{Entry, Outcome, while_open};
use super::staged::{Base, Change, Edit, Naming, Staged, Stored, has_hash, union};
use super::transactions::Transaction;
use super::{Connection, SQL, text};
use crate::Error;
use crate::driver::unexpected_answer;

const LOST_ROW: &str = "A row that the load changes was not found in its table";

/// How a `MERGE` treats a row that it is to add.
#[derive(Clone, Copy)]
enum Adding {
    Always,
    /// The statement may run twice. No table of Crono's own has two equal rows.
    IfMissing,
}

fn overtaken(staged: &Staged) -> Error {
    conflict(format!("another run or program has changed {} meanwhile", staged.table.name))
}

/// Returns what follows `FROM` in a query that has no rows, and that fails if the table is no longer as it was pinned.
fn fence(Stored { name, snapshot }: &Stored) -> String {
    let has_moved = snapshot.map(|id| format!(" AND snapshot_id <> {id}")).unwrap_or_default();
    format!("{} WHERE if(name = 'main'{has_moved}, fail('The table has moved'), false)", about(name, "refs"))
}

/// Returns a condition that spares a `MERGE` sending the whole table across the cluster, if it removes few rows. The
/// statement then has no other join that Trino could broadcast.
fn narrowing(staged: &Staged) -> Option<String> {
    let [first, later @ ..] = &staged.changes[..] else { return None };
    let key = match &staged.naming {
        Naming::Key(key) => key,
        Naming::AllValues => staged.table.indexes.first()?,
    };
    let column = key.columns.iter().filter_map(|name| staged.table.column(name)).find(|column| has_hash(column))?;
    let (column, removed) = (SQL.quote(&column.name), first.removed.as_ref()?);
    (first.is_sparse && later.iter().all(|change| change.removed.is_none()))
        .then(|| format!(" AND (k.{column} IS NULL OR k.{column} IN (SELECT {column} FROM ({removed})))"))
}

/// Returns a condition that spares a `MERGE` of notes reading the files of earlier runs. A rival with the same notes still conflicts.
fn recency(staged: &Staged) -> Option<String> {
    let after = staged.changes.iter().map(Change::note_after).min()??;
    Some(format!(" AND k.{} > {after}", SQL.quote(&staged.table.identity()?.name)))
}

/// A guard is a branch of the union, so that Trino evaluates it even if the others have no rows.
fn merge(staged: &Staged, adding: Adding, guard: Option<&str>) -> String {
    let (removed, added) = match (adding, staged.added()) {
        (Adding::Always, added) => (staged.distinct_removed(), added),
        (Adding::IfMissing, added) => {
            let kept = added.as_ref().map(|new| format!(" EXCEPT SELECT * FROM ({new})")).unwrap_or_default();
            let gone = |old| format!("SELECT DISTINCT *, false AS crono_is_stored FROM (SELECT * FROM ({old}){kept})");
            (staged.removed().map(gone), added.map(|new| format!("SELECT DISTINCT * FROM ({new})")))
        }
    };
    let parts = [
        removed.map(|rows| format!("SELECT *, false AS crono_adds FROM ({rows})")),
        added.map(|rows| format!("SELECT *, false AS crono_is_stored, true AS crono_adds FROM ({rows})")),
        guard.map(|guard| {
            format!("SELECT {}, false AS crono_is_stored, false AS crono_adds FROM {guard}", staged.nulls())
        }),
    ];
    let on = match (adding, staged.removed()) {
        (Adding::Always, None) => "false".to_owned(),
        (Adding::Always, Some(_)) => {
            format!("{} AND NOT r.crono_adds{}", staged.same_row(), narrowing(staged).unwrap_or_default())
        }
        (Adding::IfMissing, _) => staged.equal_rows() + &recency(staged).unwrap_or_default(),
    };
    let names = || staged.table.columns.iter().map(|column| SQL.quote(&column.name));
    // If Trino's join lost a row that is to go, the table would keep it beside its new version.
    format!(
        "MERGE INTO {} AS k\nUSING ({}) AS r\nON {on}\nWHEN MATCHED AND NOT r.crono_adds THEN DELETE\n\
         WHEN NOT MATCHED AND if(r.crono_is_stored, fail('{LOST_ROW}'), r.crono_adds) THEN INSERT ({}) VALUES ({})",
        SQL.table(staged.stored_name()),
        union(parts.into_iter().flatten()).unwrap_or_default(),
        listed(names()),
        listed(names().map(|name| format!("r.{name}"))),
    )
}

/// Returns the statements that follow a table's rows into the catalog.
fn definitions(staged: &Staged) -> Vec<String> {
    let name = SQL.table(staged.stored_name());
    let comments = staged.column_comments.iter().filter(|(column, _)| staged.table.column(column).is_some());
    match staged.edit {
        Edit::Nothing => Vec::new(),
        Edit::Constraints => {
            vec![format!("COMMENT ON TABLE {name} IS {}", text(&staged.comment.written(&staged.table)))]
        }
        Edit::Columns => comments
            .map(|(column, it)| format!("COMMENT ON COLUMN {name}.{} IS {}", SQL.quote(column), text(it)))
            .collect(),
        Edit::Dropped => Vec::from_iter(staged.stored.as_ref().map(|_| format!("DROP TABLE IF EXISTS {name}"))),
    }
}

impl Connection {
    pub async fn publish(&mut self) -> Result<(), Error> {
        for Stored { name, snapshot } in self.open_transaction()?.unmoved.clone() {
            if self.snapshot(&name).await? != snapshot {
                return Err(conflict(format!("{name} has changed while it was read")));
            }
        }
        let target = self.target().await?;
        if let Some(target) = &target {
            self.check_keys(target).await?;
        }
        for schema in self.open_transaction()?.schemas.clone() {
            self.create_schema(&schema).await?;
        }
        let transaction = self.open_transaction()?;
        let is_other = |it: &&Staged| {
            !it.is_temporary() && target.as_ref().is_none_or(|target| target.table.name != it.table.name)
        };
        let mut others = Vec::from_iter(transaction.tables.iter().filter(is_other).cloned());
        // A copy must be made before its original is dropped.
        others.sort_by_key(|staged| staged.edit == Edit::Dropped);
        let (attempt, mut steps) = (transaction.attempt.clone(), transaction.definitions.clone());
        let guard = target.as_ref().map(|_| while_open(&attempt));
        for staged in &others {
            steps.extend(self.steps_for(staged, guard.as_deref()).await?);
        }
        steps.extend(others.iter().chain(&target).flat_map(definitions));
        // Nothing may follow a rename, since a later run looks for the commit's proof under the old name.
        for staged in others.iter().chain(&target).filter(|staged| staged.is_renamed()) {
            steps.push(format!(
                "ALTER TABLE {} RENAME TO {}",
                SQL.table(staged.stored_name()),
                SQL.table(&staged.table.name)
            ));
        }
        match target {
            Some(target) => self.commit_to(&target, attempt, steps).await,
            None => self.send_alone(steps).await,
        }
    }

    /// Returns the table on whose snapshot the commit turns. There is none if it only notes rows in Crono's own tables.
    async fn target(&mut self) -> Result<Option<Staged>, Error> {
        let transaction = self.open_transaction()?;
        let is_kept = |it: &&Staged| !it.is_temporary() && it.edit != Edit::Dropped && it.base != Base::View;
        let (locked, own): (Vec<&Staged>, Vec<&Staged>) =
            transaction.tables.iter().filter(is_kept).partition(|it| transaction.locked.contains(&it.table.name));
        let is_shared_state = |it: &&Staged| it.changes.iter().any(|change| change.note_after().is_none());
        match (&locked[..], own.iter().any(is_shared_state)) {
            ([target], _) if target.has_other_rows() => Ok(Some((*target).clone())),
            ([target], has_state) if has_state || target.is_renamed() => {
                let target = (*target).clone();
                self.touched(target).await.map(Some)
            }
            (several, _) if several.iter().any(|staged| staged.has_other_rows()) => Err(unexpected_answer()),
            _ => Ok(None),
        }
    }

    /// What a load remembers must change together with its target. A statement that changes no row makes no snapshot,
    /// so one row is replaced by itself.
    async fn touched(&mut self, mut target: Staged) -> Result<Staged, Error> {
        let rows = target.rows();
        let (work, count) = self
            .store(
                &format!(
                    "SELECT k.* FROM ({rows}) AS k JOIN (SELECT * FROM ({rows}) LIMIT 1) AS r ON {}",
                    target.same_row()
                ),
                Joins::Partitioned,
            )
            .await?;
        let rows = Some(format!("SELECT * FROM {work}"));
        match count {
            0 => target.note_edit(Edit::Columns),
            _ => {
                let safe_keys = target.table.indexes.clone();
                target.changes.push(Change { removed: rows.clone(), added: rows, safe_keys, ..Change::default() });
            }
        }
        Ok(target)
    }

    /// Returns the statement that makes a table anew, with the properties that it had.
    async fn creation(&mut self, staged: &Staged, guard: Option<&str>) -> Result<String, Error> {
        let name = SQL.table(staged.stored_name());
        let (mut words, mut properties) = ("CREATE TABLE", String::new());
        if staged.stored.is_some() {
            (words, properties) = ("CREATE OR REPLACE TABLE", self.properties(staged.stored_name()).await?.clause());
        }
        let items = staged.items(|_, column| super::staged::cast(&SQL.quote(&column.name), column.ty));
        let guard =
            guard.map(|guard| format!("\nUNION ALL SELECT {} FROM {guard}", staged.nulls())).unwrap_or_default();
        let comment = text(&staged.comment.written(&staged.table));
        Ok(format!("{words} {name} COMMENT {comment} {properties} AS\nSELECT {items} FROM ({}){guard}", staged.rows()))
    }

    /// Returns the statements that change the rows of a table other than the target. Each may be sent twice.
    async fn steps_for(&mut self, staged: &Staged, guard: Option<&str>) -> Result<Vec<String>, Error> {
        let only_notes = staged.changes.iter().all(|change| change.note_after().is_some());
        Ok(match (staged.edit, &staged.stored, staged.added()) {
            (Edit::Dropped, ..) => Vec::new(),
            (Edit::Columns, Some(_), _) => vec![self.creation(staged, guard).await?],
            // Another load may create the table at the same time, and add rows of its own.
            (Edit::Columns, None, _) => {
                let empty = Staged { base: Base::Empty, changes: Vec::new(), ..staged.clone() };
                let creation =
                    self.creation(&empty, None).await?.replacen("CREATE TABLE", "CREATE TABLE IF NOT EXISTS", 1);
                let filled =
                    Staged { changes: vec![Change { added: Some(staged.rows()), ..Change::default() }], ..empty };
                let has_rows = staged.base != Base::Empty || !staged.changes.is_empty();
                [creation].into_iter().chain(has_rows.then(|| merge(&filled, Adding::IfMissing, guard))).collect()
            }
            _ if staged.changes.is_empty() => Vec::new(),
            (_, _, Some(rows)) if only_notes && guard.is_none() => {
                vec![format!("INSERT INTO {} {rows}", SQL.table(&staged.table.name))]
            }
            _ => vec![merge(staged, Adding::IfMissing, guard)],
        })
    }

    async fn send_alone(&mut self, steps: Vec<String>) -> Result<(), Error> {
        for (position, step) in steps.iter().enumerate() {
            self.is_usable = false;
            let outcome = self.insist(step).await;
            self.is_usable = outcome.as_ref().err().is_none_or(|failure| position == 0 && failure.is_final());
            outcome?;
        }
        Ok(())
    }

    async fn commit_to(&mut self, target: &Staged, attempt: String, steps: Vec<String>) -> Result<(), Error> {
        let fence = target.stored.as_ref().map(fence);
        let (statement, joins) = match target.edit {
            Edit::Columns => (self.creation(target, fence.as_deref()).await?, Joins::Partitioned),
            _ => {
                let joins = narrowing(target).map_or(Joins::Partitioned, |_| Joins::Broadcast);
                (merge(target, Adding::Always, fence.as_deref()), joins)
            }
        };
        // The journal's row is written while this statement waits for its start, so it needs a client of its own.
        let mut client = self.client.clone();
        let posted = client.post(&statement, joins).await?;
        let base = target.stored.as_ref().and_then(|stored| stored.snapshot);
        let entry = Entry { attempt, target: target.stored_name().clone(), base, query_id: posted.id.clone(), steps };
        self.open_entry(&entry, target).await?;
        (self.client, self.is_usable) = (client, false);
        if let Err(failure) = self.client.finish(posted).await {
            let error = match self.outcome(&entry).await? {
                Outcome::Committed => None,
                Outcome::Overtaken => Some(overtaken(target)),
                Outcome::Undecided if failure.is_final() => Some(failure.into()),
                Outcome::Undecided => return Err(failure.into()),
            };
            if let Some(error) = error {
                self.is_usable = true;
                // A row that stays open is closed by a later run.
                drop(self.close_entry(&entry).await);
                return Err(error);
            }
        }
        self.follow_up(&entry).await?;
        self.is_usable = true;
        // The load has taken effect, so it must not fail now. The table's next commit has its new marks too.
        drop(self.enter_new_marks(entry, target).await);
        let Transaction { removals, rivals_removals, .. } = self.open_transaction()?;
        removals.append(rivals_removals);
        Ok(())
    }
}
