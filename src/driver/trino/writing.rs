//! Staging a write: the rows that it would remove and add go to a work table, and the table itself stays as it is.

use crono_core::dialect::trino::words::Words;
use crono_core::model::{Effect, Fill, Name, TableName, listed};
use uuid::Uuid;

use super::client::Joins;
use super::errors::refusal;
use super::measuring::greatest;
use super::plans::{Matches, Plan, Step, insertion, merge, stored, work_items};
use super::staged::{Base, Change, ChangeKind, Staged, cast};
use super::statement::{Action, Write};
use super::{Connection, SQL, numbering};
use crate::Error;
use crate::driver::{Queries, cell, unexpected_answer};
use crate::error::Cause;
use crate::value::Value;

/// Up to this many rows may be sent to every node.
const BROADCAST_ROWS: u64 = 200_000;

impl Connection {
    pub async fn table_to_change(&mut self, name: &TableName) -> Result<usize, Error> {
        let found = self.find(name).await?;
        let table = found.filter(|&at| self.staged(at).is_ok_and(|staged| staged.base != Base::View));
        table.ok_or_else(|| refusal(&format!("there is no table {name}"), Cause::Other))
    }

    /// Returns how many rows the statement inserts, updates and deletes.
    pub async fn write(&mut self, write: &Write<'_>) -> Result<[u64; 3], Error> {
        let (at, target) = (
            self.table_to_change(&write.table).await?,
            format!("{} AS {}", SQL.table(&write.table), write.alias.text()),
        );
        let filter = |condition: &Option<Words>| condition.map_or("true".to_owned(), |it| it.text().to_owned());
        let single = |rows, effect, settings| Plan {
            rows,
            steps: vec![Step::always(effect, settings)],
            order: Vec::new(),
            matches: Matches::All,
        };
        let plan = match &write.action {
            Action::Insert { columns, rows } => {
                let table = &self.staged(at)?.table;
                let all = table.columns.iter().map(|column| column.name.clone());
                let columns =
                    columns.clone().unwrap_or_else(|| all.filter(|_| rows.after("DEFAULT").is_none()).collect());
                let types =
                    columns.iter().map(|name| table.column(name).map(|column| column.ty)).collect::<Option<Vec<_>>>();
                let types = types.ok_or_else(|| {
                    refusal(&format!("{} lacks one of {}", write.table, listed(&columns)), Cause::Other)
                })?;
                let (plan, constants) = insertion(&columns, &types, *rows).ok_or_else(unexpected_answer)?;
                if let Some(count) = constants.filter(|_| self.is_own_table(at)) {
                    return self.note(at, plan, count).await.map(|()| [count, 0, 0]);
                }
                plan
            }
            Action::Delete { source: None, condition: None } => return self.empty(at).await.map(|rows| [0, 0, rows]),
            Action::Delete { source: None, condition } => {
                single(format!("{target}\nWHERE {}", filter(condition)), Effect::Delete, &Vec::new())
            }
            // `EXISTS` would put the condition's own subqueries two levels from the target, which Trino refuses.
            Action::Delete { source: Some(source), condition } => {
                let (table, alias, source) = (SQL.table(&write.table), write.alias.text(), source.text());
                let staged = self.staged(at)?;
                let bits = staged
                    .float_bits(alias)
                    .into_iter()
                    .enumerate()
                    .map(|(at, it)| format!(", {it} AS crono_bits_{at}"));
                let items = format!("{alias}.*{}", String::from_iter(bits));
                let matched =
                    format!("SELECT DISTINCT {items} FROM {target} CROSS JOIN {source} WHERE {}", filter(condition));
                let rows = format!("SELECT k.* FROM {table} AS k JOIN ({matched}) AS r ON {}", staged.same_row());
                single(format!("({rows}) AS {alias}"), Effect::Delete, &Vec::new())
            }
            Action::Update { settings, source: None, condition } => {
                single(format!("{target}\nWHERE {}", filter(condition)), Effect::Update, settings)
            }
            Action::Update { settings, source: Some(source), condition } => {
                let (table, alias, source) = (SQL.table(&write.table), write.alias.text(), source.text());
                let tagged = format!("(SELECT *, uuid() AS crono_row_tag FROM {table}) AS {alias}");
                let rows = format!("{tagged} CROSS JOIN {source}\nWHERE {}", filter(condition));
                Plan { matches: Matches::FirstOfEach, ..single(rows, Effect::Update, settings) }
            }
            Action::Merge { source, on, branches } => {
                let (is_own, staged) = (self.is_own_table(at), self.staged(at)?);
                if staged.changes.is_empty() && !is_own && !staged.is_temporary() {
                    staged.name_rows_by_key();
                }
                let key = match self.joins_of(at, write)? {
                    Joins::Broadcast => self.joining_key(at, write)?,
                    Joins::Partitioned => None,
                };
                merge(write, (*source, *on), branches, key.as_ref().and_then(|key| key.columns.first()))
            }
        };
        self.stage(at, write, &plan).await
    }

