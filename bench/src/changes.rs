//! Loads with `CHANGES ONLY`, against the same loads without it.

use anyhow::{Result, anyhow, ensure};
use crono::__private::pipeline_of;
use crono::ChangesOnly;
use crono::pipeline::Pipeline;
use crono_core::model::listed;

use crate::Options;
use crate::programs::write;
use crate::results::Results;
use crate::site::Site;
use crate::workload::{FACT, LOOKUPS, State, scrambled};

const SALES: &str = "SELECT #Id, BuyerId, ProductId, StoreId, DayId, Quantity, Amount, Discount FROM src.Sale";

/// A query that two loads have, of which only `{name}_changes` has the option.
struct Reader {
    name: &'static str,
    columns: &'static str,
}

const JOINS: Reader = Reader { name: "fact", columns: "Id, BuyerSid, ProductSid, StoreSid, DaySid, Quantity, Amount" };
const GROUPS: Reader = Reader { name: "totals", columns: "BuyerId, Sales, Total, Largest" };

#[derive(Clone, Copy)]
enum Change {
    Nothing,
    /// Of these many in a million sales, half change and a quarter go, and as many as go are added.
    Churn(u64),
    OneStore,
}

/// The seconds of each round, with the option and without it.
#[derive(Default)]
struct Rounds {
    reader: Vec<(f64, f64)>,
    writer: Vec<(f64, f64)>,
}

struct Trial<'a> {
    site: &'a mut Site,
    options: &'a Options,
    pipeline: Pipeline,
    /// The number of changes so far, each of which picks other rows.
    changes: u64,
}

fn build(site: &Site) -> Result<Pipeline> {
    let folder = site.folder.path().join("changes");
    let load = |name: &str, text: &str| write(&folder, &format!("loads/{name}.sql"), text);
    write(&folder, "crono.toml", &format!("loads = 'loads'\nengines = ['{}']", site.engine.key()))?;
    write(&folder, "schema.sql", include_str!("../schema.sql").split("CREATE TABLE far.").next().unwrap_or_default())?;
    load("sales_changes", &format!("MERGE CLONE ods.Sale {SALES}"))?;
    load("sales_whole", &format!("MERGE CLONE ods.SaleWithNoLog {SALES}"))?;
    for (name, _) in LOOKUPS {
        load(&name.to_lowercase(), &format!("MERGE CLONE ods.{name} SELECT #{name}Id, {name}Sid FROM src.{name}"))?;
    }
    let fact = include_str!("../loads/fact_clone.sql").replace("src.", "ods.");
    let totals = "SELECT #BuyerId, count(*) Sales, sum(Amount) Total, max(Quantity) Largest FROM ods.Sale";
    for (end, option) in [("changes", "CHANGES ONLY"), ("whole", "")] {
        load(&format!("fact_{end}"), &fact.replace("FactClone(Sid)", &format!("fact_{end}(Sid) {option}")))?;
        load(&format!("totals_{end}"), &format!("MERGE CLONE dwh.totals_{end} {option} {totals}"))?;
    }
    let compilation = crono_core::pipeline::compile(&folder);
    Ok(pipeline_of("bench", compilation.pipeline().map_err(|errors| anyhow!(listed(errors)))?.clone()))
}

