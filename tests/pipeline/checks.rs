//! Mistakes between loads, who reports them, and what the macros make of the build script's tables.

use crono_core::analysis::compile_in_pipeline;
use crono_core::compile::Definition;
use crono_core::model::CompiledLoad;
use crono_core::pipeline::read_handover;
use crono_core::project::Project;
use crono_core::rust::parse_functions;

use crate::{Crate, DIMENSION, FACT, assert_mentions, functions, merge};

/// What `crono_merge!` makes of these loads after the build script has run: each one, or its errors.
fn in_macro(package: &Crate, loads: &[(&str, &str)]) -> Vec<Result<CompiledLoad, String>> {
    assert_eq!(package.build("error"), [""; 0]);
    let project = Project::open(&package.path("crono.toml"), true).project.unwrap();
    let handover = read_handover(&package.path("out"), &mut Vec::new()).unwrap();
    let compiled =
        compile_in_pipeline(&parse_functions(functions(loads).parse().unwrap()).unwrap(), &project, &handover);
    let result = |load: Option<_>, errors: Vec<_>| load.ok_or_else(|| errors.iter().map(ToString::to_string).collect());
    compiled.into_iter().map(|one| result(one.load, one.messages.errors)).collect()
}

#[test]
fn a_function_is_the_load_of_the_pipeline() {
    let update = "MERGE UPDATE Dim SELECT #CustomerID, sum(Amount) Total FROM Fact JOIN Dim USING Sid";
    let loads = [("update", update), ("fact", FACT), ("dim", DIMENSION)];
    let package = Crate::new(&[("src/lib.rs", &merge(&loads))]);
    let mut as_functions: Vec<_> = in_macro(&package, &loads).into_iter().rev().map(Result::unwrap).collect();
    // Only the pipeline knows which columns the later loads of a table fill.
    as_functions[0].outputs[0].target_mut().filled.push(crono_core::model::Name::new("Total"));
    assert_eq!(as_functions, package.loads());
}

#[test]
fn queries_and_outside_loads_read_any_target() {
    let package = Crate::new(&[("src/lib.rs", &merge(&[("dim", DIMENSION)])), ("loads/fact.sql", FACT)]);
    let outside =
        [("dim", "MERGE test.A SELECT #SaleID, Name FROM dwh.Fact"), ("b", "MERGE test.B SELECT #Name FROM A")];
    let targets =
        in_macro(&package, &outside).into_iter().map(|load| load.unwrap().target().unwrap().table.name.to_string());
    assert_eq!(targets.collect::<Vec<_>>(), ["test.A", "test.B"]);

    let project = Project::open(&package.path("crono.toml"), true).project.unwrap();
    let handover = read_handover(&package.path("out"), &mut Vec::new()).unwrap();
    let definition = Definition { name: "query", text: "SELECT Sid, Amount FROM Fact", parameters: &[] };
    let columns = handover.after_all().compiler(&project).compile_query(definition).query.unwrap().columns;
    assert_eq!(columns.iter().map(|column| column.ty.to_string()).collect::<Vec<_>>(), ["bigint", "money"]);
}

#[test]
fn only_a_load_of_the_pipeline_may_say_after() {
    let fact = format!("AFTER dim {FACT}");
    let package = Crate::new(&[("src/lib.rs", &merge(&[("fact", &fact), ("dim", DIMENSION)]))]);
    let column = "MERGE test.B SELECT #SaleID, Amount After FROM src.Sale";
    let [inside, outside, other] =
        in_macro(&package, &[("fact", &fact), ("outside", &fact), ("other", column)]).try_into().unwrap();
    assert_eq!((inside.unwrap().name.as_str(), other.unwrap().name.as_str()), ("fact", "other"));
    assert_mentions(&outside.unwrap_err(), &["this load is in none", "call the functions in order"]);
}

#[test]
fn a_renamed_column_fails_at_the_load_that_uses_it() {
    let renamed = DIMENSION.replace("Name", "Name Named");
    let package = Crate::new(&[("src/lib.rs", &merge(&[("fact", FACT)])), ("loads/dim.sql", &renamed)]);
    package.assert_error(&["src/lib.rs:2:59: `dwh.Dim` has no column `Name`", " ^^^^\n", "did you mean `Named`?"]);
    assert_mentions(in_macro(&package, &[("fact", FACT)])[0].as_ref().unwrap_err(), &["has no column `Name`"]);

    let package =
        Crate::new(&[("src/lib.rs", &merge(&[("dim", &renamed)])), ("loads/fact.sql", &format!("\r\n{FACT}"))]);
    assert_mentions(&package.build("error")[0], &["fact.sql:2:41: `dwh.Dim` has no column `Name`"]);
}

#[test]
fn a_broken_load_draws_no_errors_from_its_readers() {
    for broken in [DIMENSION.replace("Name", "Nmae"), DIMENSION.replace("FROM", "FROM FROM")] {
        let loads = [("fact", FACT), ("dim", &broken)];
        let second = FACT.replace("dwh.Fact", "dwh.Second");
        let package = Crate::new(&[("src/lib.rs", &merge(&loads)), ("loads/second.sql", &second)]);
        package.assert_error(&["src/lib.rs:3:"]);
        let said: Vec<bool> =
            in_macro(&package, &loads).into_iter().map(|load| !load.unwrap_err().is_empty()).collect();
        assert_eq!(said, [false, true]);
    }
}

#[test]
fn the_script_shows_the_errors_that_no_macro_will() {
    let broken = merge(&[("dim", &DIMENSION.replace("Name", "Nmae"))]);
    let package = Crate::new(&[("src/main.rs", &broken), ("src/lib.rs", "")]);
    assert_eq!(package.build("error"), [""; 0]);
    // The library would compile, with a function that cannot run.
    package.write("src/lib.rs", merge(&[("fact", FACT)]));
    assert_mentions(&package.build("error").concat(), &["main.rs:2:", "Nmae"]);

    let package = Crate::new(&[("src/lib.rs", &broken), ("loads/b.sql", "MERGE dwh.B SELECT #SaleID FROM dwh.Dimm")]);
    assert_mentions(&package.build("error").concat(), &["lib.rs:2:", "Nmae", "b.sql:1:", "did you mean `dwh.Dim`?"]);
}

#[test]
fn conflicting_definitions_name_both_loads() {
    for (rival, conflict) in [
        ("MERGE dwh.Dim(Sid) SELECT CustomerID, #Name FROM src.Customer", "`dim` gives `dwh.Dim` the key (CustomerID)"),
        (&DIMENSION.replace("Sid", "Other"), "`dim` gives `dwh.Dim` the surrogate `Sid`"),
        (&DIMENSION.replace("MERGE", "MERGE HISTORY"), "also loaded by `dim`"),
        (&DIMENSION.replace("Name", "getdate() Name"), "`dim` also loads that table"),
    ] {
        let package = Crate::new(&[("src/lib.rs", &merge(&[("dim", DIMENSION)])), ("loads/rival.sql", rival)]);
        package.assert_error(&["loads/rival.sql:1:", conflict]);
    }
}
