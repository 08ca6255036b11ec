//! An edit compiles only the loads that it can affect, and gives what a fresh compilation would.
//!
//! `CRONO_TEST_EDITS` is a number of seeds, or a range such as `500..1000`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crono_core::editor::{Document, Workspace};
use crono_core::pipeline::{Drafts, build_script_output, compile};

use crate::dice::{Dice, chosen_seeds};
use crate::{CONFIG, Crate, DIMENSION, FACT, SNAPSHOT, assert_mentions, merge, printed};

const EDITS_OF_A_SEED: usize = 25;

/// Returns the name and the text of each file that the script has left in a folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    paths.map(|path| (path.file_name().unwrap().into(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn an_edit_compiles_just_the_loads_that_it_can_affect() {
    let other = merge(&[
        ("other", "MERGE dwh.Other SELECT #SaleID FROM src.Sale"),
        ("last", "MERGE dwh.Last SELECT #SaleID FROM dwh.Fact"),
    ]);
    let package = Crate::new(&[("loads/dim.sql", DIMENSION), ("loads/fact.sql", FACT), ("src/lib.rs", &other)]);
    let mut workspace = Workspace::new(package.root().to_owned());
    let cached_loads = || {
        let folder = fs::read_dir(package.path("out/crono-cache")).unwrap().next().unwrap().unwrap().path();
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let loads = paths.filter(|path| fs::read_to_string(path).unwrap().starts_with("{\"outcome\""));
        Vec::from_iter(loads.map(|path| (path.metadata().unwrap().modified().unwrap(), path)))
    };
    let mut earlier = Vec::new();
    for (file, text, compiled) in [
        ("loads/dim.sql", DIMENSION.to_owned(), 4),
        ("loads/dim.sql", DIMENSION.to_owned(), 0),
        ("loads/dim.sql", format!("-- A comment.\n{DIMENSION}"), 1),
        ("src/lib.rs", format!("// Every load moves down.\n{other}"), 0),
        ("loads/dim.sql", DIMENSION.replace("Name", "Name, 1 Extra"), 3),
        ("loads/new.sql", "MERGE dwh.New SELECT #SaleID FROM src.Sale".to_owned(), 1),
        ("src/lib.rs", other.replace("#SaleID FROM src", "#Mistake FROM src"), 1),
        ("schema.sql", SNAPSHOT.replace("(50)", "(60)"), 5),
    ] {
        package.write(file, &text);
        workspace.check(&Drafts::new());
        package.build("error");
        let by_script = cached_loads().into_iter().filter(|entry| !earlier.contains(entry)).count();
        assert_eq!([workspace.compiled, by_script], [compiled; 2], "{text}");
        earlier = cached_loads();
    }
}

#[test]
fn a_damaged_cache_is_made_again() {
    let package = Crate::new(&[("loads/dim.sql", DIMENSION), ("loads/fact.sql", FACT)]);
    package.build("error");
    let expected = files(&package.path("out"));
    let folder = fs::read_dir(package.path("out/crono-cache")).unwrap().next().unwrap().unwrap().path();
    files(&folder).iter().for_each(|(name, text)| fs::write(folder.join(name), &text[..text.len() / 2]).unwrap());
    assert_eq!((package.build("error"), files(&package.path("out"))), (Vec::new(), expected));
}

/// Load `n` mostly writes table `n` and reads an earlier one, so that many of the pipelines compile.
fn random_load(dice: &mut Dice, number: usize) -> String {
    let mut table =
        |number: usize| format!("{}{number}", dice.pick(&["dwh.T", "dwh.T", "dwh.T", "dwh.T", "dwh.t", "T"]));
    let (own, earlier, next) = (table(number), table(number.saturating_sub(1)), table(number + 1));
    let source = if number == 0 || dice.percent(30) { "src.Customer" } else { &earlier };
    let name = dice.pick(&[
        "Name",
        "Name",
        "Name NOT NULL",
        "Name nvarchar(70)",
        "Name NAME",
        "upper(Name) Name",
        "Name, 1 More",
    ]);
    let query = format!("SELECT #CustomerID, {name} FROM {source}");
    match dice.below(26) {
        0 => format!("MERGE {own} SELECT #CustomerID, Nmae FROM {source}"),
        1 => format!("MERGE {own} SELECT #CustomerID FROM"),
        2 => format!("MERGE {own} SELECT #CustomerID, Name FROM {next}"),
        3 => format!("MERGE UPDATE {earlier} SELECT #CustomerID, 2 Other FROM src.Customer"),
        4 => format!("MERGE other.T{number} {query}"),
        5 => format!("MERGE {own} RENAMED FROM dwh.T9 {query}"),
        6 => format!("MERGE dwh.T9 {query}"),
        7 => format!("CREATE VIEW dwh.T{number} AS SELECT CustomerID, Name FROM {source}"),
        8 => format!("MERGE SOFT DELETE {earlier} SELECT #CustomerID FROM src.Customer"),
        9 => format!("MERGE CLONE {own} CHANGES ONLY {query}"),
        10 => format!("DECLARE @least int MERGE {own} {query} WHERE CustomerID > @least"),
        11 => format!("MERGE {own} SELECT #CustomerID, upper(Name) Name FROM {source} WHERE len(Name) > 1"),
        12 => format!("DELETE FROM {earlier} WHERE CustomerID < 0"),
        _ => format!("MERGE {} {own} {query}", dice.pick(&["CLONE", "UPSERT", "SOFT DELETE", "CLONE"])),
    }
}

