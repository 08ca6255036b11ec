//! Whether a `CHANGES ONLY` load may follow its logs, and recording how far it has read them.

use crono_core::dialect::{Access, watch_name};
use crono_core::model::{Column, Counter, LogCounters, OutputId, Table, TableName};

use super::LARGE;
use super::logging::{BY_OTHERS, TAMPERED, WrittenTable};
use super::records::{Position, Records, Tally, Watch, entries_after, layout};
use super::watches::Standing;
use crate::driver::unexpected_answer;
use crate::error::Details;
use crate::run::Extent;
use crate::run::definitions::hash;
use crate::run::interpreter::{Interpreter, Mode};
use crate::value::Value;
use crate::{ChangesOnly, Error};

/// What a run has found of the tables that its load follows.
pub struct Reading {
    /// Each input has its watch, and the position that the load will have there.
    inputs: Vec<(Watch, Position)>,
    /// This is the position in the target as it was before the run.
    target: Position,
    /// Whether an input is so large that following it is not always the faster way.
    is_large: bool,
}

/// A table as a run finds it.
struct Found<'a> {
    name: &'a TableName,
    columns: Vec<Column>,
    /// An input has the layout that its log must have.
    layout: Option<String>,
    standing: Standing,
    /// This is None unless the table is watched in the way that the load needs.
    watch: Option<Watch>,
}

/// Following fails with a reason to load in full.
type Verdict<T> = Result<Result<T, String>, Error>;

fn seal(standing: &Standing, columns: &[Column], watch: &Watch, unexplained: Tally) -> String {
    hash([
        standing.fingerprint.clone(),
        layout(columns, &[]),
        watch.other_writes.to_string(),
        format!("{} {}", unexplained.rows, unexplained.hashes),
    ])
    .to_string()
}

impl Records<'_> {
    async fn position_in(&mut self, found: &Found<'_>, watch: &Watch, like: &Position) -> Result<Position, Error> {
        let tally = if self.sql.misses_writes() { self.tally(found.name, &found.columns).await? } else { watch.tally };
        let seal = seal(&found.standing, &found.columns, watch, tally - watch.tally);
        Ok(Position { table: watch_name(found.name), version: watch.version, seal, ..like.clone() })
    }
}

impl<'a> Interpreter<'a> {
    pub async fn find_positions(&mut self, id: OutputId, counters: &LogCounters) -> Result<(), Error> {
        let extent = match self.read_positions(id, counters).await? {
            Ok(()) => ChangesOnly::Changes { affected_keys: 0 },
            Err(reason) => ChangesOnly::Full { reason },
        };
        self.decide(counters.follows, extent).await
    }

    pub async fn weigh_scope(&mut self, follows: Counter, keys: Counter) -> Result<(), Error> {
        let (keys, rows) = (self.memory.counter(keys), self.changes.written.first().map_or(0, |it| it.watch.rows()));
        let extent = match self.changes.reading.as_ref().is_some_and(|reading| reading.is_large) && keys > rows / 10 {
            true => ChangesOnly::Full {
                reason: format!("the changes affect {keys} keys in a table of {rows} rows, so that is faster"),
            },
            false => ChangesOnly::Changes { affected_keys: keys },
        };
        self.decide(follows, extent).await
    }

    pub(super) fn access(&self) -> Access {
        if self.memory.is_following { Access::FewKeys } else { Access::Usual }
    }

    async fn decide(&mut self, follows: Counter, extent: ChangesOnly) -> Result<(), Error> {
        self.memory.is_following = matches!(extent, ChangesOnly::Changes { .. });
        self.memory.counters.insert(follows, self.memory.is_following.into());
        self.outcome.report.changes_only = Some(extent);
        let access = self.access();
        let Some((mut records, _)) = self.records() else { return Ok(()) };
        records.choose_access(access).await
    }

