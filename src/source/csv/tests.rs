//! The header and the types that a snapshot proposes.

use std::fs;

use crono_core::model::{CsvSettings, DateOrder, DecimalMark, listed};

use super::propose_tables;

fn proposed(text: &str, settings: &CsvSettings) -> String {
    let folder = tempfile::TempDir::new().unwrap();
    fs::write(folder.path().join("T.csv"), text).unwrap();
    match propose_tables(folder.path(), settings) {
        Ok(tables) => listed(tables[0].1.iter().map(|column| format!("{} {}", column.name.as_str(), column.ty))),
        Err(error) => error.to_string(),
    }
    .replace("nvarchar(50)", "text")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|(text, expected)| (text, expected, proposed(text, &CsvSettings::default())));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| found != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_separator_is_found() {
    check(&[
        ("Fecha;Importe, EUR\n31/01/2026;2,5\n01/02/2026;3,75\n", "Fecha date, Importe, EUR decimal(18,2)"),
        ("Sales, by region\nid;amt\n1;2,5\n2;3,5\n", "id int, amt decimal(18,1)"),
        ("sep=;\nid;amt\n1;2,5\n2;3,5\n", "id int, amt decimal(18,1)"),
        ("id,tags\n1,a|b\n2,c|d\n", "id int, tags text"),
        ("name\nSmith, John\nDoe, Jane\n", "name text"),
        ("name\nSmith,John\nCher\nDoe,Jane\nRoe,Ann\n", "name text"),
        ("amount\n1,5\n2,5\n", "amount decimal(18,1)"),
        ("Sales\nid, name\n1, x\n", "id int, name text"),
        ("id,name\n1,x,\n2,y,\n", "id int, name text"),
        ("id,name,\n1,x\n2,y\n", "id int, name text"),
        ("id,name\n", "id text, name text"),
    ]);
}

#[test]
fn the_header_is_told_from_titles_and_rows() {
    check(&[
        ("Exported,2026-01-31\n\nid,name\n1,x\n2,y\n", "id int, name text"),
        ("Exported,2026-01-31\nid,name\n1,x\n2,y\n", "id int, name text"),
        ("Author,Ann\nTeam,Sales\n\nid,name\n1,x\n", "id int, name text"),
        ("Report:,Sales,Q1\nid,name,amt,z\n1,x,2,3\n", "id int, name text, amt int, z int"),
        ("Report:,Sales,Q1,\nid,name,amt,z\n1,x,2,3\n", "id int, name text, amt int, z int"),
        ("Sales;;\nFrom;2026-01-01;2026-01-31\n;;\nid;name;amt\n1;x;2\n", "id int, name text, amt int"),
        ("Sales,\nname,city\nAnn,Rome\n", "name text, city text"),
        ("Sales\nname,city\nAnn,Rome\n", "name text, city text"),
        ("2024,2025,region\n1,2,x\n3,4,y\n", "2024 int, 2025 int, region text"),
        ("region,2024\nnorth,n/a\nsouth,5\n", "region text, 2024 text"),
        ("id,name,,,\n1,x,a,b,c\n2,y,d,e,f\n", "id int, name text"),
        ("code,qty\nA,none\nB,5\n", "code text, qty text"),
        (",code\n0,a\n1,b\n", "code text"),
    ]);
}

#[test]
fn a_type_loses_nothing_and_loads() {
    for (cells, expected) in [
        ("192.168.100.200\n172.217.168.110", "text"),
        ("612 345 678\n699 111 222", "text"),
        ("1 234\n1 234,5", "decimal(18,1)"),
        ("1,234,567\n5", "int"),
        ("NO\nSI", "text"),
        ("no\nyes", "bit"),
        ("12E3\n1E5", "text"),
        ("1.5e-3\n1e3\n0.30000000000000004", "float"),
        ("12345678901234567891\n1.5e3", "text"),
        ("12345678901234567891\n0.1234567890123456789", "text"),
        ("-00123\n5", "text"),
        ("01020304", "text"),
        ("$5\n€6", "text"),
        ("$5.25\n $-   ", "decimal(18,2)"),
        ("1,234\n12,000", "text"),
        ("10-11-12\n01-02-03", "text"),
        ("1234-5-6", "text"),
        ("03/04/2026", "text"),
        ("03/04/2026\n31/01/2026", "date"),
        ("10:00:00.123456789", "text"),
    ] {
        let rows: String = cells.lines().map(|cell| format!("1,\"{cell}\"\n")).collect();
        check(&[(&format!("id,v\n{rows}"), &format!("id int, v {expected}"))]);
    }
}

#[test]
fn settings_decide_a_type() {
    let settings = CsvSettings {
        decimal: Some(DecimalMark::Point),
        date_order: Some(DateOrder::DayFirst),
        two_digit_years_from: Some(1950),
        ..CsvSettings::default()
    };
    assert_eq!(proposed("qty,day\n\"1,234\",10-11-12\n", &settings), "qty int, day date");
}
