//! The analysis of text in memory, with no files, and its messages as data.

use std::sync::Arc;

use crono_core::analysis::{MemoryCache, Visible, WrittenLoad, analyze_load, analyze_pipeline};
use crono_core::diagnostic::Severity::{Error, Warning};
use crono_core::diagnostic::{Message, Severity, SourceFile};
use crono_core::project::Project;
use crono_core::rust::parse_functions;

const SNAPSHOT: &str = "
    CREATE TABLE src.Customer (CustomerID int NOT NULL PRIMARY KEY, Name nvarchar(50) NOT NULL);
    CREATE TABLE src.Sale (SaleID int NOT NULL PRIMARY KEY, CustomerID int NOT NULL, Amount money NOT NULL);";

const DIMENSION: &str = "MERGE dwh.Dim(Sid)\nSELECT #CustomerID, Name FROM src.Customer";
const FACT: &str = "MERGE dwh.Fact\nSELECT #SaleID, d.Name FROM src.Sale JOIN dwh.Dim d USING CustomerID";

fn project() -> Project {
    Project::from_text("", SNAPSHOT).unwrap()
}

fn file(name: &str, text: &str) -> SourceFile {
    SourceFile { name: name.to_owned(), text: text.to_owned() }
}

fn sql(name: &str, text: &str) -> WrittenLoad {
    WrittenLoad::in_sql_file(file(name, text), &mut MemoryCache::default()).unwrap()
}

fn function(text: &str) -> WrittenLoad {
    let function = parse_functions(text.parse().unwrap()).unwrap().remove(0);
    WrittenLoad::in_macro(Arc::new(file("src/lib.rs", text)), function, 1, true, &mut MemoryCache::default())
}

#[track_caller]
fn only(messages: Vec<Message>) -> Message {
    let [message] = messages.try_into().unwrap();
    message
}

#[track_caller]
fn message_of(load: &WrittenLoad) -> Message {
    only(analyze_load(load, Visible::default(), &project()).messages)
}

/// A range is the line and the column of its start, and then those of its end.
#[track_caller]
fn assert_message(message: &Message, file: &str, range: [usize; 4], severity: Severity, help: &str) {
    let place = message.place.as_ref().unwrap();
    let found = [place.start.line, place.start.column, place.end.line, place.end.column];
    assert_eq!(
        (place.file.as_str(), found, message.severity, message.help.as_deref()),
        (file, range, severity, Some(help)),
        "{message}"
    );
}

#[test]
fn an_error_of_one_load_is_data() {
    let error = message_of(&sql("loads/dim.sql", "MERGE dwh.Dim\r\nSELECT #CustomerID, 'ñ' X, Nmae FROM src.Customer"));
    assert_message(&error, "loads/dim.sql", [2, 28, 2, 32], Error, "did you mean `Name`?");
    assert!(error.text.contains("`Nmae`") && !error.text.contains('\n'), "{error:?}");
    assert!(error.to_string().starts_with(&format!("loads/dim.sql:2:28: {}\n", error.text)), "{error}");
}

#[test]
fn a_warning_leaves_the_load_compiled() {
    let load = sql("a.sql", "MERGE dwh.A\nSELECT #SaleID, Amount * 2 Amount FROM src.Sale WHERE Amount > 1");
    let analysis = analyze_load(&load, Visible::default(), &project());
    assert!(analysis.load.is_some());
    let help = "write `Sale.Amount` for the column, or give the item another name to use it";
    assert_message(&only(analysis.messages), "a.sql", [2, 55, 2, 61], Warning, help);
}

#[test]
fn a_load_depends_only_on_what_it_is_shown() {
    let (project, fact) = (project(), sql("fact.sql", FACT));
    let dimension = analyze_load(&sql("dim.sql", DIMENSION), Visible::default(), &project);
    let after_dimension = || analyze_load(&fact, Visible::default().after(&dimension), &project).load.unwrap();
    let first = after_dimension();
    assert_eq!(message_of(&fact).text, "unknown table `dwh.Dim`");
    assert_eq!(after_dimension(), first);
}