    /// A table that the transaction has not locked is one of Crono's own, which other loads write at the same time.
    pub fn is_own_table(&self, at: usize) -> bool {
        self.transaction
            .as_ref()
            .is_some_and(|it| !it.tables[at].is_temporary() && !it.locked.contains(&it.tables[at].table.name))
    }

    /// Adds a few constant rows. Their identities come from the clock, so that two loads never pick the same.
    async fn note(&mut self, at: usize, Plan { rows, steps, .. }: Plan, count: u64) -> Result<(), Error> {
        let first = self.identities_by_clock(at).await?;
        let staged = self.staged(at)?;
        let items = staged.items(|_, column| match (steps.first().and_then(|step| step.value(column)), column.fill) {
            (None, Fill::Identity) => format!("{first} + n.crono_place"),
            (value, _) => stored(value.map_or("NULL", |value| value), column, &staged.table.name),
        });
        staged.recount(count, 0);
        staged.changes.push(Change {
            added: Some(format!("SELECT {items} FROM {rows}")),
            kind: ChangeKind::Note { after: first },
            ..Change::default()
        });
        Ok(())
    }

    async fn identities_by_clock(&mut self, at: usize) -> Result<i64, Error> {
        if self.staged(at)?.table.identity().is_none() {
            return Ok(0);
        }
        let random = i64::from(Uuid::new_v4().as_fields().0 % 500_000);
        Ok(self.now().await?.and_utc().timestamp_millis() * 1_000_000 + random)
    }

    async fn empty(&mut self, at: usize) -> Result<u64, Error> {
        let count = self.measure(at).await?;
        let staged = self.staged(at)?;
        let removed = if let Base::Query(base) = &staged.base { Some(base.clone()) } else { None };
        if count > 0 {
            staged.changes = vec![Change { removed, kind: ChangeKind::RemovesKeys, ..Change::default() }];
        }
        staged.recount(0, count);
        Ok(count)
    }

    /// Returns how many of a work table's rows have each effect, and whether each has a value of `key` to itself.
    async fn tally(
        &mut self,
        plan: &Plan,
        (work, rows): (&str, u64),
        key: Option<String>,
    ) -> Result<([u64; 3], bool), Error> {
        if let ([only], None) = (&plan.steps[..], &key) {
            return Ok((Effect::ALL.map(|effect| if only.effect == effect { rows } else { 0 }), false));
        }
        let tallies = listed(Effect::ALL.map(|effect| format!("count_if(crono_effect = {})", effect as usize)));
        let is_unique = key.map_or("false".to_owned(), |key| format!("count(DISTINCT ROW({key})) = count(*)"));
        let row = self.rows(&format!("SELECT {tallies}, {is_unique} FROM {work}")).await?;
        let [inserted, updated, deleted] = [0, 1, 2].map(|position| cell(&row, position, Value::count));
        Ok(([inserted?, updated?, deleted?], cell(&row, 3, |value| Some(value.is_true()))?))
    }

