//! Enforcing a table's keys, which Iceberg does not.

use crono_core::dialect::trino::words::Words;
use crono_core::model::{Effect, Index, Name, listed};

use super::errors::refusal;
use super::staged::{Base, Change, Naming, Staged, has_hash, union};
use super::statement::{Action, Branch, Write};
use super::{Connection, SQL, text};
use crate::Error;
use crate::error::Cause;

fn is_column(value: Words, alias: &str, name: &Name) -> bool {
    let column = value.after(&format!("{alias} .")).and_then(Words::name);
    column.is_some_and(|(found, rest)| found == *name && rest.is_empty())
}

/// Whether a branch treats all the target's rows alike, and gives no row another key than the one that it is joined by.
fn keeps_to(key: &Index, Branch { condition, effect, settings, .. }: &Branch) -> bool {
    let reads_target =
        |condition: Words<'_>| condition.text().split(|c: char| !c.is_alphanumeric()).any(|word| word == "t");
    let is_kept = |name: &Name| {
        let value = settings.iter().find(|(set, _)| set == name).map(|(_, value)| *value);
        match effect {
            Effect::Insert => value.is_some_and(|value| is_column(value, "s", name)),
            Effect::Update | Effect::Delete => value.is_none(),
        }
    };
    !condition.is_some_and(reads_target) && key.columns.iter().all(is_kept)
}

impl Staged {
    /// Returns the pinned and the added rows with a `crono_count` of 1, and the removed rows with -1. `crono_is_stored` is
    /// true for the pinned ones. For a late key, it returns just the rows that the table now has.
    fn tallies(&self, key: &Index) -> String {
        let marked = |rows: &String, count: i8, is_stored: bool| {
            format!("SELECT *, {count} AS crono_count, {is_stored} AS crono_is_stored FROM ({rows})")
        };
        if self.late_keys.contains(key) {
            return marked(&self.rows(), 1, false);
        }
        let pinned = if let Base::Query(base) = &self.base { base.clone() } else { self.no_rows() };
        let changed = self.changes.iter().flat_map(|Change { removed, added, .. }| {
            removed
                .iter()
                .map(move |rows| marked(rows, -1, false))
                .chain(added.iter().map(move |rows| marked(rows, 1, false)))
        });
        union([marked(&pinned, 1, true)].into_iter().chain(changed)).unwrap_or_default()
    }

    /// Returns the keys of which the table may now have a value twice, and the one that names rows unless that is checked.
    fn unchecked_keys(&self) -> impl Iterator<Item = &Index> {
        let may_repeat = |key: &&Index| {
            self.changes.iter().any(|it| {
                it.added.is_some()
                    && !it.safe_keys.contains(key)
                    && !it.numbered.as_ref().is_some_and(|name| key.columns.contains(name))
            })
        };
        self.table.indexes.iter().filter(move |key| may_repeat(key) || self.may_share_names(key))
    }

    fn may_share_names(&self, key: &Index) -> bool {
        matches!(&self.naming, Naming::Key(own) if own == key)
            && self.changes.iter().any(|it| it.removed.is_some() && !it.has_unique_names)
    }
}

impl Connection {
    /// Returns the source of a load's `MERGE`, which is a work table. A user's aliases are always quoted.
    pub fn merged_table(&self, write: &Write) -> Option<&Staged> {
        let Action::Merge { source, .. } = &write.action else { return None };
        let (name, rest) = source.table()?;
        let is_of_load = write.alias.text() == "t" && rest.after("AS s")?.is_empty();
        self.transaction.as_ref()?.tables.iter().find(|it| is_of_load && it.is_temporary() && it.table.name == name)
    }

    /// Returns the key that names the table's rows, if this is the first write, and a load's `MERGE` that joins by that alone.
    /// Such a `MERGE` stages every row whose key it touches, so that key can be checked without reading the target again.
    pub fn joining_key(&mut self, at: usize, write: &Write) -> Result<Option<Index>, Error> {
        let target = self.staged(at)?.clone();
        let (Action::Merge { on, branches, .. }, Naming::Key(key), Some(source)) =
            (&write.action, &target.naming, self.merged_table(write))
        else {
            return Ok(None);
        };
        let parts = on.split("AND");
        // A value of another type could find no match, and then be converted to a key that the table has.
        let is_joined = |name: &Name| {
            let [given, own] = [source, &target].map(|it| it.table.column(name).map(|column| column.ty));
            given == own
                && parts.iter().map(|part| part.around("=")).any(|(left, right)| {
                    is_column(left, "t", name) && right.is_some_and(|right| is_column(right, "s", name))
                })
        };
        let joins_by_key = parts.len() == key.columns.len() && key.columns.iter().all(is_joined);
        Ok((target.changes.is_empty() && joins_by_key && branches.iter().all(|it| keeps_to(key, it)))
            .then(|| key.clone()))
    }

    /// Refuses new rows that repeat a key, as another engine's index would, and a removal that would take another row along.
    pub async fn check_keys(&mut self, staged: &Staged) -> Result<(), Error> {
        let repeats = |index @ Index { columns, .. }: &Index| {
            let (key, rows, name) = (SQL.names(columns), staged.tallies(index), text(&listed(columns)));
            let is_name = staged.may_share_names(index);
            let changed = union(staged.added().into_iter().chain(staged.removed().filter(|_| is_name)));
            let can_join = columns.iter().filter_map(|name| staged.table.column(name)).all(has_hash);
            // Trino finds the rows of a few keys sooner than it groups all rows, but a join would lose NaN.
            let scope = match (&staged.base, changed) {
                (Base::Query(_), Some(changed)) if can_join => {
                    format!("JOIN (SELECT DISTINCT {key} FROM ({changed})) USING ({key})")
                }
                _ => format!(
                    "WHERE {}",
                    Vec::from_iter(columns.iter().map(|it| format!("{} IS NOT NULL", SQL.quote(it)))).join(" AND ")
                ),
            };
            let shares_name = if is_name { " OR count_if(crono_is_stored) > 1 AND sum(crono_count) <> 0" } else { "" };
            format!("SELECT {name} FROM ({rows}) {scope} GROUP BY {key} HAVING sum(crono_count) > 1{shares_name}")
        };
        let Some(sql) = union(staged.unchecked_keys().map(repeats)) else { return Ok(()) };
        match self.rows(&format!("{sql}\nLIMIT 1")).await?.concat().first() {
            Some(key) => Err(refusal(
                &format!("{} would repeat a value of its key ({key})", staged.table.name),
                Cause::DuplicateKey,
            )),
            None => Ok(()),
        }
    }
}
