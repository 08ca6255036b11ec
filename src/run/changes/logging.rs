//! What any load does for a target that is watched: it logs the old rows of the keys that it changes, or voids the log.

use crono_core::dialect::{Access, watch_name};
use crono_core::model::{Allowance, Amount, Output, OutputId, StatementId, TableName};

use super::records::{Position, Records, Tally, Watch, entries_after, layout, number};
use super::{Changes, LARGE};
use crate::Error;
use crate::driver::{cell, unexpected_answer};
use crate::run::interpreter::{Interpreter, Mode};
use crate::value::Value;

const UNLOGGED: &str =
    "has been written with no log, as by a first load, a reload, a restatement or a standard statement";
const ALTERED: &str = "has been created or altered";
const TOO_MANY: &str = "has changed in more rows than its log may hold";
const BY_SIDE_EFFECT: &str = "has been written by a trigger or a cascade";
pub const TAMPERED: &str = "has a log that another program has changed";
pub const BY_OTHERS: &str = "has been written by another program";

pub struct WrittenTable {
    pub watch: Watch,
    stored: Watch,
    /// These are the positions of the load that writes the table, and those of its readers.
    pub positions: Vec<Position>,
    section: Section,
    has_written: bool,
    /// The log cannot tell all that the run has done, for this reason.
    pub gap: Option<&'static str>,
    /// Whether the run has found the table just as the load's last run left it.
    pub is_verified: bool,
}

/// Whether the planner vouches for the keys of the present writes.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Outside,
    Logged,
    /// No reader needs the old rows.
    Counted,
}

impl WrittenTable {
    pub fn new(watch: Watch, positions: Vec<Position>) -> Self {
        let (stored, section) = (watch.clone(), Section::Outside);
        Self { watch, stored, positions, section, has_written: false, gap: None, is_verified: false }
    }

    /// Returns the versions at which the readers stand that the log still serves, the oldest first.
    fn readers(&self) -> Vec<u64> {
        let name = watch_name(&self.watch.table);
        let readers = self.positions.iter().filter(|it| it.table == name && it.target != name).map(|it| it.version);
        let mut versions = Vec::from_iter(readers.filter(|&version| version >= self.watch.oldest));
        versions.sort_unstable();
        versions
    }

    /// Removes the entries that every reader has seen. A reader is left behind if the log would grow too large for its sake.
    async fn make_room(&mut self, records: &mut Records<'_>, incoming: u64) -> Result<(), Error> {
        if self.gap.is_some() || self.watch.layout.is_empty() || self.watch.entries + incoming == 0 {
            return Ok(());
        }
        let is_there = records.exists(&records.log_of(&self.watch.table)).await?;
        let Some(entries) = (if is_there { records.entries(&self.watch).await? } else { None }) else {
            self.gap = Some(TAMPERED);
            return Ok(());
        };
        let (readers, limit) = (self.readers(), LARGE.max(self.watch.rows() / 10));
        let served = readers.iter().copied().find(|&position| entries_after(&entries, position) + incoming <= limit);
        if served != readers.first().copied() {
            TOO_MANY.clone_into(&mut self.watch.gap);
        }
        self.watch.oldest = served.unwrap_or(self.watch.version + u64::from(incoming > 0));
        let kept = entries_after(&entries, self.watch.oldest);
        if std::mem::replace(&mut self.watch.entries, kept) == kept { Ok(()) } else { records.prune(&self.watch).await }
    }
}

impl<'a> Interpreter<'a> {
    /// Returns None where nothing is watched, as in an environment.
    pub(super) fn records(&mut self) -> Option<(Records<'_>, &mut Changes)> {
        let (sql, load) = self
            .session
            .engine()
            .watching()
            .zip(self.invocation.load)
            .filter(|_| self.invocation.context.environment.is_none())?;
        Some((Records { session: self.session, sql, control_table: &load.control_table }, &mut self.changes))
    }

