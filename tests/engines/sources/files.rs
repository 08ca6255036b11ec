//! CSV as people save it.

use std::io::Write;

use crono::Error;
use crono_core::model::{CompiledLoad, Engine};
use flate2::{Compression, write::GzEncoder};

use super::{Folder, assert_says};
use crate::harness::Database;

cases![
    each_form_gives_the_same_table,
    a_bad_file_is_refused_and_changes_nothing,
    cells_are_read_as_their_file_shows,
    rows_are_read_under_their_header,
    each_load_reads_a_cell_alike,
    no_row_is_passed_over_and_then_deleted,
    a_table_has_settings_of_its_own,
    the_report_tells_of_lines_that_are_in_doubt,
];

const TABLE: &str =
    "CREATE TABLE landing.Item (Id int NOT NULL, ItemName nvarchar(30), Price money, Sold datetime2(0), Active bit)";
const LOAD: &str = "MERGE CLONE dwh.Item SELECT #Id, ItemName, Price, Sold, Active FROM landing.Item";
const HEADER: &str = "Id,ItemName,Price,Sold,Active\n";
const CLEAN: &str = "Id,ItemName,Price,Sold,Active\n\
    1,\"Señor \"\"A\"\", 1€\",1234.5,2026-03-04 00:00:00,1\n2,\"two\nlines\",-0.125,2026-01-31 15:05:00,0\n1000,,,,\n";
const ROWS: [&str; 3] =
    ["1|Señor \"A\", 1€|1234.5|2026-03-04|1", "2|two\nlines|-0.125|2026-01-31 15:05:00|0", "1000|NULL|NULL|NULL|NULL"];

async fn start(db: &mut Database) -> (Folder, CompiledLoad) {
    let folder = Folder::beside(db);
    db.declare(TABLE);
    folder.put("Item.csv", CLEAN);
    let load = db.compile(LOAD);
    db.run(&load).await;
    (folder, load)
}

async fn rows(db: &mut Database) -> Vec<String> {
    db.rows("SELECT Id, ItemName, Price, Sold, Active FROM dwh.Item ORDER BY Id").await
}

/// The clean file with other cells: `~` separates them, and `N1` and `N2` stand for the two names.
fn with(separator: &str, text: &str) -> Vec<u8> {
    text.replace('~', separator).replace("N1", "\"Señor \"\"A\"\", 1€\"").replace("N2", "\"two\nlines\"").into_bytes()
}

