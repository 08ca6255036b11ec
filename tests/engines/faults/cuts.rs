//! A connection that is cut in the middle of a request or of an answer.

use crono::{Error, Warehouse};
use crono_core::model::Engine;

use super::fixture::History;
use super::proxy::Proxy;
use super::setting;
use super::watched::{Verdict, Watched};
use crate::harness::Database;

cases![a_cut_anywhere_in_a_load_leaves_all_or_nothing, a_cut_in_the_commit_is_an_unknown_outcome];

/// For each cut among the bytes from the step `start` on: whether the outcome was unknown, and
/// whether the load took effect.
async fn cut_from(db: &mut Database, start: &str) -> Option<Vec<(bool, bool)>> {
    let proxy = match db.engine {
        Engine::DuckDb | Engine::Trino => None,
        Engine::Postgres => Proxy::before(&db.url, 5432).await,
        Engine::SqlServer => Proxy::before(&db.url, 1433).await,
    };
    db.skipped = proxy.is_none().then_some("the proxy needs a server that keeps one connection open");
    let (proxy, mut history) = (proxy?, History::start(db).await);
    let mut watched = Watched::new(Warehouse::connect(&proxy.url).await.unwrap());
    let mut run = async |cut: Option<usize>| {
        let mut passed_before = None;
        let arm = async |step: &str| {
            if step == start && passed_before.is_none() {
                passed_before = Some(proxy.passed());
                proxy.cut_after(cut);
            }
            Verdict::Proceed
        };
        let outcome = watched.run(&history.load, arm).await.unwrap();
        proxy.cut_after(None);
        assert!(matches!(outcome, Ok(_) | Err(Error::Connection { .. } | Error::CommitUnknown { .. })), "{outcome:?}");
        let bytes = proxy.passed() - passed_before.unwrap();
        (bytes, matches!(outcome, Err(Error::CommitUnknown { .. })), history.check(db, &outcome).await)
    };
    let (bytes, ..) = run(None).await;
    let cuts = setting("CRONO_TEST_CUTS").map_or(8, |cuts| usize::try_from(cuts).unwrap()).clamp(2, bytes);
    let mut results = Vec::new();
    for cut in 0..cuts {
        let (_, is_unknown, took_effect) = run(Some(cut * (bytes - 1) / (cuts - 1))).await;
        results.push((is_unknown, took_effect));
    }
    assert!(run(None).await.2);
    let count = |result| results.iter().filter(|other| **other == result).count();
    let [failed, undone, done] = [(false, false), (true, false), (true, true)].map(count);
    if setting("CRONO_TEST_CUTS").is_some() {
        println!(
            "{cuts} cuts in {bytes} bytes: {failed} failed; of the unknown, {done} took effect and {undone} did not"
        );
    }
    Some(results)
}

async fn a_cut_anywhere_in_a_load_leaves_all_or_nothing(db: &mut Database) {
    let Some(results) = cut_from(db, "lock").await else { return };
    assert!(results.iter().filter(|result| **result == (false, false)).count() >= results.len() / 2, "{results:?}");
}

async fn a_cut_in_the_commit_is_an_unknown_outcome(db: &mut Database) {
    let Some(results) = cut_from(db, "commit").await else { return };
    assert!(results.contains(&(true, false)) && results.contains(&(true, true)), "{results:?}");
    assert!(!results.contains(&(false, false)), "{results:?}");
}
