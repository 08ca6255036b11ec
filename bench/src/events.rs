//! How the time of a small load of events grows with its table, on PostgreSQL.

use std::time::Instant;

use anyhow::{Result, ensure};
use crono::__private::run;

use crate::by_hand::compile;
use crate::results::Results;
use crate::site::Site;
use crate::{Options, programs};

const LOADS: [(&str, &str); 2] = [
    ("feed_upsert", include_str!("../loads/feed_upsert.sql")),
    ("feed_history", include_str!("../loads/feed_history.sql")),
];

/// Makes a feed of a hundredth of the smaller table's rows, whose keys are spread evenly over the whole table.
/// A tenth of its events are deletions, and half are dated before the versions that the table has.
async fn fill_feed(site: &mut Site, events: u64, rows: u64, round: u64) -> Result<()> {
    site.execute(&format!(
        "TRUNCATE src.Feed;
         INSERT INTO src.Feed
         SELECT n * {} + {round}, 1, date '2025-01-01' + CASE WHEN n % 2 = 0 THEN 1 ELSE -1 END, (n % 10 = 0)::int, -1
         FROM generate_series(0, {events} - 1) AS n;
         ANALYZE src.Feed",
        rows / events
    ))
    .await
}

pub async fn growth(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let (events, mut sizes) = (options.rows / 100, Vec::new());
    site.execute(
        "CREATE SCHEMA src;
         CREATE TABLE src.Feed (Id int NOT NULL, Seq int NOT NULL, Happened date NOT NULL, Operation int NOT NULL, Balance int)",
    )
    .await?;
    for (name, text) in LOADS {
        let load = compile("count_target = false", text)?;
        let target = load.outputs[0].target().table.name.to_string();
        for rows in [options.rows, options.rows * 10] {
            site.execute(&format!(
                "DROP TABLE IF EXISTS {target}; TRUNCATE src.Feed;
                 INSERT INTO src.Feed SELECT n, 0, '2025-01-01', 0, n FROM generate_series(0, {rows} - 1) AS n; ANALYZE src.Feed"
            ))
            .await?;
            results.note(
                format!("{name}: a first load of {rows} events"),
                format!("{:.1} s", site.time_load(name).await?.seconds),
            );
            site.execute("VACUUM ANALYZE").await?;
            let mut seconds = Vec::new();
            for round in 1..=options.rounds {
                fill_feed(site, events, rows, round).await?;
                let started = Instant::now();
                let report = run(site.warehouse().await?, &load, ("bench", 1), &[]).await?;
                seconds.push(started.elapsed().as_secs_f64());
                ensure!(
                    (report.inserted + report.updated, report.deleted) == (events - events / 10, events / 10),
                    "{report}"
                );
            }
            sizes.push(seconds);
            if options.steps {
                fill_feed(site, events, rows, options.rounds + 1).await?;
                site.time_load(name).await?.show_steps();
            }
        }
        fill_feed(site, events, options.rows * 10, 0).await?;
        results.note(
            format!("{name}: the program's memory"),
            programs::time(&mut programs::pipeline(&site.url, name)?)?.memory(),
        );
        let pairs: Vec<(f64, f64)> = sizes[1].iter().copied().zip(sizes[0].iter().copied()).collect();
        results.note_ratio(format!("{name}: {events} events, with ten times the rows"), &pairs);
        sizes.clear();
        site.execute(&format!("DROP TABLE {target}")).await?;
    }
    Ok(())
}