pub fn packed(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

async fn each_form_gives_the_same_table(db: &mut Database) {
    let (folder, load) = start(db).await;
    assert_eq!(rows(db).await, ROWS);
    let plain = "Id~ItemName~Price~Sold~Active\n1~N1~1234.5~2026-03-04~1\n2~N2~-0.125~2026-01-31T15:05~0\n1000~~~~";
    let wide =
        |mark: &str, bytes: fn(u16) -> [u8; 2]| format!("{mark}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let forms: Vec<Vec<u8>> = vec![
        with(";", plain),
        with("\t", plain),
        with("|", plain),
        with(", ", plain),
        format!("\u{feff}{CLEAN}").into(),
        CLEAN.replace('\n', "\r\n").into(),
        wide("\u{feff}", u16::to_le_bytes),
        wide("\u{feff}", u16::to_be_bytes),
        format!("sep=,\n\"Items\" of May,,,,\nId,7\n\n{CLEAN},,,,\n  \n\n").into(),
        with(
            ",",
            " ACTIVE ~sold~Note~price~Item Name~id~\ntrue~2026/3/4~x~1234.50~N1~1~\n\nNo~31 Jan 2026 3:05 PM~~-.125~N2~2~\n~~y~~~1000~\n",
        ),
        with(
            ";",
            "Id~ItemName~Price~Sold~Active\n1~N1~1.234,5 €~04.03.2026~VERDADERO\n2~N2~0,125-~31.01.2026 15:05~n\n1.000~~~~\n",
        ),
        with(
            ",",
            "Id~ItemName~Price~Sold~Active\n1~N1~\"$1,234.50\"~3/4/2026 12:00:00 AM~Y\n2~N2~(0.125)~1/31/2026 15:05~F\n\"1,000\"~~~~\n",
        ),
        with(
            "\t",
            "Id~ItemName~Price~Sold~Active\n1.0~N1~1 234,5~Wed, March 4th, 2026~t\n2~N2~-1,25E-1~31-Jan-2026 15:05:00Z~off\n1000~NULL~NULL~NULL~NULL\n",
        ),
        with(
            "\",\"",
            "\"Id~ItemName~Price~Sold~Active\"\n\"1~Señor \"\"A\"\", 1€~1234.5~20260304~1\"\n\"2~two\nlines~-0.125~2026-01-31 15:05~0\"\n\"1000~~~~\"\n",
        ),
        CLEAN.replace("1000", &format!("{HEADER}1000")).into(),
        CLEAN.replace("1000", "\u{feff}\"ID\",Item Name,price,Sold,Active\n1000").into(),
        format!("{CLEAN}\x1a").into(),
    ];
    let packed = ("item.CSV.gz", [packed(&CLEAN.as_bytes()[..40]), packed(&CLEAN.as_bytes()[40..])].concat());
    for (name, form) in forms.into_iter().map(|form| ("Item.csv", form)).chain([packed]) {
        folder.put(name, &form);
        let (outcome, shown) = (db.try_run(&load, &[]).await, String::from_utf8_lossy(&form));
        assert_eq!(outcome.unwrap_or_else(|error| panic!("{error}\n{shown}")).unchanged, Some(3), "{shown}");
    }
    assert_eq!(rows(db).await, ROWS);
}

async fn a_bad_file_is_refused_and_changes_nothing(db: &mut Database) {
    let (folder, load) = start(db).await;
    let below = |rows: &str| format!("{HEADER}{rows}").into_bytes();
    let many: String = (1..20_000).map(|id| format!("{id},,,,\n")).collect();
    let whole = packed(&below(&many));
    let cases: Vec<(Vec<u8>, &[&str])> = vec![
        (Vec::new(), &["line 1: the file is empty"]),
        (b"Id,ItemName,Sold,Active\n".into(), &["line 1: the header has no column Price, only 'Id', 'ItemName'"]),
        (b"Id,ItemName,Price,Sold,Active,PRICE\n".into(), &["line 1: the header has the column Price more than once"]),
        (below("1,Bell,6,50,,\n1,B,6,,1,x"), &["line 2, column Sold: '50' is not a value of datetime2(0)"]),
        (below("1,Bell,6,,1,x\n"), &["line 2: the header has 5 cells, but this row has 6"]),
        (below("1,,,,\n2,Be"), &["line 3: the header has 5 cells, but this row has 2"]),
        (below("1,\"Bell,6,,\n2,Pump,7,,\n"), &["line 2: a cell's double quote is never closed"]),
        (below("1,\"Bell,6,,\n2,\"Pump\",7,,\n"), &["line 2: a cell's double quote is never closed"]),
        (
            below("1,\"a\r\nb\",,,\r\n\r\n2,\"c\nd\",free,,\r\n"),
            &["Item.csv, line 6, column Price: 'free' is not a value of money"],
        ),
        (below(&format!("{many}x,,,,\n")), &["line 20001, column Id: 'x'"]),
        (below(",,6,,\n"), &["line 2, column Id: '' is in a column that is NOT NULL"]),
        (below("1.234,,,,\n"), &["column Id: '1.234' has decimals"]),
        (below("3000000000,,,,\n"), &["column Id: '3000000000' is out of the range of int"]),
        (below("1.23457E+11,,,,\n"), &["looks rounded by a spreadsheet"]),
        (below("1,,1.23457E+11,,\n"), &["column Price", "looks rounded by a spreadsheet"]),
        (below("\"1,000\",,,,\n1.000,,,,\n"), &["line 3, column Id: '1.000' may be 1 or 1000", "`decimal = "]),
        (below("1,,-,,\n"), &["'-' is not a value of money"]),
        (below("1,,0.12345,,\n"), &["has more than the 4 decimals of money"]),
        (below("1,,12%,,\n"), &["'12%' is not a value of money"]),
        (below(&format!("1,{},,,\n", "n".repeat(31))), &["column ItemName", "has a length of 31"]),
        (below("1,,,2026-02-30,\n"), &["'2026-02-30' is not a value of datetime2(0)"]),
        (below("1,,,2026-01-31 10:00+01:00,\n"), &["has an offset"]),
        (below("1,,,,maybe\n"), &["column Active: 'maybe' is not a value of bit"]),
        (below("1,,,03/04/2026,\n"), &["'03/04/2026' may be 2026-04-03 or 2026-03-04", "`date_order = \"dmy\"`"]),
        (
            below("1,,,13/04/2026,\n2,,,04/13/2026,\n"),
            &["line 3, column Sold", "another order of day and month than line 2"],
        ),
        (below("1,,,31/01/26,\n"), &["`two_digit_years_from`"]),
        (below("1,,\"1,234\",,\n"), &["may be 1234 or 1.234", "`decimal = \".\"`"]),
        (with(";", "Id~ItemName~Price~Sold~Active\n1~~1.234~~\n"), &["may be 1.234 or 1234"]),
        (below("1,NULL,1,2026-01-31,1\n"), &["may be NULL or that text", "`null = ['NULL']`"]),
        ([&below("1,é,,,\n")[..], b"2,\xe9,,,\n"].concat(), &["line 3: the file is not UTF-8", "`encoding = "]),
        (
            [&b"\xff\xfe"[..], &HEADER.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), b"\0\xd8a\0"]
                .concat(),
            &["line 2: the file is not UTF-16LE"],
        ),
        (whole[..whole.len() / 2].into(), &["check that the file is whole"]),
        (whole[..whole.len() - 4].into(), &["check that the file is whole"]),
        (below(&format!("1,\"{}", "x".repeat(9 << 20))), &["line 2: a cell is larger than 8 MB"]),
        (below(&format!("{},", "x".repeat(6 << 20)).repeat(3)), &["line 2: a row is larger than 16 MB"]),
        (below(&",".repeat(20_000)), &["line 2: a row has more than 16384 cells"]),
    ];
    for (contents, expected) in cases {
        folder.put("Item.csv", contents);
        let error = db.try_run(&load, &[]).await.expect_err(expected[0]);
        assert!(matches!(error, Error::SourceData { .. } | Error::SchemaDrift { .. }), "{error}");
        assert_says(&error, expected);
    }
    folder.add("Item.csv.gz", whole);
    assert_says(&db.refusal(&load).await, &["it has several files"]);
    folder.put("Other.csv", CLEAN);
    assert!(matches!(db.refusal(&load).await, Error::Connection { .. }));
    assert_eq!(rows(db).await, ROWS);
}

