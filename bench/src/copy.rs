//! A table from one PostgreSQL database to another, against `psql`'s `COPY TO | COPY FROM`.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use crono_core::model::TableName;

use crate::results::Results;
use crate::site::Site;
use crate::workload::{fill, later, numbers, scrambled};
use crate::{Options, programs};

const COLUMNS: &str = "Id, Meter, Taken, Amount, Unit, Remark";

pub async fn run(site: &mut Site, server: &str, options: &Options, results: &mut Results) -> Result<()> {
    let mut far = Site::create(server).await?;
    let outcome = compete(site, &mut far, options, results).await;
    far.remove().await.and(outcome)
}

async fn compete(site: &mut Site, far: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    let rows = format!(
        "SELECT n, h % 50000, {}, h % 10000019 * 0.0001, concat('unit ', h % 7), CASE WHEN h % 4 = 0 THEN concat('estimated by rule ', h % 997) END
         FROM (SELECT n, {} AS h FROM ({}) AS numbers OFFSET 0) AS seeded",
        later(far.engine, "n"),
        scrambled("n"),
        numbers(far.engine, options.rows * 10),
    );
    fill(far, &TableName::new("far", "Reading"), &rows, false).await?;
    let expected = far.fingerprint("far.Reading", COLUMNS).await?;
    let (mut copies, mut loads, mut memory) = (Vec::new(), Vec::new(), String::new());
    for _ in 0..options.slow_rounds {
        site.execute("DROP TABLE IF EXISTS dwh.Reading").await?;
        let ended =
            programs::time(programs::pipeline(&site.url, "readings")?.arg("--json").env("CRONO_SOURCE_FAR", &far.url))?;
        let report: serde_json::Value = serde_json::from_str(&ended.out)?;
        let copy = report
            .pointer("/loads/0/report/copied/0/duration_ms")
            .and_then(|it| it.as_f64())
            .context("nothing was copied")?;
        ensure!(site.fingerprint("dwh.Reading", COLUMNS).await? == expected, "the copy differs from its source");

        site.execute("TRUNCATE dwh.Reading").await?;
        let piped = piped(&far.url, &site.url)?;
        ensure!(site.row("SELECT count(*) FROM dwh.Reading").await?[0] == expected[0], "psql lost rows");
        copies.push((piped, copy / 1000.0));
        loads.push((piped, ended.seconds));
        memory = ended.memory();
    }
    results.note_ratio("Copying between databases: `psql`'s time to that of the copy".to_owned(), &copies);
    results.note_ratio("The same, to that of the whole program with its load".to_owned(), &loads);
    results.note("The program's memory in that".to_owned(), memory);
    Ok(())
}

fn piped(from: &str, to: &str) -> Result<f64> {
    let psql = |url: &str, sql: &str| {
        let mut command = Command::new("psql");
        command.args(["--no-psqlrc", "--quiet", "--command", sql, url]);
        command
    };
    let started = Instant::now();
    let mut reader =
        psql(from, "COPY far.Reading TO STDOUT").stdout(Stdio::piped()).spawn().context("cannot start psql")?;
    programs::time(psql(to, "COPY dwh.Reading FROM STDIN").stdin(reader.stdout.take().context("psql has no output")?))?;
    ensure!(reader.wait()?.success(), "psql failed");
    Ok(started.elapsed().as_secs_f64())
}