    /// A load's small diff goes to every node, so that the target's rows need not move. Its `MERGE` has no other join.
    fn joins_of(&mut self, at: usize, write: &Write) -> Result<Joins, Error> {
        let (is_unchanged, diff) = (self.staged(at)?.changes.is_empty(), self.merged_table(write));
        let is_small = |diff: &Staged| diff.changes.len() == 1 && diff.count.is_some_and(|rows| rows <= BROADCAST_ROWS);
        Ok(if is_unchanged && diff.is_some_and(is_small) { Joins::Broadcast } else { Joins::Partitioned })
    }

    async fn stage(&mut self, at: usize, write: &Write<'_>, plan: &Plan) -> Result<[u64; 3], Error> {
        let (items, is_given) = work_items(self.pinned(at).await?, write.alias.text(), plan);
        let (query, joins) = (self.resolved(&plan.query(write, &items)).await?, self.joins_of(at, write)?);
        let (work, rows) = self.store(&query, joins).await?;
        if rows == 0 {
            return Ok([0; 3]);
        }
        let (count, joining_key) = (self.measure(at).await?, self.joining_key(at, write)?);
        let staged = self.staged(at)?.clone();
        let key = joining_key.as_ref().map(|key| plan.key_in_work(&staged.table, key));
        let (counts, is_key_checked) = self.tally(plan, (&work, rows), key).await?;
        let checked_key = joining_key.filter(|_| is_key_checked);
        let [inserted, updated, deleted] = counts;
        let select = |items: String, test: &str| format!("SELECT {items} FROM {work} WHERE crono_effect {test}");
        let new = |at: usize, otherwise: String| if is_given[at] { format!("new_{at}") } else { otherwise };
        if updated + deleted > 0 {
            let sets = |name: &Name| {
                plan.steps.iter().any(|it| it.effect == Effect::Update && it.values.iter().any(|(set, _)| set == name))
            };
            let safe_keys =
                Vec::from_iter(staged.table.indexes.iter().filter(|key| !key.columns.iter().any(sets)).cloned());
            let removes_keys = deleted > 0 || safe_keys.len() < staged.table.indexes.len();
            self.staged(at)?.changes.push(Change {
                removed: Some(select(staged.items(|at, _| format!("old_{at}")), "> 0")),
                added: (updated > 0).then(|| select(staged.items(|at, _| new(at, format!("old_{at}"))), "= 1")),
                kind: if removes_keys { ChangeKind::RemovesKeys } else { ChangeKind::KeepsKeys },
                safe_keys,
                numbered: None,
                has_unique_names: checked_key.is_some(),
                is_sparse: updated + deleted <= BROADCAST_ROWS.min(count / 4),
            });
        }
        if inserted > 0 {
            let rows = select("*".to_owned(), "= 0");
            let identity = staged.table.columns.iter().position(|column| column.fill == Fill::Identity);
            let last = if self.is_own_table(at) {
                self.identities_by_clock(at).await?
            } else {
                staged.last_identity.unwrap_or(0)
            };
            let number = match identity.filter(|&at| !is_given[at]) {
                Some(_) => self.numbering(&rows, inserted, &numbering::order(&staged, &is_given, plan)).await?,
                None => String::new(),
            };
            let items = staged.items(|at, column| {
                new(
                    at,
                    cast(
                        &if Some(at) == identity { format!("{last} + {number}") } else { "NULL".to_owned() },
                        column.ty,
                    ),
                )
            });
            let added = format!("SELECT {items} FROM ({rows})");
            let greatest = match identity {
                Some(at) if is_given[at] => {
                    let sql = format!("SELECT {} FROM ({added})", greatest(&staged.table.columns[at].name));
                    cell(&self.rows(&sql).await?, 0, Value::integer)?
                }
                _ => last.saturating_add_unsigned(inserted),
            };
            let staged = self.staged(at)?;
            staged.last_identity = identity.map(|_| last.max(greatest));
            let numbered = identity.filter(|&at| !is_given[at]).map(|at| staged.table.columns[at].name.clone());
            let safe_keys = checked_key.into_iter().collect();
            staged.changes.push(Change { added: Some(added), safe_keys, numbered, ..Change::default() });
        }
        self.staged(at)?.recount(inserted, deleted);
        Ok(counts)
    }
}
