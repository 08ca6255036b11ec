//! Writers and failures that come between the steps of a run.

use crono_core::model::Engine;

use super::twins::{Twins, sorted_rows};
use crate::faults::fixture::run;
use crate::faults::watched::{Verdict, Watched};
use crate::harness::Database;

cases![an_input_can_be_written_at_every_step, a_failure_at_any_step_loses_no_change];

const TOTALS: &str =
    "MERGE CLONE TARGET NO_AUDIT SELECT #q.A, sum(p.B) Total FROM ods.P p JOIN ods.Q q ON q.K = p.A GROUP BY q.A";

async fn catch_up(db: &mut Database, twins: &Twins, step: usize) {
    db.run(&twins.short).await;
    db.run(&twins.full).await;
    assert_eq!(sorted_rows(db, "dwh.Short").await, sorted_rows(db, "dwh.Whole").await, "at step {step}");
}

/// A load must wait for the reader, while another program does not.
async fn an_input_can_be_written_at_every_step(db: &mut Database) {
    let mut twins = Twins::start(db, TOTALS).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    for step in 1.. {
        twins.change(db, "UPDATE src.P SET B = B + 1 WHERE K = 1").await;
        db.execute(&format!("UPDATE src.Q SET A = {step} WHERE K = 1")).await;
        let (mut count, mut rivals) = (0, tokio::task::JoinSet::new());
        let start_rival = async |_: &str| {
            count += 1;
            if count == step {
                let (mut rival, load) = (db.warehouse.try_clone().await.unwrap(), twins.writers[1].clone());
                let is_load = step % 2 == 0 || db.engine == Engine::DuckDb;
                rivals.spawn(async move {
                    match is_load {
                        true => run(&mut rival, &load).await.map(drop),
                        false => rival.execute(&format!("UPDATE ods.Q SET A = {step} WHERE K = 1")).await,
                    }
                });
                tokio::time::sleep(std::time::Duration::from_millis(60)).await;
            }
            Verdict::Proceed
        };
        watched.run(&twins.short, start_rival).await.unwrap().unwrap();
        rivals.join_all().await.into_iter().for_each(Result::unwrap);
        // The logs then show no change, so nothing would mend what the run has made of the rival's row.
        twins.change(db, "UPDATE src.Q SET A = 1 WHERE K = 1").await;
        catch_up(db, &twins, step).await;
        if count < step {
            return assert!(step > 10);
        }
    }
}

async fn a_failure_at_any_step_loses_no_change(db: &mut Database) {
    let mut twins = Twins::start(db, TOTALS).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    for step in 1.. {
        db.execute(&format!("UPDATE src.P SET B = {step} WHERE K = 1")).await;
        let mut longest = 0;
        for load in [twins.writers[0].clone(), twins.short.clone()] {
            let mut count = 0;
            let fail = async |_: &str| {
                count += 1;
                if count == step { Verdict::Refuse } else { Verdict::Proceed }
            };
            watched.run(&load, fail).await;
            longest = longest.max(count);
            twins.write(db, 0).await;
        }
        catch_up(db, &twins, step).await;
        if longest < step {
            return assert!(step > 10);
        }
    }
}