    /// Finds out which of the load's targets are watched. It must precede the first write.
    pub async fn find_watches(&mut self) -> Result<(), Error> {
        let (load, is_real) = (self.invocation.load.filter(|load| !load.is_view()), self.invocation.mode == Mode::Real);
        let targets =
            Vec::from_iter(load.into_iter().flat_map(|it| it.targets()).filter(|it| it.table.name.database.is_none()));
        let Some((mut records, changes)) = self.records().filter(|_| !targets.is_empty()) else { return Ok(()) };
        changes.has_records =
            records.exists(&records.watches().name).await? && records.exists(&records.positions().name).await?;
        for target in targets.into_iter().filter(|_| changes.has_records) {
            // A trigger would stay with a renamed table, and count its writes under the old name.
            if let Some(former) = target.former_table().filter(|_| is_real) {
                let positions = records.read_positions(&watch_name(&former)).await?;
                records.release(&positions).await?;
            }
            let name = watch_name(&target.table.name);
            if is_real && !records.sql.has_hashes() {
                records.hold(&name).await?;
            }
            if let Some(watch) = records.read_watches(std::slice::from_ref(&name)).await?.pop() {
                changes.written.push(WrittenTable::new(watch, records.read_positions(&name).await?));
            }
        }
        Ok(())
    }

    pub(super) fn written(&self, table: &TableName) -> Option<usize> {
        self.changes.written.iter().position(|written| written.watch.table == *table)
    }

    fn written_output(&self, id: OutputId) -> Option<usize> {
        let table = &self.invocation.load?.outputs.get(id.0)?.target().table.name;
        self.written(table).filter(|_| self.invocation.mode == Mode::Real)
    }

    /// Returns how many writes have been counted for each watched target but this output's.
    pub async fn writes_elsewhere(&mut self, output: Option<OutputId>) -> Result<Vec<(usize, u64)>, Error> {
        let own = output.and_then(|id| self.written_output(id));
        let others = Vec::from_iter((0..self.changes.written.len()).filter(|&at| Some(at) != own));
        let Some((mut records, changes)) = self.records().filter(|(it, _)| !it.sql.has_hashes()) else {
            return Ok(Vec::new());
        };
        let mut counts = Vec::new();
        for at in others {
            let watches = records.read_watches(&[watch_name(&changes.written[at].watch.table)]).await?;
            counts.extend(watches.first().map(|watch| (at, watch.other_writes)));
        }
        Ok(counts)
    }

    /// A trigger or a cascade may carry one table's write to another of the load's targets, whose count is later put back.
    pub async fn note_side_effects(
        &mut self,
        output: Option<OutputId>,
        before: Vec<(usize, u64)>,
    ) -> Result<(), Error> {
        for (at, _) in self.writes_elsewhere(output).await?.into_iter().filter(|count| !before.contains(count)) {
            self.changes.written[at].gap = Some(BY_SIDE_EFFECT);
        }
        Ok(())
    }

    /// `has_rows` is false if the statement is known to have changed none.
    pub fn note_write(&mut self, id: OutputId, has_rows: bool) {
        let Some(written) = self.written_output(id).map(|at| &mut self.changes.written[at]) else { return };
        written.has_written = true;
        if has_rows && written.section == Section::Outside {
            written.gap.get_or_insert(UNLOGGED);
        }
    }

    pub async fn log_old_rows(&mut self, id: OutputId, keys: StatementId, count: &Amount) -> Result<(), Error> {
        let Some(at) = self.written_output(id) else { return Ok(()) };
        let access = self.access();
        let (keys, count, live) = (self.text_of(keys)?, self.rows(count), self.output(id)?);
        let (table, key, is_altered) =
            (live.upkeep.table.clone(), &live.maintained()?.key, !live.upkeep.changes.is_empty());
        let (mut records, changes) = self.records().ok_or_else(unexpected_answer)?;
        let written = &mut changes.written[at];
        if is_altered || !written.watch.layout.is_empty() && written.watch.layout != layout(&table.columns, key) {
            written.gap.get_or_insert(if is_altered { ALTERED } else { UNLOGGED });
        }
        written.make_room(&mut records, count).await?;
        written.watch.version += 1;
        written.section = Section::Counted;
        if written.gap.is_some() || written.watch.layout.is_empty() || written.readers().is_empty() {
            written.watch.oldest = written.watch.version;
            return Ok(());
        }
        let (dialect, log) = (records.sql.dialect(), records.log_of(&table.name));
        let sql = dialect.log_old_rows(&log, &table, key, &keys);
        records.choose_access(Access::FewKeys).await?;
        records.session.query(&sql, &[number(written.watch.version)]).await?;
        records.choose_access(access).await?;
        let counting = dialect.count_rows(&dialect.table(&log));
        written.watch.entries = cell(&records.session.batch(&counting).await?, 0, Value::count)?;
        written.section = Section::Logged;
        Ok(())
    }

