//! No text and no message makes the server exit or hang.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::editor::Editor;
use crate::{in_macro, shop};

fn assert_still_answers(editor: &mut Editor) {
    let items = editor.ask("completion", "loads/last.sql", "MERGE dwh.Last SELECT #s.| FROM src.Sale s");
    assert_eq!(items[0]["label"], "SaleID");
}

#[test]
fn a_broken_message_is_passed_over() {
    let mut editor = shop();
    for body in [&b"{"[..], b"[]", b"{\"id\": {}}", b"\xff\xfe", b"", b"{\"id\": 5, \"result\": 1}"] {
        editor.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }
    editor.send_bytes(b"no header\n\r\nContent-Length: minus\r\n\r\nContent-Length: 18446744073709551615\r\n\r\n");
    editor.send_bytes(b"Content-Length: 900000000000000\r\n\r\n");
    editor.notify("textDocument/didOpen", json!(7));
    editor.notify(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": "untitled:1", "languageId": "", "version": 1, "text": "" } }),
    );
    assert_eq!(editor.request("textDocument/hover", json!({})).unwrap_err().code, -32602);
    assert_eq!(editor.request("no/such", Value::Null).unwrap_err().code, -32601);
    assert_still_answers(&mut editor);

    let (document, far) =
        (json!({ "uri": editor.uri("loads/last.sql"), "version": 2 }), json!({ "line": 9, "character": u32::MAX }));
    let backwards = json!({ "start": far, "end": { "line": 0, "character": 3 } });
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": document, "contentChanges": [{ "range": backwards, "text": "🦀" }] }),
    );
    assert!(editor.request("textDocument/hover", json!({ "textDocument": document, "position": far })).is_ok());

    assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn an_extreme_text_gets_an_answer() {
    let mut editor = shop();
    let deep = format!("MERGE dwh.New SELECT {}|{}", "(".repeat(50_000), ")".repeat(50_000));
    let long = format!("MERGE dwh.New SELECT {}| FROM src.Sale", "Amount + ".repeat(150_000));
    for text in [
        &deep,
        &long,
        "\0\u{feff}\r|\r",
        ".|.",
        "[|",
        "@@.|",
        "FROM a.b.c.d.|",
        "crono_cursor | crono_cursor",
        "/* | '",
    ] {
        for (file, text) in [("loads/new.sql", text.to_owned()), ("src/lib.rs", in_macro("crono_merge", text))] {
            ["completion", "hover", "definition"].into_iter().for_each(|method| drop(editor.ask(method, file, &text)));
            editor.close(file);
        }
    }
    assert_still_answers(&mut editor);
}

#[test]
fn the_server_ends_with_its_input() {
    let mut editor = shop();
    drop(editor.server.stdin.take());
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

/// A panic would be answered with an error, which `ask_between` refuses.
#[test]
fn every_prefix_of_the_manuals_examples_gets_an_answer() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let snapshot = fs::read_to_string(docs.join("schema.sql")).unwrap();
    let mut editor =
        Editor::start(&[("crono.toml", "loads = 'loads'"), ("schema.sql", &snapshot), ("loads/new.sql", "")]);
    let (mut prefixes, mut with_proposals) = (0, 0);
    for page in fs::read_dir(docs).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()) {
        let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
        for (language, text) in blocks.filter(|(language, text)| *language == "sql" || text.contains("::crono_")) {
            for (end, _) in text.char_indices() {
                let answer = match language {
                    "sql" => editor.ask_between("completion", "loads/new.sql", [&text[..end], ""]),
                    _ => editor.ask_between("completion", "tests/new.rs", [&text[..end], "}}"]),
                };
                prefixes += 1;
                with_proposals += usize::from(answer[0].is_object());
            }
        }
    }
    println!("{with_proposals} of {prefixes} prefixes had proposals");
    assert!(with_proposals * 2 > prefixes);
}
