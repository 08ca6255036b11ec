//! Crono, the floor and hand-written SQL, by turns over the same changes.

use std::time::Instant;

use anyhow::{Result, ensure};
use crono::chrono::Utc;
use crono_core::model::Engine;

use crate::by_hand::{ByHand, Strategy};
use crate::results::{Results, Round, Work};
use crate::site::Site;
use crate::workload::{State, Workload};
use crate::{Options, programs};

pub async fn run(site: &mut Site, workload: &Workload, options: &Options, results: &mut Results) -> Result<()> {
    workload.fill_lookups(site, !options.no_source_keys).await?;
    site.execute("CREATE SCHEMA dwh").await?;
    for (is_shuffled, order) in [(false, "key order"), (true, "shuffled")] {
        let name = |strategy: Strategy| format!("{}, {}, {order}", workload.name, strategy.name());
        let is_wanted = |strategy: &Strategy| options.only.iter().all(|text| name(*strategy).contains(text));
        let strategies: Vec<Strategy> = Strategy::ALL.into_iter().filter(is_wanted).collect();
        let mut state = State { rows: options.rows, lacks_key: options.no_source_keys, ..State::default() };
        for work in Work::ALL.into_iter().filter(|_| !strategies.is_empty()) {
            let rounds =
                if matches!(work, Work::First | Work::LargeChurn) { options.slow_rounds } else { options.rounds };
            for round in 0..rounds {
                state.small_churns += u64::from(work == Work::SmallChurn);
                state.large_churns += u64::from(work == Work::LargeChurn);
                if round == 0 || matches!(work, Work::SmallChurn | Work::LargeChurn) {
                    // Anew, or a table that was filled in the source's order would still line up with it.
                    state.shuffles += u64::from(is_shuffled);
                    workload.fill(site, state).await?;
                }
                for (&strategy, turn) in strategies.iter().zip(round..) {
                    let by_hand = ByHand { engine: site.engine, workload, strategy };
                    let outcome = compete(site, &by_hand, work, options, turn % 2 == 0).await?;
                    results.add(site.engine, &name(strategy), work, outcome, options.steps);
                }
            }
        }
        // The rows stay on the cluster, which the memory of a whole program shows.
        if let Some(&strategy) = strategies.first().filter(|_| site.engine == Engine::Trino) {
            workload.fill(site, State { small_churns: state.small_churns + 1, ..state }).await?;
            let load = ByHand { engine: site.engine, workload, strategy }.load();
            let ended = programs::time(&mut programs::pipeline(&site.url, &load)?)?;
            results.note(format!("Trino, {}: the program's memory", name(strategy)), ended.memory());
        }
    }
    Ok(())
}

async fn compete(
    site: &mut Site,
    by_hand: &ByHand<'_>,
    work: Work,
    options: &Options,
    crono_starts: bool,
) -> Result<Round> {
    let tables = [by_hand.cronos_table(), by_hand.table()];
    let now = site.engine.dialect().instant(Utc::now().naive_utc());
    let (mut floor, mut differences) = (None, None);
    let sql = if work == Work::First {
        site.time(&format!("DROP TABLE IF EXISTS {}; DROP TABLE IF EXISTS {}", tables[0], tables[1])).await?;
        by_hand.first_load(&now)?
    } else {
        let started = Instant::now();
        differences = Some(site.row(&by_hand.floor()).await?);
        floor = Some(started.elapsed().as_secs_f64());
        if options.no_merge { by_hand.separate_statements(&now) } else { by_hand.merge(&now) }
    };
    let early = if crono_starts { None } else { Some(site.time(&sql).await?) };
    let crono = site.time_load(&by_hand.load()).await?;
    let seconds = match early {
        Some(seconds) => seconds,
        None => site.time(&sql).await?,
    };

    let counts = [crono.report.inserted, crono.report.updated, crono.report.deleted].map(|count| count.to_string());
    ensure!(
        differences.as_ref().is_none_or(|it| *it == counts),
        "{} reports {counts:?}, and the floor {differences:?}",
        by_hand.load()
    );
    if work != Work::NoChange {
        site.rest(&[&tables[0], &tables[1]]).await?;
    }
    let compared = by_hand.compared();
    let same = site.fingerprint(&tables[0], &compared).await? == site.fingerprint(&tables[1], &compared).await?;
    ensure!(same, "{} and {} differ", tables[0], tables[1]);
    Ok(Round { crono, floor, by_hand: seconds })
}