    pub async fn end_logged(&mut self, id: OutputId, growth: &Amount) -> Result<(), Error> {
        let Some(at) = self.written_output(id) else { return Ok(()) };
        let (rows, live) = (growth.value(|counter| self.memory.counter(counter)), self.output(id)?);
        let (table, key) = (live.upkeep.table.clone(), &live.maintained()?.key);
        let (records, changes) = self.records().ok_or_else(unexpected_answer)?;
        let written = &mut changes.written[at];
        let mut growth = Tally { rows: rows.try_into().unwrap_or(0), hashes: 0 };
        // Summing the whole table anew would hide what another program has written there.
        if std::mem::replace(&mut written.section, Section::Outside) == Section::Logged
            && records.sql.has_hashes()
            && !written.is_verified
        {
            let sql = records.sql.tallies_of_change(&records.log_of(&table.name), &table, key);
            let row = records.session.query(&sql, &[number(written.watch.version)]).await?.concat();
            growth = Tally::of(row.get(2..).unwrap_or_default())? - Tally::of(&row)?;
        }
        written.watch.tally = written.watch.tally + growth;
        Ok(())
    }

    /// Stores the state of each watched target. A load that no longer has the option gives up its positions.
    pub async fn close_watches(&mut self) -> Result<(), Error> {
        while !self.changes.written.is_empty() && self.invocation.mode == Mode::Real {
            let (load, written) = (self.load()?, self.close_watch(0).await?);
            let name = watch_name(&written.watch.table);
            let own =
                Vec::from_iter(written.positions.into_iter().filter(|it| it.target == name && it.load == load.name));
            if let Some((mut records, _)) = self.records().filter(|_| !own.is_empty()) {
                records.release(&own).await?;
                self.changes.has_released = true;
            }
        }
        match self.records() {
            Some((mut records, changes)) if changes.has_released => records.drop_empty_records().await,
            _ => Ok(()),
        }
    }

    /// Takes the table off the list of those that are being written, and returns it as it has been stored.
    pub(super) async fn close_watch(&mut self, at: usize) -> Result<WrittenTable, Error> {
        let (mut written, load) = (self.changes.written.remove(at), self.load()?);
        let mut outputs = Vec::from_iter(self.outputs.iter().filter(|(_, live)| *live.name() == written.watch.table));
        outputs.sort_by_key(|(id, _)| id.0);
        let columns = outputs.last().map(|(_, live)| live.upkeep.table.columns.clone()).unwrap_or_default();
        if outputs.iter().any(|(_, live)| !live.upkeep.changes.is_empty()) {
            written.gap = Some(ALTERED);
        }
        // A standard statement, a procedure that is called and a cascade may each change rows that no step names.
        let has_statement = outputs.iter().any(|(_, live)| matches!(live.output, Output::Existing(_)));
        if has_statement || load.calls_procedures || written.has_written && load.allows(Allowance::Cascade) {
            written.gap.get_or_insert(UNLOGGED);
        }
        let (mut records, changes) = self.records().ok_or_else(unexpected_answer)?;
        written.make_room(&mut records, 0).await?;
        let loaded_in_full = changes.reading.is_some() && !written.is_verified;
        let lacks_hashes = written.is_verified && written.has_written && records.sql.has_hashes();
        if (loaded_in_full || lacks_hashes || written.gap.is_some() && !written.readers().is_empty())
            && !columns.is_empty()
        {
            let tally = records.tally(&written.watch.table, &columns).await?;
            if std::mem::replace(&mut written.watch.tally, tally) != tally
                && loaded_in_full
                && !written.readers().is_empty()
            {
                written.gap.get_or_insert(BY_OTHERS);
            }
        }
        if let Some(gap) = written.gap {
            written.watch.leave_gap(gap);
            if !written.watch.layout.is_empty() && records.exists(&records.log_of(&written.watch.table)).await? {
                records.prune(&written.watch).await?;
            }
        }
        // The trigger has counted the load's own statements too, so the count is put back.
        let counted = u64::from(!records.sql.has_hashes() && (written.has_written || written.gap.is_some()));
        let stored = Watch { other_writes: written.stored.other_writes + counted, ..written.stored.clone() };
        records.write_watch(&written.watch, Some(&stored)).await.map(|()| written)
    }
}
