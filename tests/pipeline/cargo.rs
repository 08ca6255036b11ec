//! What Cargo is told to watch, and what is written for the macros.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use crono_core::compile::Definition;
use crono_core::model::{CompiledLoad, Name, Parameter, SqlType};
use crono_core::pipeline::{finished_paths, read_handover};

use crate::{Crate, DIMENSION, SNAPSHOT, assert_mentions, merge};

fn watched(package: &Crate) -> String {
    let relative = |path: &String| Path::new(path).strip_prefix(package.root()).unwrap().display().to_string();
    package.build("rerun-if-changed").iter().map(relative).collect::<Vec<_>>().join(" ").replace('\\', "/")
}

#[test]
fn only_what_exists_is_watched_and_never_the_root() {
    let package = Crate::new(&[
        ("crono.toml", "snapshot = \"db\"\nloads = \"loads\""),
        ("db/a.sql", SNAPSHOT),
        ("src/lib.rs", "mod missing; #[path = \"../absent.rs\"] mod absent; #[path = \"../x/a.rs\"] mod a;"),
        ("x/a.rs", ""),
    ]);
    assert_eq!(watched(&package), "crono.toml db db/a.sql loads src src/../x/a.rs src/lib.rs");

    let package = Crate::new(&[("crono.toml", "snapshot = \".\"")]);
    assert_eq!(watched(&package), "crono.toml schema.sql src");
}

#[test]
fn a_file_is_written_only_when_it_changes() {
    let package = Crate::new(&[("loads/dim.sql", DIMENSION)]);
    let files = ["out/crono-tables.json", "out/crono-loads.rs"].map(|name| package.path(name));
    let rewritten = || {
        for file in &files {
            File::options().write(true).open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        package.build("error");
        files.each_ref().map(|file| fs::metadata(file).unwrap().modified().unwrap() != SystemTime::UNIX_EPOCH)
    };
    assert_eq!(package.build("rustc-env"), [format!("CRONO_PIPELINE_a_crate={}", package.path("out").display())]);
    assert_eq!(rewritten(), [false, false]);
    package.write("loads/dim.sql", format!("-- Customers.\n{DIMENSION}"));
    assert_eq!(rewritten(), [false, true]);
    fs::remove_file(package.path("loads/dim.sql")).unwrap();
    assert_eq!(rewritten(), [true, true]);
}

#[test]
fn mistakes_in_the_set_up_say_what_to_do() {
    Crate::new(&[("crono.toml", "loads = \"lods\"")]).assert_error(&["cannot list the loads", "lods", "set `loads`"]);
    Crate::new(&[("crono.toml", "loads = \".\"")]).assert_error(&["holds the whole crate"]);
    Crate::new(&[("crono.toml", "load = \"loads\"")]).assert_error(&["crono.toml:1", "did you mean `loads`?"]);

    let package = Crate::new(&[("crono.toml", ""), ("loads/dim.sql", DIMENSION)]);
    assert_eq!(package.build("error"), [""; 0]);
    assert_mentions(
        &fs::read_to_string(package.path("out/crono-loads.rs")).unwrap(),
        &["compile_error!", "add `loads = "],
    );
    fs::remove_file(package.path("crono.toml")).unwrap();
    assert_mentions(&package.build("error").concat(), &["needs a crono.toml"]);
}

#[test]
fn a_snapshot_among_the_loads_is_no_load() {
    let config = "snapshot = \"loads/schema.sql\"\nloads = \"loads\"";
    let package = Crate::new(&[("crono.toml", config), ("loads/schema.sql", SNAPSHOT), ("loads/dim.sql", DIMENSION)]);
    assert_eq!(package.order(), "dim");
}

/// What a macro would embed for a load without compiling it.
fn finished(package: &Crate, name: &str, text: &str, parameters: &[Parameter]) -> Option<CompiledLoad> {
    let handover = read_handover(&package.path("out"), &mut Vec::new()).unwrap();
    let [json, documentation] = finished_paths(&handover, &package.path("out"), Definition { name, text, parameters })?;
    let load: CompiledLoad = serde_json::from_str(&fs::read_to_string(json).unwrap()).unwrap();
    assert_mentions(
        &fs::read_to_string(documentation).unwrap(),
        &["# Target", load.target().unwrap().table.name.table.as_str()],
    );
    Some(load)
}

#[test]
fn a_macro_takes_a_load_that_has_nothing_to_report_from_the_script() {
    let broken = "MERGE dwh.Broken SELECT #Nothing FROM src.Sale";
    let warned = "MERGE dwh.Warned SELECT #SaleID, Amount * 2 Amount FROM src.Sale WHERE Amount > 1";
    let package = Crate::new(&[("src/lib.rs", &merge(&[("warned", warned), ("dim", DIMENSION)]))]);
    for snapshot in [SNAPSHOT.to_owned(), SNAPSHOT.replace("(50)", "(60)")] {
        package.write("schema.sql", snapshot);
        package.build("error");
        let expected = package.loads().into_iter().find(|load| load.name == "dim").unwrap();
        assert_eq!(finished(&package, "dim", DIMENSION, &[]), Some(expected));
    }
    assert_eq!(finished(&package, "warned", warned, &[]), None);
    assert_eq!(finished(&package, "dim", &DIMENSION.replace(", Name", ""), &[]), None);

    package.write("src/lib.rs", merge(&[("broken", broken)]));
    package.build("error");
    assert_eq!(
        [("broken", broken), ("dim", DIMENSION)].map(|(name, text)| finished(&package, name, text, &[])),
        [None, None]
    );
}

#[test]
fn a_load_whose_parameter_may_be_null_is_another_load() {
    let text = "MERGE dwh.T SELECT #SaleID, @day Day FROM src.Sale";
    let package = Crate::new(&[("src/lib.rs", &merge(&[("dated", text)]).replace("()", "(day: i32)"))]);
    package.build("error");
    let is_finished = |nullable| {
        finished(&package, "dated", text, &[Parameter { name: Name::new("day"), ty: SqlType::Int, nullable }]).is_some()
    };
    assert_eq!([false, true].map(is_finished), [true, false]);
}