#[test]
fn a_range_in_rust_counts_from_the_start_of_the_file() {
    let body = "MERGE dwh.Dim\nSELECT #CustomerID, Nmae FROM src.Customer";
    let tokens = message_of(&function(&format!("async fn dim() {{ {body} }}")));
    assert_message(&tokens, "src/lib.rs", [2, 21, 2, 25], Error, "did you mean `Name`?");

    let verbatim = message_of(&function(&format!("async fn dim() {{ r#\"{body}\"# }}")));
    assert_message(&verbatim, "src/lib.rs", [2, 21, 2, 25], Error, "did you mean `Name`?");
    assert!(verbatim.to_string().starts_with(&format!("src/lib.rs:1: {}\n", tokens.text)), "{verbatim}");

    let signature = message_of(&function(&format!("fn dim() {{ {DIMENSION} }}")));
    assert_message(&signature, "src/lib.rs", [1, 1, 1, 3], Error, "write `async fn`");
}

#[test]
fn a_pipeline_is_put_in_order() {
    let analysis =
        analyze_pipeline(&[sql("fact.sql", FACT), sql("dim.sql", DIMENSION)], &project(), &mut MemoryCache::default())
            .unwrap();
    let loads = analysis.pipeline.unwrap().loads;
    let order: Vec<_> = loads.iter().map(|load| (load.file.as_str(), &load.after[..])).collect();
    assert_eq!(order, [("dim.sql", &[][..]), ("fact.sql", &[0][..])]);
}

#[test]
fn a_renamed_column_is_an_error_of_the_load_that_reads_it() {
    let loads = [sql("fact.sql", FACT), sql("dim.sql", &DIMENSION.replace("Name", "Name Named"))];
    let analysis = analyze_pipeline(&loads, &project(), &mut MemoryCache::default()).unwrap();
    assert!(analysis.pipeline.is_none());
    let error = only(analysis.loads.into_iter().flat_map(|(_, load)| load.messages).collect());
    assert_message(&error, "fact.sql", [2, 19, 2, 23], Error, "did you mean `Named`?");
}

#[test]
fn a_mistake_between_loads_points_at_one_of_them() {
    let refusal = |first: &str, second: &str| {
        only(
            analyze_pipeline(&[sql("a.sql", first), sql("b.sql", second)], &project(), &mut MemoryCache::default())
                .err()
                .unwrap(),
        )
    };
    let dispute = refusal(DIMENSION, "\nTRUNCATE TABLE src.Customer");
    let help = "to keep the written order, begin `b` with `AFTER a`; for the other order, begin `a` with `AFTER b`";
    assert_message(&dispute, "b.sql", [2, 16, 2, 28], Error, help);

    let cycle = refusal(&format!("AFTER b {DIMENSION}"), &format!("AFTER a {FACT}"));
    assert_message(&cycle, "a.sql", [1, 15, 1, 22], Error, "remove an `AFTER`");
    assert!(cycle.to_string().starts_with("these loads wait for each other"), "{cycle}");
}

#[test]
fn an_error_of_the_settings_or_of_the_snapshot_has_its_place() {
    let settings = Project::from_text("\nsnapshto = 'a.sql'", SNAPSHOT).unwrap_err();
    assert_message(&settings, "crono.toml", [2, 1, 2, 9], Error, "did you mean `snapshot`?");

    let snapshot = Project::from_text("", ":setvar A b\nGO\nCREATE TABLE @@x.T (Id int)").unwrap_err();
    let place = snapshot.place.as_ref().unwrap();
    assert_eq!((place.file.as_str(), place.start.line, place.start.column), ("schema.sql", 3, 14), "{snapshot}");
    assert!(snapshot.to_string().starts_with("the snapshot is broken at schema.sql:3: "), "{snapshot}");
}
