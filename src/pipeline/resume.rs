//! `--resume`: what the runs with the same aliases have left. The newest run that asked for a load answers for it.

use std::collections::HashSet;

use crono_core::model::{CompiledPipeline, TableName, listed, run_table};
use uuid::Uuid;

use super::Options;
use super::aliases::{are_alike, is_named};
use super::runs::{PastRuns, Run, Work};
use super::selection::{Selection, downstream, upstream};
use crate::driver::misconfigured;
use crate::{Error, Warehouse};

pub struct Resume<'a> {
    pub name: &'a str,
    pub pipeline: &'a CompiledPipeline,
    /// This is the control table of production or of the environment.
    pub log: &'a TableName,
    pub options: &'a Options,
}

/// A run, and the loads that no later run has asked for.
struct Account {
    run: Run,
    done: Selection,
    left: Selection,
    /// The names of the loads that it left, and that this program no longer has.
    lost: Vec<String>,
    has_rows: bool,
}

impl Resume<'_> {
    pub async fn work(&self, warehouse: &mut Warehouse, selection: &Selection) -> Result<Work, Error> {
        let (log, stop) = (self.log, &self.options.stopper.0);
        let PastRuns { runs, last_attempted } = PastRuns::read(warehouse, stop, self.name, log).await?;
        let (own, others) = self.split_by_aliases(runs);
        let Some((run_id, aliases)) = own.first().map(|run| (run.id, run.request.aliases.clone())) else {
            return Err(self.no_run(others.first()));
        };
        let accounts = self.accounts(warehouse, own).await?;
        self.refuse_other_program(&accounts)?;
        let left: Selection = accounts.iter().flat_map(|account| &account.left).copied().collect();
        if left.is_empty() {
            self.refuse_forgotten_aliases(warehouse, others, last_attempted).await?;
        }
        self.refuse_gaps(&left, selection)?;
        self.refuse_overtaken(&accounts, selection)?;

        let share = |account: Account| (account.run.amended(self.options), &account.left & selection);
        let shares: Vec<_> = accounts.into_iter().map(share).filter(|(_, loads)| !loads.is_empty()).collect();
        let passed_over = left.difference(selection).map(|&at| self.name_of(at).to_owned()).collect();
        Ok(Work {
            run_id: shares.first().map_or(run_id, |(run, _)| run.id),
            aliases,
            environment: None,
            shares,
            passed_over,
        })
    }

    fn name_of(&self, position: usize) -> &str {
        &self.pipeline.loads[position].load.name
    }

    /// Returns the runs that have the resume's aliases, and the others. A pipeline that has only ever
    /// run with one set of aliases need not be given them again.
    fn split_by_aliases(&self, runs: Vec<Run>) -> (Vec<Run>, Vec<Run>) {
        let has = |run: &Run, aliases| are_alike(self.pipeline, &run.request.aliases, aliases);
        let given = &self.options.aliases;
        if given.is_empty() && runs.windows(2).all(|pair| has(&pair[0], &pair[1].request.aliases)) {
            return (runs, Vec::new());
        }
        runs.into_iter().partition(|run| are_alike(self.pipeline, &run.request.aliases, given))
    }

    fn no_run(&self, other: Option<&Run>) -> Error {
        let cause = format!("{} has no run of `{}` to resume", run_table(self.log).name, self.name);
        match other {
            Some(other) => misconfigured(
                format!("{cause} with these aliases, and the run {} has others", other.id),
                format!("run it without `--resume`, or {}", how_to_resume(other)),
            ),
            None => misconfigured(cause, "run it without `--resume`"),
        }
    }

    /// Goes back through the runs until each load has one that answers for it.
    async fn accounts(&self, warehouse: &mut Warehouse, runs: Vec<Run>) -> Result<Vec<Account>, Error> {
        let (loads, mut seen, mut accounts) = (&self.pipeline.loads, HashSet::new(), Vec::new());
        for run in runs {
            let names: Vec<&String> = run.request.loads.iter().filter(|name| seen.insert((*name).clone())).collect();
            if names.is_empty() {
                continue;
            }
            let outcomes = run.outcomes(warehouse, &self.options.stopper.0, self.log).await?;
            let (mut done, mut left, mut lost) = (Selection::new(), Selection::new(), Vec::new());
            for name in names {
                match (loads.iter().position(|load| load.load.name == *name), outcomes.done.contains(name)) {
                    (position, true) => done.extend(position),
                    (None, false) => lost.push(name.clone()),
                    (position, false) => left.extend(position),
                }
            }
            accounts.push(Account { run, done, left, lost, has_rows: outcomes.has_rows });
            if loads.iter().all(|load| seen.contains(&load.load.name)) {
                break;
            }
        }
        Ok(accounts)
    }

    /// Whoever has just seen a run fail and forgets its aliases must not be told that all is done.
    async fn refuse_forgotten_aliases(
        &self,
        warehouse: &mut Warehouse,
        mut others: Vec<Run>,
        last_attempted: Option<Uuid>,
    ) -> Result<(), Error> {
        let Some(last) = others.iter().find(|run| Some(run.id) == last_attempted) else { return Ok(()) };
        let (id, aliases, help) = (last.id, last.request.aliases.clone(), how_to_resume(last));
        others.retain(|run| are_alike(self.pipeline, &run.request.aliases, &aliases));
        if self.accounts(warehouse, others).await?.iter().all(|account| account.run.id != id || account.left.is_empty())
        {
            return Ok(());
        }
        Err(misconfigured(format!("the last run, {id}, is unfinished, but it has other aliases"), help))
    }

    /// A program that was rebuilt since may lack what a run needs. A load that an earlier run left
    /// matters only while the program has one that never ran, which may be it under a new name.
    fn refuse_other_program(&self, accounts: &[Account]) -> Result<(), Error> {
        let asked: usize = accounts.iter().map(|account| account.done.len() + account.left.len()).sum();
        let relevant = if asked < self.pipeline.loads.len() { accounts.len() } else { 1 };
        for Account { run, lost, .. } in accounts.iter().take(relevant) {
            let mut aliases = run.request.aliases.iter().map(|(name, _)| name);
            let alias = aliases.find(|name| self.pipeline.aliases.iter().all(|alias| !is_named(&alias.name, name)));
            let load = lost.first().map(|name| format!("load `{name}`"));
            if let Some(lacking) = load.or(alias.map(|name| format!("alias `{name}`"))) {
                let cause =
                    format!("the run {} cannot be resumed, as this program no longer has its {lacking}", run.id);
                return Err(misconfigured(cause, "see in `history` which loads succeeded, and run the others by name"));
            }
        }
        Ok(())
    }

    /// A load that succeeds counts as done, even if it read what another had yet to load.
    fn refuse_gaps(&self, left: &Selection, selection: &Selection) -> Result<(), Error> {
        for &at in left.intersection(selection) {
            let needed = upstream(&self.pipeline.loads, at);
            if let Some(&earlier) = needed.intersection(left).find(|earlier| !selection.contains(earlier)) {
                let (name, earlier) = (self.name_of(at), self.name_of(earlier));
                let cause = format!("`{name}` follows `{earlier}`, which is also left");
                return Err(misconfigured(cause, format!("select `+{name}`, or resume the whole run")));
            }
        }
        Ok(())
    }

    /// An earlier run is finished only where that keeps the loads' order and is sure to repeat nothing.
    fn refuse_overtaken(&self, accounts: &[Account], selection: &Selection) -> Result<(), Error> {
        let mut done_since = Selection::new();
        for (age, Account { run, done, left, has_rows, .. }) in accounts.iter().enumerate() {
            for &at in left.intersection(selection) {
                let (name, id) = (self.name_of(at), run.id);
                if age > 0 && !has_rows {
                    let (names, log) = (listed(left.iter().map(|&at| self.name_of(at))), self.log);
                    let cause = format!("the earlier run {id} asked for {names}, but {log} has no row of that run");
                    return Err(misconfigured(cause, "run those loads by name, or run the whole pipeline"));
                }
                if let Some(&later) = downstream(&self.pipeline.loads, at).intersection(&done_since).next() {
                    let later = self.name_of(later);
                    let cause =
                        format!("the earlier run {id} left `{name}`, but `{later}`, which follows it, has run since");
                    return Err(misconfigured(cause, format!("run `{name}+` without `--resume`")));
                }
            }
            done_since.extend(done);
        }
        Ok(())
    }
}

fn how_to_resume(run: &Run) -> String {
    let flags: Vec<_> = run.request.aliases.iter().map(|(name, place)| format!("--alias {name}={place}")).collect();
    let flags = if flags.is_empty() { "no `--alias`".to_owned() } else { format!("`{}`", flags.join(" ")) };
    format!("resume that run with {flags}")
}