    async fn read_positions(&mut self, id: OutputId, counters: &LogCounters) -> Verdict<()> {
        let mut tables = match self.find_tables(id).await? {
            Ok(tables) => tables,
            Err(reason) => return Ok(Err(reason)),
        };
        let (own, stored) =
            (self.own_position(id, counters).await?, self.changes.written.first().map(|it| it.positions.clone()));
        let stored = Vec::from_iter(stored.into_iter().flatten().filter(|position| position.target == own.target));
        let mut reason = self.reason_of_run(id, &own, stored.first())?;
        if let Some(unwatched) = tables.iter().find(|found| found.watch.is_none()) {
            reason.get_or_insert(format!("{} has no log yet, or has been altered", unwatched.name));
            if self.invocation.mode == Mode::Dry {
                return Ok(reason.map_or(Ok(()), Err));
            }
            self.watch_all(&mut tables, &stored).await?;
        }
        let (mut records, changes) = self.records().ok_or_else(unexpected_answer)?;
        let (target, mut inputs, mut counts) = (tables.pop().ok_or_else(unexpected_answer)?, Vec::new(), Vec::new());
        for found in &tables {
            let watch = found.watch.clone().ok_or_else(unexpected_answer)?;
            let position = records.position_in(found, &watch, &own).await?;
            if reason.is_none() {
                match new_entries(&mut records, &watch, &position, &stored).await? {
                    Ok(found) => counts.push(found),
                    Err(words) => reason = Some(format!("{} {words}", found.name)),
                }
            }
            inputs.push((watch, position));
        }
        let (entries, largest) = (
            counts.iter().map(|[_, entries]| entries).sum::<u64>(),
            inputs.iter().map(|(it, _)| it.rows()).max().unwrap_or(0),
        );
        if largest >= LARGE && entries > largest / 20 {
            reason.get_or_insert(format!(
                "the logs have {entries} entries, against {largest} rows of the largest input, so that is faster"
            ));
        }
        let written = changes.written.first_mut().ok_or_else(unexpected_answer)?;
        let mut position = own.clone();
        if reason.is_none() {
            position = records.position_in(&target, &written.watch, &own).await?;
            reason = match stored.iter().find(|it| it.table == own.table) {
                Some(last) if last.version != position.version => {
                    Some(format!("another load has written {}", target.name))
                }
                Some(last) if last.seal == position.seal => None,
                _ => Some(format!("{} {BY_OTHERS}", target.name)),
            };
            written.is_verified = reason.is_none();
        }
        changes.reading = Some(Reading { inputs, target: position, is_large: largest >= LARGE });
        self.memory.counters.extend(counters.tables.iter().flatten().copied().zip(counts.into_iter().flatten()));
        Ok(reason.map_or(Ok(()), Err))
    }

