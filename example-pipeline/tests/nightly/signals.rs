//! Ctrl-C, SIGTERM and `--timeout`, during a load that cannot end by itself.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use crono::Warehouse;
use crono_core::model::Engine;

use crate::nightly;
use crate::programs::{Site, assert_contains, ended, exits};

/// Keeps `dim_customer` from reading its source, until the connection is dropped or the view replaced.
fn block(site: &Site) -> Option<Warehouse> {
    let lock = match site.engine {
        Engine::DuckDb => {
            site.execute(&["ALTER TABLE staging.Customer RENAME TO Stored; CREATE VIEW staging.Customer AS
                SELECT * FROM staging.Stored WHERE (SELECT bit_xor(hash(range)) FROM range(1000000000000)) <> 1"]);
            return None;
        }
        Engine::Trino => unreachable!("nothing blocks a reader on Trino"),
        Engine::Postgres => "BEGIN; LOCK TABLE staging.Customer",
        Engine::SqlServer => "BEGIN TRANSACTION; ALTER TABLE staging.Customer ADD Pending int",
    };
    let mut rival = site.connect();
    site.runtime.block_on(rival.execute(lock)).unwrap();
    Some(rival)
}

pub fn roll_back(site: &Site) {
    site.stage_the_example();
    let rival = block(site);
    // An engine that cannot cancel a wait ends it after this.
    let run = "run --jobs 1 --lock-timeout 10";
    for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
        let mut child = nightly(site, run).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut first_line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
        assert_contains(&first_line, &["ok      dim_territory"]);
        // The outcome is the same at any step, and this makes the blocked one likely.
        std::thread::sleep(Duration::from_millis(500));
        assert!(Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap().success());
        let printed = ended(code, child.wait_with_output().unwrap());
        assert_contains(&printed.out, &["skipped price_list: the run was stopped", "1 ok, "]);
        let tables = "SELECT count(*) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'dwh'";
        assert_eq!(site.rows(tables), ["1"]);
    }
    assert_contains(
        &exits(6, &mut nightly(site, "run dim_customer --timeout 1 --lock-timeout 5")).err,
        &["`--timeout`"],
    );

    match rival {
        Some(mut rival) => site.runtime.block_on(rival.execute("ROLLBACK")).unwrap(),
        None => site.execute(&["DROP VIEW staging.Customer; ALTER TABLE staging.Stored RENAME TO Customer"]),
    }
    assert_contains(&exits(0, &mut nightly(site, "run --resume")).out, &["dim_customer: 1 inserted"]);
}