/// The first three loads are in macros, and the others in files.
fn write_loads(package: &Crate, loads: &[String]) {
    let names = ["zero", "one", "two"];
    package.write("src/lib.rs", merge(&Vec::from_iter(names.into_iter().zip(loads.iter().map(String::as_str)))));
    loads
        .iter()
        .enumerate()
        .skip(names.len())
        .for_each(|(at, text)| package.write(&format!("loads/load{at}.sql"), text));
}

#[test]
fn cached_results_equal_fresh_ones_under_random_edits() {
    let (mut whole, mut reused) = (0, 0);
    for seed in chosen_seeds("CRONO_TEST_EDITS").unwrap_or(0..4) {
        let (mut dice, package) = (Dice::new(seed), Crate::new(&[("crono.toml", "loads = 'loads'")]));
        let sound = |number| format!("MERGE CLONE dwh.T{number} SELECT #CustomerID, Name FROM src.Customer");
        let (mut loads, mut workspace) = (Vec::from_iter((0..6).map(sound)), Workspace::new(package.root().to_owned()));
        let mut last = 0;
        for _ in 0..EDITS_OF_A_SEED {
            let number = dice.below(loads.len());
            match dice.below(20) {
                0 => package.write("schema.sql", SNAPSHOT.replace("50", dice.pick(&["40", "50", "60"]))),
                1 => package
                    .write("crono.toml", format!("{CONFIG}\n[audit]\ninserted = '{}'", dice.pick(&["Made", "Born"]))),
                2..=6 => loads[last] = sound(last),
                _ => (loads[number], last) = (random_load(&mut dice, number), number),
            }
            write_loads(&package, &loads);
            let (fresh, shown) = (tempfile::tempdir().unwrap(), format!("seed {seed}: {loads:#?}"));
            let build = |out: &Path| {
                build_script_output(package.root(), "a", out).join("\n").replace(out.to_str().unwrap(), "")
            };
            assert_eq!(build(&package.path("out")), build(fresh.path()), "{shown}");
            let (cached, expected) = (files(&package.path("out")), files(fresh.path()));
            for (name, text) in expected.iter().filter(|(name, _)| !name.ends_with("crono-snapshot.txt")) {
                assert_eq!(cached.get(name), Some(text), "{} of {shown}", name.display());
            }

            let compilation = compile(package.root());
            let [mut own, mut other] =
                [workspace.check(&Drafts::new()), compilation.messages().cloned().collect()].map(|it| printed(&it));
            own.sort();
            other.sort();
            assert_eq!(own, other, "{shown}");
            whole += usize::from(compilation.pipeline().is_ok());
            reused += loads.len() - workspace.compiled;
        }
    }
    println!("{whole} of the edits gave a whole pipeline, and {reused} results were used again");
    assert!(whole > 0 && reused > 0);
}

#[test]
fn the_readers_of_an_edited_table_are_checked_without_the_whole_crate() {
    let package = Crate::new(&[("loads/dim.sql", DIMENSION), ("loads/fact.sql", FACT)]);
    let (mut workspace, dimension) = (Workspace::new(package.root().to_owned()), package.path("loads/dim.sql"));
    workspace.check(&Drafts::new());
    workspace.check_alone(Document { path: &dimension, text: &format!("-- A comment.\n{DIMENSION}") }).unwrap();
    assert!(workspace.affected.is_empty());

    workspace.check_alone(Document { path: &dimension, text: &DIMENSION.replace("Name", "Name Title") }).unwrap();
    let reader = workspace.affected.pop_first().unwrap();
    assert_eq!(reader, package.path("loads/fact.sql"));
    let messages = workspace.check_alone(Document { path: &reader, text: FACT }).unwrap();
    assert_mentions(&printed(&messages).concat(), &["`Name`"]);
}

#[test]
fn a_variable_that_only_a_load_uses_counts_as_a_change() {
    let package = Crate::new(&[("loads/a.sql", "MERGE [$(Place)].T SELECT #SaleID FROM src.Sale")]);
    for place in ["test", "live"] {
        package.write("schema.sql", format!(":setvar Place {place}\n{SNAPSHOT}"));
        package.build("error");
        assert_mentions(
            &fs::read_to_string(package.path("out/crono-pipeline.json")).unwrap(),
            &[&format!("[{place}].[T]")],
        );
    }
}

#[test]
fn a_bare_name_can_become_ambiguous_in_a_load_that_is_not_edited() {
    let text = "MERGE dwh.A SELECT #SaleID FROM src.Sale WHERE SaleID IN (SELECT SaleID FROM Sale)";
    let package = Crate::new(&[("loads/a.sql", text), ("loads/b.sql", DIMENSION)]);
    assert_eq!(package.build("error"), [""; 0]);
    package.write("loads/b.sql", DIMENSION.replace("dwh.Dim", "dwh.Sale"));
    assert_mentions(&package.build("error").concat(), &["`Sale` is ambiguous"]);
}
