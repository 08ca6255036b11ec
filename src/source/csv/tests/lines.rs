//! No row is passed over, and no other line becomes a row.

use super::{NAMED, TEXTS, asks, assert_offers, loads, refused};

const STOCK: &str = "sku int, item nvarchar(40), qty int";
const ENDS: &str = r#"rows_end = "empty_line""#;

#[test]
fn a_row_above_the_header_is_refused() {
    for (columns, file, line) in [
        (STOCK, "sku,item,stock\n1,bolt,5\n2,nut,6\nsku,item,qty\n3,pin,4\n", 2),
        (STOCK, "1,bolt,5\n2,nut,6\nsku,item,qty\n3,pin,4\n", 1),
        (STOCK, "x1,bolt,5\n\nsku,item,qty\n3,pin,4\n", 1),
        (STOCK, "1,bolt\nsku,item,qty\n3,pin,4\n", 1),
        (STOCK, "Stock\n1,,\nsku,item,qty\n3,pin,4\n", 2),
        (TEXTS, "A,Ash\ncode,name\nE,Elm\n", 1),
        (TEXTS, "A,\ncode,name\nE,\n", 1),
        (TEXTS, "A,Ash,x\nE,Elm,y\ncode,name\nO,Oak\n", 1),
        (TEXTS, "A,\nE,\ncode,name\nO,Oak\n", 1),
        (NAMED, "Trees\nX1,Ash\nX2,Elm\nid,name\n3,Oak\n", 2),
        (TEXTS, "code,a,b\nA,x,y\n\ncode,name\nE,Elm\n", 2),
    ] {
        refused(columns, file, "", &format!("line {line}: this looks like a row, but the header is below it"));
    }
    let remarks = asks(TEXTS, "Author,Ann\n\ncode,name\nE,Elm\n", "line 1", "header = 3", "E|Elm");
    assert_eq!(remarks.lines_passed_over, 1);
}

#[test]
fn titles_and_repeated_headers_are_counted() {
    for (columns, file, rows, passed_over) in [
        (NAMED, "id,name\n1,Ash\n\n,\n", "1|Ash", 0),
        (NAMED, "Trees\nExported,2026-01-31\n\nid,name\n1,Ash\n", "1|Ash", 2),
        (NAMED, "id,name\n1,Ash\nid,name\n2,Elm\n", "1|Ash / 2|Elm", 1),
        (NAMED, "Trees,\nMay 2026,\nid,name\n1,Ash\n", "1|Ash", 2),
        (NAMED, "Author,Ann\nTeam,Sales\n\nid,name\n1,Ash\n", "1|Ash", 2),
        (TEXTS, "Trees,\ncode,name\nA,Ash\n", "A|Ash", 1),
    ] {
        assert_eq!(loads(columns, file, "", rows).lines_passed_over, passed_over, "{file}");
    }
    let file = "code,name,town\nA,Ash,x\ncode,name,city\nE,Elm,y\n";
    refused("code varchar(9), town varchar(9)", file, "", "line 3: this looks like a header");
}

#[test]
fn the_header_may_be_far_down() {
    let file = format!("{}id;name\n1;Ash\n", "A note\n".repeat(60));
    assert_eq!(loads(NAMED, &file, "header = 61", "1|Ash").lines_passed_over, 60);
    refused(NAMED, &file, "", "`header = N`");
    refused(NAMED, &file, "header = 70", "line 70: the file ends before this line");
    refused(NAMED, "\nid,name\n", "header = 1", "line 1: no header begins in this line");
}

