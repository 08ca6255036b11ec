//! How a load's time grows with its table, and with the loads before it.

use std::time::Instant;

use anyhow::{Result, ensure};
use crono::__private::run;
use crono_core::model::{Engine, listed};

use crate::by_hand::{ByHand, Strategy, compile};
use crate::results::Results;
use crate::site::Site;
use crate::workload::{DIMENSION, State};
use crate::{Options, programs};

const LOADS: u64 = 30;
const NEW_ROWS: u64 = 10_000;

async fn assert_cloned(site: &mut Site, table: &str) -> Result<()> {
    let columns = format!("Id, {}", listed(DIMENSION.columns));
    ensure!(
        site.fingerprint(table, &columns).await? == site.fingerprint("src.Customer", &columns).await?,
        "{table} differs from its source"
    );
    Ok(())
}

/// Each load has 2% churn. Three loads at either end stand for it, as one alone is too noisy.
pub async fn wear(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let clone = ByHand { engine: site.engine, workload: &DIMENSION, strategy: Strategy::Clone };
    let mut seconds = Vec::new();
    for small_churns in 0..LOADS + 2 {
        DIMENSION.fill(site, State { rows: options.rows, small_churns, ..State::default() }).await?;
        seconds.push(site.time_load(&clone.load()).await?.seconds);
        site.rest(&[&clone.cronos_table()]).await?;
    }
    assert_cloned(site, &clone.cronos_table()).await?;
    let pairs: Vec<(f64, f64)> =
        seconds.iter().copied().skip(LOADS as usize - 1).zip(seconds.iter().copied().skip(1)).collect();
    results.note_ratio(format!("{}: the 30th to 32nd loads, to the 2nd to 4th", site.engine), &pairs);
    Ok(())
}

pub async fn growth(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let (engine, clone) =
        (site.engine, ByHand { engine: site.engine, workload: &DIMENSION, strategy: Strategy::Clone });
    let (load, table) = (clone.load(), clone.cronos_table());
    let text = format!("MERGE INCREMENTAL {table}(Sid) KEY (Id) {}", DIMENSION.query());
    let incremental = compile("count_target = false", &text)?;
    let mut sizes = Vec::new();
    for rows in [options.rows, options.rows * 10] {
        site.execute(&format!("DROP TABLE IF EXISTS {table}")).await?;
        let (mut clones, mut additions) = (Vec::new(), Vec::new());
        for small_churns in 0..=options.slow_rounds {
            DIMENSION.fill(site, State { rows, small_churns, ..State::default() }).await?;
            let timed = site.time_load(&load).await?;
            if options.steps {
                eprintln!("{engine}, {rows} rows, load {}: {:.3} s", small_churns + 1, timed.seconds);
                timed.show_steps();
            }
            clones.push(timed.seconds);
            site.rest(&[&table]).await?;
        }
        assert_cloned(site, &table).await?;
        if engine != Engine::DuckDb && rows > options.rows {
            let memory = programs::time(&mut programs::pipeline(&site.url, &load)?)?.memory();
            results.note(format!("{engine}: the program's memory with ten times the rows"), memory);
        }
        for round in 0..options.rounds {
            DIMENSION
                .fill(site, State { rows: NEW_ROWS, offset: 2 * rows + round * NEW_ROWS, ..State::default() })
                .await?;
            let started = Instant::now();
            ensure!(run(site.warehouse().await?, &incremental, ("bench", 1), &[]).await?.inserted == NEW_ROWS);
            additions.push(started.elapsed().as_secs_f64());
        }
        let churns = clones.split_off(1);
        sizes.push([clones, churns, additions]);
    }
    for (at, work) in ["a first load", "2% churn", "10,000 new rows under `INCREMENTAL`"].into_iter().enumerate() {
        let pairs: Vec<(f64, f64)> = sizes[1][at].iter().copied().zip(sizes[0][at].iter().copied()).collect();
        results.note_ratio(format!("{engine}: {work}, with ten times the rows"), &pairs);
    }
    Ok(())
}
