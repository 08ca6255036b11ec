//! Random events, shuffled, repeated and split into runs, compared with a model in plain Rust.
//!
//! `CRONO_TEST_SEQUENCES` chooses the seeds here too.

mod feed;
mod model;

use std::collections::BTreeMap;

use crono::Error;
use crono_core::model::{CompiledLoad, listed};

use super::dice::Dice;
use super::numbers;
use crate::harness::{Database, counts};
use feed::{Feed, Run, Verb};
use model::Known;

cases![any_split_and_order_of_events_gives_the_models_table];

async fn any_split_and_order_of_events_gives_the_models_table(db: &mut Database) {
    let has_merge = !db.is_babelfish().await;
    if std::env::var_os("CRONO_TSQL_DIR").is_none() {
        db.engines = vec![db.engine];
    }
    db.create_tables(feed::SOURCES).await;
    for number in numbers(db.engine, 32) {
        let mut dice = Dice::new(number);
        let feed = Feed::random(&mut dice);
        db.config = if dice.percent(30) && has_merge { "apply = 'merge'" } else { "" }.to_owned();
        let mut trial = Trial {
            loads: db.compile_all([&feed.load(), feed::INFERRED], &[]),
            db,
            feed,
            known: Known::default(),
            rows: BTreeMap::new(),
        };
        let runs = feed.runs(&mut dice);
        for (day, run) in (1..).zip(&runs) {
            trial.follow(day, run, &format!("feed {number}, day {day}: {}\n{runs:?}", feed.load())).await;
        }
        // The next table must start with no memory, although this leaves that behind.
        db.execute("DELETE FROM src.Feed; DROP TABLE IF EXISTS dwh.T").await;
    }
}

struct Trial<'a> {
    db: &'a mut Database,
    feed: Feed,
    loads: [CompiledLoad; 2],
    known: Known,
    /// Each surrogate that was ever given out has its key here, and its tracked values unless it is a placeholder's.
    rows: BTreeMap<String, (String, Option<String>)>,
}

impl Trial<'_> {
    async fn follow(&mut self, day: u32, run: &Run, context: &str) {
        let (db, [load, inferring]) = (&mut *self.db, &self.loads);
        db.day(day);
        if !self.feed.has_watermark {
            db.fill("src.Feed", "").await;
        }
        if !run.events.is_empty() {
            db.execute(&format!("INSERT INTO src.Feed VALUES {}", listed(run.events.iter().map(|it| it.values(day)))))
                .await;
        }
        match (db.try_run(load, &[]).await, self.known.with(self.feed, &run.events)) {
            (Ok(report), Some(known)) => {
                let accounted =
                    [report.inserted, report.updated].into_iter().chain(report.unchanged).chain(report.skipped);
                assert_eq!(Some(accounted.sum()), report.source_rows, "{report}\n{context}");
                self.known = known;
            }
            (Err(Error::DuplicateKey { .. }), None) => {
                db.execute(&format!("DELETE FROM src.Feed WHERE Arrival = {day}")).await;
                db.run(load).await;
            }
            (outcome, _) => panic!("{outcome:?}\n{context}"),
        }
        // The first run adds the column that marks placeholders, even if it has none to add.
        if day == 1 || !run.mentions.is_empty() {
            db.fill("src.Fact", &listed(run.mentions.iter().map(|key| format!("({key})")))).await;
            db.run(inferring).await;
            let missing = "SELECT K FROM src.Fact f WHERE NOT EXISTS (SELECT 1 FROM dwh.T t WHERE t.K = f.K)";
            assert_eq!(db.rows(missing).await, [""; 0], "{context}");
        }
        assert_eq!(db.rows(&self.feed.reading()).await, self.known.table(self.feed), "{context}");

        let whole = db.rows("SELECT * FROM dwh.T ORDER BY Sid").await;
        assert_eq!(counts(&db.run(load).await)[..3], [0; 3], "{context}");
        assert_eq!(db.rows("SELECT * FROM dwh.T ORDER BY Sid").await, whole, "{context}");
        self.check_surrogates(context).await;
    }

    async fn check_surrogates(&mut self, context: &str) {
        let (feed, mut present) = (self.feed, BTreeMap::new());
        for row in self.db.rows(&format!("SELECT Sid, K, InferredAt, {} FROM dwh.T", feed.lasting_columns())).await {
            let [surrogate, key, inferred, values] = row.splitn(4, '|').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            present.insert(surrogate.to_owned(), (key.to_owned(), (inferred == "NULL").then(|| values.to_owned())));
        }
        assert_eq!(present.get("-1").map(|(key, _)| key.as_str()), feed.has_member.then_some("-1"), "{context}");
        for (surrogate, (key, values)) in &self.rows {
            let holds = match present.get(surrogate) {
                Some((its_key, its_values)) => its_key == key && (values.is_none() || its_values == values),
                None => feed.verb == Verb::Upsert && values.is_some(),
            };
            assert!(holds, "the surrogate {surrogate} was that of {key}, {values:?}: {present:?}\n{context}");
        }
        for (key, _) in present.values().filter(|(_, values)| values.is_none()) {
            assert_eq!(present.values().filter(|(other, _)| other == key).count(), 1, "{present:?}\n{context}");
        }
        self.rows.extend(present);
    }
}