#[test]
fn a_legend_needs_the_setting() {
    let file = "id,name\n1,Ash\n2,Elm\n\nKey,Meaning,Since\nA,active,2020\n";
    assert_eq!(asks(NAMED, file, "line 5: the header has 2 cells", ENDS, "1|Ash / 2|Elm").lines_passed_over, 2);
    asks(NAMED, "id;name\n1;Ash\n;\nTotal;1\n", "line 4, column id", ENDS, "1|Ash");
    let file = "id,name\n\n1,Ash\n\n2,Elm\n";
    assert_offers(&refused(NAMED, file, ENDS, "line 5: the table seems to go on"), r#"rows_end = "file""#);
    loads(NAMED, file, "rows_end = 'file'", "1|Ash / 2|Elm");
}

#[test]
fn a_file_with_no_header_is_read_by_position() {
    let names = r#"header = ["code", "name"]"#;
    asks(TEXTS, "A,Ash\nE,Elm\n", "the header has no column code", names, "A|Ash / E|Elm");
    loads(TEXTS, "code,name\nA,Ash\n", names, "A|Ash");
    loads(NAMED, "Ash;x;1\nElm;y,z;2\n", "header = ['name', '', 'id']", "1|Ash / 2|Elm");
    refused(TEXTS, "A,Ash,x\n", names, "line 1: the header has 2 cells, but this row has 3");
    refused(TEXTS, "A;1,5\n", names, "set `delimiter`");
    loads(TEXTS, "A;1,5\n", &format!("{names}\ndelimiter = ';'"), "A|1,5");
}

#[test]
fn a_header_of_two_rows_needs_the_settings() {
    let (file, cause) = ("id,colour,\n,first,second\n1,red,blue\n", "line 1: this and line 2 look like two rows");
    let lines = "header = ['id', 'colour', 'second']\nfirst_row = 3";
    asks("id int, colour varchar(9)", file, cause, lines, "1|red");
    asks("second varchar(9)", file, cause, lines, "blue");
    asks("id int", "id,size,size\n,2024,2025\n1,5,6\n", cause, "first_row = 2", "NULL / 1");
    asks("id int, weight int", "id,weight\n,kg\n1,5\n", "line 2, column weight", "first_row = 3", "1|5");
}

#[test]
fn a_setting_passes_no_row_over() {
    refused(NAMED, "id,name\n1,Ash\n2,Elm\n", "first_row = 3", "line 2: this looks like a row, but `first_row` is 3");
    loads(NAMED, "id,name\n1,Ash\n2,Elm\n", "first_row = 2", "1|Ash / 2|Elm");
}

#[test]
fn a_repeated_name_is_replaced_by_the_settings() {
    let lines = "header = ['id', 'score', 'other']\nfirst_row = 2";
    asks("id int, score int", "id,score,score\n1,5,6\n", "the column score more than once", lines, "1|5");
}

#[test]
fn the_dashes_of_sqlcmd_are_no_row() {
    assert_eq!(loads(TEXTS, "code,name\r\n----,----\r\nA,Ash\r\n", "", "A|Ash").lines_passed_over, 1);
    loads(NAMED, "id   |name\n-----|--------\n    1|Ash\n\n(1 rows affected)\n", "", "1|Ash");
    loads("code varchar(20)", "code\n----\nA\n\n(1 rows affected)\n", "", "A");
    loads(TEXTS, "code,name\n----,----\nA,Ash\ncode,name\n----,----\nE,Elm\n", "", "A|Ash / E|Elm");
    loads(TEXTS, "code,name\n-,-\n----,----\n", "", "-|- / ----|----");
    let (columns, file) = ("a varchar(9), b varchar(9)", "a,b\n-,-\nx,y\n");
    asks(columns, file, "line 2: these dashes may be a row", "first_row = 2", "-|- / x|y");
    asks(columns, file, "line 2: these dashes may be a row", "first_row = 3", "x|y");
}

#[test]
fn a_last_cell_that_may_be_cut_draws_a_warning() {
    let file = "sku,item,qty\n1,bolt,5\n2,nut,12";
    let warning = loads(STOCK, file, "", "1|bolt|5 / 2|nut|12").warning.unwrap().to_string();
    assert!(warning.contains("line 3: the last line has no line break"), "{warning}");
    assert_offers(&warning, r#"rows_end = "file""#);
    assert_eq!(loads(STOCK, file, "rows_end = 'file'", "1|bolt|5 / 2|nut|12").warning, None);
    assert_eq!(loads("sku int", file, "", "1 / 2").warning, None);
    assert_eq!(loads(NAMED, "id,name\n1,\"Ash\"", "", "1|Ash").warning, None);
    assert_eq!(loads(NAMED, "id,name\n1,Ash\r", "", "1|Ash").warning, None);
}

#[test]
fn a_file_pasted_with_its_code_fence_is_told_so() {
    refused(NAMED, "```csv\nid,name\n1,Ash\n```\n", "", "this line is Markdown's code fence");
    loads(NAMED, "id,name\n1,Ash\n", "", "1|Ash");
}

#[test]
fn no_row_may_follow_the_end_of_the_table() {
    for (columns, file, line, other, rows) in [
        (NAMED, "id,name\n1,Ash\n\nRegion North\n2,Elm\n", 5, "Region North\n", "1|Ash / 2|Elm"),
        (TEXTS, "code,name\nA,Ash\n\nRegion North\nE,Elm\n", 5, "Region North\n", "A|Ash / E|Elm"),
        (NAMED, "id,name\n1,Ash\n\nReport\nid,name\n", 5, "Report\n", "1|Ash"),
        (STOCK, "sku,item,qty\n1,a,1\n\n2,b,2\n\nAll,,3\n", 4, "All,,3\n", "1|a|1 / 2|b|2"),
    ] {
        let message = refused(columns, file, "", "if this line is a total or a heading, remove it from the file");
        assert!(!message.contains("rows_end"), "{message}");
        refused(columns, file, ENDS, &format!("line {line}: the table seems to go on"));
        loads(columns, file.replace(other, ""), "rows_end = 'file'", rows);
    }
}

#[test]
fn a_total_is_set_apart_or_removed() {
    asks(STOCK, "sku,item,qty\n1,bolt,5\n\nTotal,,5\n", "if only totals or notes come", ENDS, "1|bolt|5");
    refused(STOCK, "sku,item,qty\n1,bolt,5\nTotal,,5\n", "", "if this line is a total");
    refused("code varchar(9), q int", "code,q\nA,1\n\nTotal,1\n", ENDS, "remove each total");
}

#[test]
fn a_skipped_header_must_have_the_listed_order() {
    for lines in ["header = ['code', 'name']", "header = ['code', 'name']\nfirst_row = 2"] {
        let message = refused(TEXTS, "name,code\nAsh,A\n", lines, "`header` to the names in the file's order");
        assert!(!message.contains("first_row"), "{message}");
        loads(TEXTS, "name,code\nAsh,A\n", &lines.replace("'code', 'name'", "'name', 'code'"), "A|Ash");
    }
    refused(TEXTS, "name,key\nAsh,A\n", "header = ['code', 'name']\nfirst_row = 2", "another order than `header`");
    refused(TEXTS, "code,title\nA,Ash\n", "header = ['code', 'name']", "`first_row = 2`");
    loads(TEXTS, "code,title\nA,Ash\n", "header = ['code', 'name']\nfirst_row = 2", "A|Ash");
}

#[test]
fn first_row_is_not_for_what_may_be_a_row() {
    for (columns, file) in [
        (TEXTS, "code,name\nA,Ash, tall\nE,Elm\n"),
        (NAMED, "id,name\n1x,Ash\n2,Elm\n"),
        ("code varchar(9), q int", "code,q\nA,none\nE,2\n"),
    ] {
        assert!(!refused(columns, file, "", "line 2").contains("first_row"), "{file}");
    }
    refused(STOCK, "sku,item,qty\n1,bolt,n/a\n2,nut,3\n", "first_row = 3", "line 2: this looks like a row");
    refused(NAMED, "id,name\n1,Ash\nnote\n2,Elm\n", "first_row = 4", "line 2: this looks like a row");
    let (file, names) = ("A,Ash\nE,Elm\nO,Oak\n", "header = ['code', 'name']");
    refused(TEXTS, file, &format!("{names}\nfirst_row = 3"), "line 2: this looks like a row");
    loads(TEXTS, file, &format!("{names}\nfirst_row = 1"), "A|Ash / E|Elm / O|Oak");
}

#[test]
fn a_total_is_no_row_unless_a_setting_says_so() {
    for total in ["Total,11", "\nGRAND TOTAL:,11"] {
        let file = format!("item,qty\nbolt,5\nnut,6\n{total}\n");
        assert_offers(&refused("item text, qty int", &file, "", "looks like a total"), r#"rows_end = "total""#);
        assert_eq!(loads("item text, qty int", &file, "rows_end = 'total'", "bolt|5 / nut|6").lines_passed_over, 1);
    }
    loads("item text, qty int", "item,qty\nShell,5\nTotal,6\n", "rows_end = 'file'", "Shell|5 / Total|6");
    loads("item text, qty int", "item,qty\nTotal,6\nShell,5\n", "", "Total|6 / Shell|5");
    refused("item text, qty int", "item,qty\nTotal,6\nShell,5\n", "rows_end = 'total'", "line 3: the table goes on");

    let file = "sku,item,qty\n1,bolt,5\nTotal,,5\n";
    assert_offers(&refused(STOCK, file, "", "line 3"), r#"rows_end = "total""#);
    loads(STOCK, file, "rows_end = 'total'", "1|bolt|5");
}