impl Trial<'_> {
    async fn time(&mut self, name: &str) -> Result<f64> {
        let timed = self.site.time_load_of(&self.pipeline, name).await?;
        if self.options.steps {
            let extent = timed.report.changes_only.as_ref().map(ChangesOnly::to_string).unwrap_or_default();
            eprintln!("{name}: {:.3} s {extent}", timed.seconds);
            timed.show_steps();
        }
        Ok(timed.seconds)
    }

    /// The two loads take turns to go first.
    async fn time_pair(&mut self, name: &str) -> Result<(f64, f64)> {
        let (own, other) = (format!("{name}_changes"), format!("{name}_whole"));
        let early = if self.changes.is_multiple_of(2) { Some(self.time(&other).await?) } else { None };
        let seconds = self.time(&own).await?;
        Ok((seconds, if let Some(early) = early { early } else { self.time(&other).await? }))
    }

    async fn fill(&mut self, rows: u64) -> Result<()> {
        FACT.fill_lookups(self.site, true).await?;
        FACT.fill(self.site, State { rows, ..State::default() }).await?;
        for name in LOOKUPS.map(|(name, _)| name.to_lowercase()).into_iter().chain(["sales_changes".to_owned()]) {
            self.time(&name).await?;
        }
        self.site.rest(&["ods.Sale", "ods.Buyer", "ods.Product", "ods.Store", "ods.Day"]).await
    }

    async fn churn(&mut self, share: u64) -> Result<()> {
        self.changes += 1;
        let class = format!("{} % 4000000", scrambled(&format!("CAST(Id AS bigint) + {}", self.changes * 7919)));
        // Each row that goes gives its values to one that comes, under a key that no other row has.
        self.site
            .execute(&format!(
                "UPDATE src.Sale SET Quantity = Quantity + 1, Amount = Amount + 1 WHERE {class} < {};
                 UPDATE src.Sale SET Id = Id + 50000000 WHERE {class} >= 4000000 - {share}",
                share * 2
            ))
            .await?;
        self.site.rest(&["src.Sale"]).await
    }

    async fn measure(&mut self, reader: &Reader, change: Change, count: u64) -> Result<Rounds> {
        let (mut rounds, tables) =
            (Rounds::default(), ["changes", "whole"].map(|end| format!("dwh.{}_{end}", reader.name)));
        for _ in 0..count {
            match change {
                Change::Nothing => self.changes += 1,
                Change::Churn(share) => {
                    self.churn(share).await?;
                    rounds.writer.push(self.time_pair("sales").await?);
                    self.site.rest(&["ods.Sale", "ods.SaleWithNoLog"]).await?;
                }
                Change::OneStore => {
                    self.changes += 1;
                    let store = self.changes % 500;
                    self.site
                        .execute(&format!("UPDATE src.Store SET StoreSid = -StoreSid WHERE StoreId = {store}"))
                        .await?;
                    self.time("store").await?;
                }
            }
            rounds.reader.push(self.time_pair(reader.name).await?);
            self.site.rest(&[&tables[0], &tables[1]]).await?;
        }
        let own = self.site.fingerprint(&tables[0], reader.columns).await?;
        ensure!(own == self.site.fingerprint(&tables[1], reader.columns).await?, "{} differ", listed(&tables));
        Ok(rounds)
    }
}

pub async fn run(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let (engine, mut trial) = (site.engine, Trial { pipeline: build(site)?, site, options, changes: 0 });
    trial.fill(options.rows).await?;
    trial.time("sales_whole").await?;
    trial.measure(&JOINS, Change::Nothing, 1).await?;
    for (name, change, count) in [
        ("no change", Change::Nothing, options.rounds),
        ("0.1% churn", Change::Churn(1_000), options.rounds),
        ("one row of a dimension", Change::OneStore, options.rounds),
        ("2% churn", Change::Churn(20_000), options.rounds),
        ("20% churn", Change::Churn(200_000), options.slow_rounds),
    ] {
        let Rounds { reader, writer } = trial.measure(&JOINS, change, count).await?;
        results.note_ratio(format!("{engine}: the fact, {name}"), &reader);
        if !writer.is_empty() {
            let both =
                Vec::from_iter(reader.iter().zip(&writer).map(|(own, other)| (own.0 + other.0, own.1 + other.1)));
            results.note_ratio(format!("{engine}: the upstream load with its log, {name}"), &writer);
            results.note_ratio(format!("{engine}: both loads, {name}"), &both);
        }
    }
    trial.measure(&GROUPS, Change::Nothing, 1).await?;
    let rounds = trial.measure(&GROUPS, Change::Churn(1_000), options.rounds).await?;
    results.note_ratio(format!("{engine}: 100,000 groups, 0.1% churn"), &rounds.reader);
    Ok(())
}

/// Times 1,000 changes of the fact's input, which has the usual number of rows and then ten times as many.
pub async fn growth(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let (engine, mut trial) = (site.engine, Trial { pipeline: build(site)?, site, options, changes: 0 });
    let mut sizes = Vec::new();
    for rows in [options.rows, options.rows * 10] {
        trial.site.execute("DROP TABLE IF EXISTS dwh.fact_changes; DROP TABLE IF EXISTS ods.Sale").await?;
        trial.fill(rows).await?;
        trial.time("fact_changes").await?;
        trial.site.rest(&["dwh.fact_changes"]).await?;
        let mut seconds = Vec::new();
        for _ in 0..options.slow_rounds {
            trial.churn(1_000_000_000 / rows).await?;
            trial.time("sales_changes").await?;
            seconds.push(trial.time("fact_changes").await?);
        }
        let sums = |table: &str| format!("SELECT count(*), sum(CAST(Id AS bigint)), sum(Amount) FROM {table}");
        ensure!(trial.site.row(&sums("dwh.fact_changes")).await? == trial.site.row(&sums("src.Sale")).await?);
        sizes.push(seconds);
    }
    let pairs = Vec::from_iter(sizes[1].iter().copied().zip(sizes[0].iter().copied()));
    results.note_ratio(format!("{engine}: 1,000 changes, with ten times the rows"), &pairs);
    Ok(())
}