    /// Returns the inputs and then the target, unless one of them cannot be watched.
    async fn find_tables(&mut self, id: OutputId) -> Verdict<Vec<Found<'a>>> {
        let live = self.output(id)?;
        let (follows, target, own_columns) =
            (&live.maintained()?.follows, live.name(), live.upkeep.table.columns.clone());
        let names = Vec::from_iter(follows.iter().map(|followed| &followed.table.name).chain([target]));
        if let Some(name) = names.iter().find(|name| name.database.is_some()) {
            return Ok(Err(format!("{name} is in another database")));
        }
        let Some((mut records, changes)) = self.records() else {
            return Ok(Err("an environment keeps no logs".to_owned()));
        };
        let standings = records.standings(&names).await?;
        let like =
            follows.iter().flat_map(|it| [&it.table.name, &it.log]).map(|name| Table::new(name.clone(), Vec::new()));
        let mut columns = records.session.columns(&Vec::from_iter(like)).await?.into_iter();
        let inputs = Vec::from_iter(follows.iter().map(|followed| watch_name(&followed.table.name)));
        let mut watches = if changes.has_records { records.read_watches(&inputs).await? } else { Vec::new() };
        watches.extend(changes.written.iter().map(|written| written.watch.clone()));
        let mut tables = Vec::new();
        for (at, (name, standing)) in names.into_iter().zip(standings).enumerate() {
            let Some(standing) = standing.filter(|standing| standing.is_ordinary) else {
                return Ok(Err(format!(
                    "{name} is no ordinary table, or has triggers, rules, row security or a chain of cascades"
                )));
            };
            let (columns, log) = (columns.next().unwrap_or_else(|| own_columns.clone()), columns.next());
            let layout = follows.get(at).map(|followed| layout(&columns, &followed.key));
            let fits = |watch: &&Watch| {
                let has_log = layout
                    .as_ref()
                    .is_none_or(|layout| *layout == watch.layout && log.iter().any(|log| !log.is_empty()));
                watch.table == *name && standing.counts_writes && has_log
            };
            tables.push(Found { name, watch: watches.iter().find(fits).cloned(), columns, layout, standing });
        }
        Ok(Ok(tables))
    }

    /// The definition is that of the SQL, so that another version of Crono, another setting or an alias counts as an edit.
    async fn own_position(&mut self, id: OutputId, counters: &LogCounters) -> Result<Position, Error> {
        let (load, target) = (self.load()?, watch_name(self.output(id)?.name()));
        let texts = self.invocation.program.statements.iter().flat_map(|statement| statement.sql.texts()).cloned();
        let definition = hash(texts.chain([load.definition_hash.clone()])).to_string();
        let values = match counters.variables {
            Some(statement) => self.send(statement).await?.concat(),
            None => Vec::new(),
        };
        let variables = hash(values.iter().map(|value| format!("{} {value}", *value == Value::Null))).to_string();
        Ok(Position {
            table: target.clone(),
            target,
            load: load.name.clone(),
            version: 0,
            seal: String::new(),
            definition,
            variables,
        })
    }

    /// Returns the reason to load in full that does not lie in the logs.
    fn reason_of_run(&self, id: OutputId, own: &Position, last: Option<&Position>) -> Result<Option<String>, Error> {
        let live = self.output(id)?;
        let reason = match last {
            _ if self.invocation.context.extent != Extent::Usual => "a full refresh was asked for",
            None => "this is its first run with the option",
            Some(last) if last.definition != own.definition => "its definition has changed",
            Some(last) if last.variables != own.variables => "a parameter or a variable has another value",
            Some(_) if !live.upkeep.changes.is_empty() => "its table has been created or altered",
            Some(_) => return Ok(self.memory.setback.clone()),
        };
        Ok(Some(reason.to_owned()))
    }

    async fn watch_all(&mut self, tables: &mut [Found<'_>], stored: &[Position]) -> Result<(), Error> {
        let (mut records, changes) = self.records().ok_or_else(unexpected_answer)?;
        records.create_records().await?;
        for found in tables.iter_mut().filter(|found| found.watch.is_none()) {
            let watch = records.watch(found.name, &found.columns, found.layout.as_deref()).await?;
            found.standing = records.standings(&[found.name]).await?.pop().flatten().ok_or_else(unexpected_answer)?;
            if found.layout.is_none() {
                changes.written = vec![WrittenTable::new(watch.clone(), stored.to_vec())];
            }
            found.watch = Some(watch);
        }
        Ok(())
    }

    pub async fn keep_positions(&mut self, id: OutputId, rows: Counter) -> Result<(), Error> {
        let (target, columns) = self.output(id).map(|live| (live.name(), live.upkeep.table.columns.clone()))?;
        let Some(at) = self.written(target).filter(|_| self.changes.reading.is_some()) else { return Ok(()) };
        let (written, is_following) = (self.close_watch(at).await?, self.memory.is_following);
        self.memory.counters.insert(rows, written.watch.rows());
        let (mut records, changes) = self.records().ok_or_else(unexpected_answer)?;
        let Reading { inputs, target: mut own, .. } = changes.reading.take().ok_or_else(unexpected_answer)?;
        // Other programs take no lock. After a full load the old count stays, so that the next run is full too.
        if is_following && !records.sql.has_hashes() {
            let now = records.read_watches(&Vec::from_iter(inputs.iter().map(|(_, it)| it.table.clone()))).await?;
            let is_written = |watch: &&Watch| {
                inputs.iter().any(|(it, _)| it.table == watch.table && it.other_writes != watch.other_writes)
            };
            if let Some(watch) = now.iter().find(is_written) {
                return Err(Error::Database {
                    details: Details::new(format!("{} {BY_OTHERS}", watch.table), "run it again"),
                });
            }
        }
        own.version = written.watch.version;
        if !written.is_verified || written.gap.is_some() {
            let standing = records.standings(&[target]).await?.pop().flatten().ok_or_else(unexpected_answer)?;
            own.seal = seal(&standing, &columns, &written.watch, Tally::default());
        }
        let positions = Vec::from_iter(inputs.into_iter().map(|(_, position)| position).chain([own]));
        let mut stored =
            if written.is_verified { written.positions } else { records.read_positions(&watch_name(target)).await? };
        stored.retain(|position| position.target == watch_name(target));
        for position in &positions {
            records.write_position(position, stored.iter().find(|it| it.table == position.table)).await?;
        }
        stored.retain(|old| positions.iter().all(|position| position.table != old.table));
        records.release(&stored).await
    }
}

/// Returns the version that the load has seen and the number of later entries, or the words that say what is missing.
async fn new_entries(
    records: &mut Records<'_>,
    watch: &Watch,
    present: &Position,
    stored: &[Position],
) -> Verdict<[u64; 2]> {
    let words = match stored.iter().find(|position| position.table == present.table) {
        None => "has no log yet",
        Some(last) if last.version < watch.oldest => &watch.gap,
        Some(last) if last.seal != present.seal || last.version > watch.version => BY_OTHERS,
        Some(last) if last.version == watch.version => return Ok(Ok([last.version, 0])),
        Some(last) => match records.entries(watch).await? {
            Some(entries) => return Ok(Ok([last.version, entries_after(&entries, last.version)])),
            None => TAMPERED,
        },
    };
    Ok(Err(words.to_owned()))
}
