//! Errors and warnings for unsaved text, and their quick fixes.

use lsp_types::{DiagnosticSeverity, TextEdit};
use serde_json::{from_value, json};

use crate::editor::{Editor, split};
use crate::{DIMENSION, FACT, SNAPSHOT, in_macro, shop};

#[test]
fn a_renamed_column_underlines_the_load_that_uses_it() {
    let mut editor = shop();
    editor.edit("loads/dim.sql", DIMENSION);
    editor.expect("loads/dim.sql", &[]);
    editor.edit("loads/dim.sql", &DIMENSION.replace("Name Customer", "Name Customers"));
    let message = &editor.expect("loads/fact.sql", &["Customer"])[0].message;
    assert_eq!(message, "`dwh.Dim` has no column `Customer`\nhelp: did you mean `Customers`?");
    editor.close("loads/dim.sql");
    editor.expect("loads/fact.sql", &[]);
}

#[test]
fn positions_are_right_beyond_ascii_and_with_crlf() {
    let mut editor = shop();
    for end in ["\n", "\r\n"] {
        let text = "-- Año 🦀\nMERGE dwh.New\nSELECT #SaleID, N'🦀é' Crab, Amoünt\nFROM src.Sale".replace('\n', end);
        editor.edit("loads/new.sql", &text);
        editor.expect("loads/new.sql", &["Amoünt"]);
        editor.edit("loads/new.sql", &text.replace('ü', "u"));
        editor.expect("loads/new.sql", &[]);
    }
}

#[test]
fn the_bodies_of_macros_are_checked() {
    let mut editor = shop();
    for (name, body, culprit) in [
        (
            "crono_merge",
            "MERGE dwh.Own SELECT #SaleID, \"🦀\" Crab, Amont FROM src.Sale WHERE SaleID > @since",
            "Amont",
        ),
        (
            "crono_merge",
            "r#\"MERGE dwh.Own\n SELECT #Sid, 'é' E, Custmer FROM dwh.Dim WHERE Sid > @since\"#",
            "Custmer",
        ),
        ("crono_query", "SELECT Sid, Costumer FROM dwh.Dim WHERE Sid > @since", "Costumer"),
    ] {
        // The second file is no module of the crate, so its load is outside the pipeline.
        for file in ["src/lib.rs", "tests/own.rs"] {
            editor.edit(file, &in_macro(name, body).replace('\n', "\r\n"));
            editor.expect(file, &[culprit]);
            editor.edit(file, "");
            editor.expect(file, &[]);
        }
    }
}

#[test]
fn a_crate_with_only_macros_needs_no_settings() {
    let mut editor = Editor::start(&[("Cargo.toml", ""), ("schema.sql", SNAPSHOT)]);
    editor.edit(
        "src/main.rs",
        &in_macro("crono_merge", "MERGE dwh.Own SELECT #Sale FROM src.Sale WHERE SaleID > @since"),
    );
    editor.expect("src/main.rs", &["Sale"]);
}

#[test]
fn a_warning_and_a_cycle_are_shown() {
    let mut editor = shop();
    editor.edit("loads/new.sql", "MERGE dwh.New SELECT #SaleID, Amount * 2 Amount FROM src.Sale WHERE Amount > 1");
    assert_eq!(editor.expect("loads/new.sql", &["Amount"])[0].severity, Some(DiagnosticSeverity::WARNING));
    editor.edit("loads/dim.sql", &format!("AFTER fact {DIMENSION}"));
    assert!(editor.expect("loads/dim.sql", &["dwh.Dim"])[0].message.contains("wait for each other"));
}