async fn cells_are_read_as_their_file_shows(db: &mut Database) {
    let folder = Folder::beside(db);
    let (config, keeps_offsets) = (db.config.clone(), db.engine == Engine::SqlServer);
    let keeps_seven_digits = keeps_offsets && !db.is_babelfish().await;
    let cut = if keeps_seven_digits { "23:59:59.999999900" } else { "23:59:59.999999" };
    let offset = match db.engine {
        Engine::SqlServer => "2026-01-31 01:00:00-05:30",
        Engine::Postgres | Engine::Trino => "2026-01-31 06:30:00+00:00",
        Engine::DuckDb => "2026-01-31 06:30:00",
    };
    for (setting, ty, file, expected) in [
        ("", "varchar(9)", &b"Id,V\n1,\n2,\"\"\n3, a \n4,NULL\n"[..], &["NULL", "[]", "[ a ]", "[NULL]"][..]),
        ("", "varchar(9)", b"\"Id\",\"V\"\n\"1\",\n\"2\",\"\"\n", &["NULL", "[]"]),
        ("quoted_empty = 'text'", "varchar(9)", b"\"Id\",\"V\"\n\"1\",\"\"\n", &["[]"]),
        ("null = ['n/a']", "varchar(9)", b"Id,V\n1,n/a\n2,\"n/a\"\n3,NULL\n", &["NULL", "[n/a]", "[NULL]"]),
        ("", "varchar(9)", b"Id,V\n1,\"a\r\nb\"\n", &["[a\r\nb]"]),
        ("encoding = 'windows-1251'", "nvarchar(9)", b"Id,V\n1,\xdf\n", &["[Я]"]),
        ("", "nvarchar(9)", b"\"Id\",\"V\"\n1,\"\"\n", &["[]"]),
        ("encoding = 'windows-1252'", "nvarchar(9)", b"Id,V\n1,caf\xe9", &["[café]"]),
        ("", "nvarchar(9)", b"Id,V\n1,a\x1a\n2,\"b\"\x1a", &["[a\x1a]", "[b]"]),
        ("", "money", b"Id,V\n1, $-   \n2, -   $\n", &["0", "0"]),
        ("delimiter = '^'", "varchar(9)", b"Id^V\n1^a,b\n", &["[a,b]"]),
        ("", "decimal(9,3)", b"Id,V\n1,1.234\n", &["1.234"]),
        ("", "decimal(9,3)", b"Id;V\n1;1.234\n2;0,5\n3;1.23.456\n", &["1234", "0.5", "123456"]),
        ("decimal = ','", "decimal(9,3)", b"Id;V\n1;1,234\n", &["1.234"]),
        ("date_order = 'mdy'", "date", b"Id,V\n1,03/04/2026\n", &["2026-03-04"]),
        (
            "date_order = 'dmy'\ntwo_digit_years_from = 1950",
            "date",
            b"Id,V\n1,3/4/49\n2,3/4/50\n",
            &["2049-04-03", "1950-04-03"],
        ),
        ("truncate_seconds = true", "time", b"Id,V\n1,23:59:59.9999999\n", &[cut]),
        ("", "datetimeoffset", b"Id,V\n1,2026-01-31 01:00:00 -05:30\n", &[offset]),
    ] {
        db.forget_tables();
        db.config = format!("{config}{setting}");
        db.declare(&format!("CREATE TABLE landing.T (Id int NOT NULL, V {ty})"));
        folder.put("T.csv", file);
        let item = if ty.contains("char") { "'[' + V + ']'" } else { "V" };
        let found = db.fetch(&db.compile_query(&format!("SELECT {item} FROM landing.T ORDER BY Id"), &[])).await;
        assert_eq!(found.unwrap(), expected, "{}", String::from_utf8_lossy(file));
    }

    db.forget_tables();
    db.config = config;
    db.declare("CREATE TABLE landing.T (V time)");
    folder.put("T.csv", "V\n10:00:00.1234567\n");
    match db.fetch(&db.compile_query("SELECT V FROM landing.T", &[])).await {
        Ok(rows) => assert!(keeps_seven_digits && rows == ["10:00:00.123456700"], "{rows:?}"),
        Err(error) => assert_says(&error, &["has more than the 6 digits of a second", "`truncate_seconds = true`"]),
    }
}