#[test]
fn the_snapshot_and_the_settings_are_followed_on_disk() {
    let mut editor = shop();
    editor.edit("loads/fact.sql", FACT);
    editor.expect("loads/fact.sql", &[]);
    editor.save("schema.sql", &SNAPSHOT.replace("SaleID", "Id"));
    editor.expect("loads/fact.sql", &["SaleID"]);
    editor.save("schema.sql", &format!("{SNAPSHOT}\nCREATE TABEL x (a int)"));
    editor.expect("schema.sql", &["TABEL"]);
    editor.save("crono.toml", "loads = 'loads'\nsnapshot = 'other.sql'");
    assert!(editor.expect("crono.toml", &[""])[0].message.contains("no schema snapshot"));
    editor.save("other.sql", SNAPSHOT);
    editor.expect("crono.toml", &[]);
    editor.save("loads/more/late.sql", "MERGE dwh.Late SELECT #Nothing FROM dwh.Fact");
    editor.expect("loads/more/late.sql", &["Nothing"]);
}

#[test]
fn each_suggestion_is_a_quick_fix() {
    let right = "AFTER dim DECLARE @least int = 1 MERGE CLONE dwh.New KEY (Id)
        SELECT s.SaleID Id, c.[Post Code], c.CustomerID Buyer bigint REFERENCES dwh.Dim(Sid), upper(Name) Upper nvarchar(50),
            datepart(year, CAST('20260101' AS date)) Year
        FROM src.Sale s WITH (NOLOCK) JOIN src.Customer c USING CustomerID WHERE Amount > @least";
    let mut editor = shop();
    for (good, bad, culprit) in [
        ("s.SaleID", "s.SaleIDs", "SaleIDs"),
        ("Amount", "Amuont", "Amuont"),
        ("[Post Code]", "PostCode", "PostCode"),
        ("src.Sale", "src.Sales", "src.Sales"),
        ("src.Sale", "\"srs\" . \"Sale\"", "\"srs\" . \"Sale\""),
        ("upper(", "uper(", "uper"),
        ("AS date", "AS datte", "datte"),
        ("> @least", "> @leest", "@leest"),
        ("> @least", "> least", "least"),
        ("CLONE", "CLOEN", "CLOEN"),
        ("WHERE", "WHRE", "WHRE"),
        ("AFTER dim", "AFTER dims", "dims"),
        ("(year", "(yaer", "yaer"),
        ("NOLOCK", "NOLOK", "NOLOK"),
        ("KEY (Id)", "KEY (Ids)", "Ids"),
        ("Dim(Sid)", "Dim(Sids)", "REFERENCES dwh.Dim(Sids)"),
    ] {
        assert_eq!(fixed(&mut editor, "loads/new.sql", &right.replacen(good, bad, 1), culprit), right);
    }
    // The escape keeps the message from pointing into the string.
    let body = r#""MERGE dwh.Own SELECT #SaleID,\nAmuont, 'Amout' Label FROM src.Sale WHERE SaleID > @since""#;
    let text = in_macro("crono_merge", body);
    assert_eq!(fixed(&mut editor, "src/lib.rs", &text, body), text.replace("Amuont", "Amount"));
}

fn fixed(editor: &mut Editor, file: &str, text: &str, culprit: &str) -> String {
    editor.edit(file, text);
    let (range, uri) = (editor.expect(file, &[culprit])[0].range, editor.uri(file));
    let params = json!({ "textDocument": { "uri": uri }, "range": range, "context": { "diagnostics": [] } });
    let actions = editor.request("textDocument/codeAction", params).unwrap();
    let edit: TextEdit = from_value(actions[0]["edit"]["changes"][uri.as_str()][0].clone()).expect(culprit);
    let [before, _, after] = split(text, edit.range);
    format!("{before}{}{after}", edit.new_text)
}

#[test]
fn a_query_in_a_closed_file_follows_the_loads() {
    let mut editor = shop();
    editor.save("src/lib.rs", &in_macro("crono_query", "SELECT Customer FROM dwh.Dim WHERE Sid > @since"));
    editor.edit("loads/dim.sql", &DIMENSION.replace("Name Customer", "Name"));
    editor.expect("src/lib.rs", &["Customer"]);
}