/// The query's rows, or a part of the error.
type Expected<'a> = Result<&'a [&'a str], &'a str>;

async fn check(db: &mut Database, folder: &Folder, columns: &str, items: &str, file: &[u8], expected: Expected<'_>) {
    db.forget_tables();
    db.declare(&format!("CREATE TABLE landing.T ({columns})"));
    folder.put("T.csv", file);
    let found = db.fetch(&db.compile_query(&format!("SELECT {items} FROM landing.T"), &[])).await;
    match (found, expected) {
        (Ok(mut rows), Ok(expected)) => {
            rows.sort();
            assert_eq!(rows, expected, "{}", String::from_utf8_lossy(file));
        }
        (Err(error), Err(part)) => assert_says(&error, &[part]),
        (found, _) => panic!("{found:?} from\n{}", String::from_utf8_lossy(file)),
    }
}

async fn rows_are_read_under_their_header(db: &mut Database) {
    let folder = Folder::beside(db);
    let (texts, amounts) = ("a nvarchar(20), b nvarchar(20)", "a decimal(9,2), b nvarchar(20)");
    let too_wide = Err("line 2: the header has 3 cells, but this row has 4");
    let cases: [(&str, &[u8], Expected); 19] = [
        (amounts, b"id,a,b\n1,1,234.50,\n", too_wide),
        (amounts, b"id,a,b\n1,12,50,\n2,13,75,\n", too_wide),
        (texts, b"id,a,b\n1,Smith, John,\n", too_wide),
        (texts, b"id,a,b\n1,x,y,\n2,x,y\n", too_wide),
        (texts, b"a,b,\nx,12,50,\n", too_wide),
        (texts, b"id,a,b\n1,x,y\n2,x,y,\n", Err("line 3: the header has 3 cells, but this row has 4")),
        (texts, b"a,b,\nx,y\nx,12,50\n", Err("line 2: the header has 3 cells, but this row has 2")),
        (amounts, b"id,a,b\n1,12,50,\n2,1.5,7,\n", Ok(&["1.5|7", "12|50"])),
        (texts, b"a;b\nx;y;\n", Ok(&["x|y"])),
        (texts, b"a,b,\nx,y\n", Ok(&["x|y"])),
        (texts, b"id, a, c, b\n3, Zo, ,\"a \"\"q\"\"\"\n", Ok(&["Zo|a \"q\""])),
        (texts, b"\"a\",\"b\"\nx, y\n", Ok(&["x| y"])),
        (texts, b"\xef\xbb\xbfa,b\n1,2\n\xef\xbb\xbfa,b\n3,4\n", Ok(&["1|2", "3|4"])),
        (texts, b"a,b\n1,2\n\xef\xbb\xbf3,4\n", Ok(&["1|2", "3|4"])),
        (texts, b"a,b\nx,y\nb,a\ny,x\n", Err("line 3: this looks like a header")),
        (texts, b"a,b,c\nx,y,z\nb,a,d\n", Err("line 3: this looks like a header")),
        (texts, b"a,b\n1,Jos\xc3\xa9 M\xc3", Err("is cut off inside a character")),
        (texts, b"a,b\n1,Jos\xc3", Err("is cut off inside a character")),
        (texts, b"c,a,b\n\xc3\xa9,1,\xe9x\n", Err("is not UTF-8")),
    ];
    for (columns, file, expected) in cases {
        check(db, &folder, columns, "a, b", file, expected).await;
    }
    let cases: [(&str, &[&str]); 4] = [
        (",code\n0,a\n1,code\n2,b\n", &["a", "b", "code"]),
        ("code\nx\ncode\n", &["code", "x"]),
        ("\u{feff}code\nx\n\u{feff}code\ny\n", &["x", "y"]),
        ("Code\n\ncode,name\nx,y\n", &["x"]),
    ];
    for (file, expected) in cases {
        check(db, &folder, "code nvarchar(20)", "code", file.as_bytes(), Ok(expected)).await;
    }
    check(db, &folder, "code nvarchar(20)", "code", b"Code,7\ncode,name\nx,y\n", Err("`header = 2`")).await;
    let doubt = Err("line 1: this may be the header, or a title above one in line 2");
    check(db, &folder, "code nvarchar(20)", "code", b"code,\ncode,note\nx,y\n", doubt).await;
}

async fn each_load_reads_a_cell_alike(db: &mut Database) {
    let folder = Folder::beside(db);
    let cases: [(&str, &str, &[&str]); 6] = [
        ("a decimal(9,3), b decimal(9,2)", "a,b\n1.234,\"2,50\"\n", &["1234"]),
        ("a date, b date", "a,b\n03/04/2026,31/01/2026\n", &["2026-04-03"]),
        ("a varchar(9), b int", "a,b\nNULL,NULL\n,5\n", &["-", "-"]),
        ("id int, a varchar(9), b varchar(9)", "id,a,b,\n1,x,c,\n2,y,a,call first\n3,z,c,\n", &["x", "y", "z"]),
        ("a int, b int, absent int", "a,b\n1,bad\n", &["1"]),
        ("a int, b int", "a,b,b\n1,2,3\n", &["1"]),
    ];
    for (columns, file, expected) in cases {
        let item = if columns.contains("a varchar") { "isnull(a, '-')" } else { "a" };
        check(db, &folder, columns, item, file.as_bytes(), Ok(expected)).await;
    }
}

async fn no_row_is_passed_over_and_then_deleted(db: &mut Database) {
    let folder = Folder::beside(db);
    db.declare("CREATE TABLE landing.Stock (sku int NOT NULL, item nvarchar(40), qty int)");
    let load = db.compile("MERGE CLONE dwh.Stock SELECT #sku, item FROM landing.Stock");
    folder.put("Stock.csv", "sku,item,qty\n1,bolt,5\n2,nut,6\n3,pin,4\n");
    db.run(&load).await;
    for (file, cause) in [
        ("sku,item,stock\n1,bolt,5\n2,nut,6\nsku,item,qty\n3,pin,4\n", "line 2: this looks like a row"),
        ("1,bolt,5\n2,nut,6\nsku,item,qty\n3,pin,4\n", "line 1: this looks like a row"),
        ("sku,item,qty\n1,\"bolt,5\n2,nut,6\n3,pipe 2\",4\n", "its lines look like rows"),
    ] {
        folder.put("Stock.csv", file);
        assert_says(&db.refusal(&load).await, &[cause, "`[sources.files.tables.Stock]`"]);
    }
    assert_eq!(db.rows("SELECT sku, item FROM dwh.Stock ORDER BY sku").await, ["1|bolt", "2|nut", "3|pin"]);
}

async fn a_table_has_settings_of_its_own(db: &mut Database) {
    let folder = Folder::beside(db);
    db.config += "encoding = 'windows-1250'\n[sources.files.tables.town]\nheader = ['Name', 'Id']\n";
    db.declare(
        "CREATE TABLE landing.Town (Id int, Name nvarchar(9)) CREATE TABLE landing.Shop (Id int, Name nvarchar(9))",
    );
    folder.add("Town.csv", b"\xa3\xf3d\x9f,1\n");
    folder.add("Shop.csv", b"Id,Name\n1,\xafabka\n");
    let query =
        db.compile_query("SELECT t.Name Town, s.Name Shop FROM landing.Town t JOIN landing.Shop s ON s.Id = t.Id", &[]);
    assert_eq!(db.fetch(&query).await.unwrap(), ["Łódź|Żabka"]);
}

async fn the_report_tells_of_lines_that_are_in_doubt(db: &mut Database) {
    let (folder, load) = start(db).await;
    let report = db.run(&load).await;
    assert!(report.warnings.is_empty() && !report.to_string().contains("passed over"), "{report}");
    folder.put("Item.csv", format!("Items\nof May\n\n{}", CLEAN.trim_end()));
    let report = db.run(&load).await;
    assert_eq!(serde_json::to_value(&report).unwrap()["copied"][0]["lines_passed_over"], 2);
    for part in ["and passed over 2 lines", "warning: ", "line 8: the last line has no line break"] {
        assert!(report.to_string().contains(part), "{report}");
    }
}
