//! Loads in `.sql` files.

use std::fs;

use crono::__private::{Value, query, run};
use crono::chrono::NaiveDate;
use crono::{Error, Warehouse};

use crate::{CONFIG, Crate, DIMENSION, SNAPSHOT, assert_mentions};

/// The code that `include_loads!` gives, without its spaces.
fn code(package: &Crate) -> String {
    assert_eq!(package.build("error"), [""; 0]);
    fs::read_to_string(package.path("out/crono-loads.rs")).unwrap().replace(' ', "")
}

#[test]
fn the_manuals_example_gives_its_function() {
    let text = include_str!("../../docs/pipeline.md").split("```tsql\n").nth(1).unwrap().split("```").next().unwrap();
    let package = Crate::new(&[("schema.sql", include_str!("../../docs/schema.sql")), ("loads/FactOrders.sql", text)]);
    let signature = "pubasyncfnfact_orders(warehouse:&mut::crono::Warehouse,since:::crono::chrono::NaiveDate,channel:::core::option::Option<&str>)";
    assert_mentions(&code(&package), &[signature, "#[doc=\"Orders,fromagivendayon.\"]", "FactOrders.sql\",4u32"]);
}

#[test]
fn each_encoding_reads_the_same() {
    let text = "-- Año\r\nMERGE dwh.Año SELECT #CustomerID, N'5 €\r\n' Señal\r\nFROM src.Customer\r\nGO\r\n";
    let marked = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let package = Crate::new(&[("loads/a.sql", &text.replace('\r', ""))]);
    let expected = package.loads();
    assert_eq!(expected[0].target().unwrap().table.columns[1].name.as_str(), "Señal");
    for bytes in [
        format!("\u{feff}{text}").into_bytes(),
        marked().flat_map(u16::to_le_bytes).collect(),
        marked().flat_map(u16::to_be_bytes).collect(),
    ] {
        package.write("loads/a.sql", bytes);
        assert_eq!(package.loads(), expected);
    }
    package.write("loads/a.sql", b"M\0E\0");
    package.assert_error(&["loads/a.sql:1:", "encoding"]);

    let western: Vec<u8> =
        text.chars().map(|character| if character == '€' { 0x80 } else { character as u8 }).collect();
    package.write("loads/a.sql", western);
    package.assert_error(&["loads/a.sql:1:", "not text in UTF-8", "`encoding = \"windows-1252\"`"]);
    package.write("crono.toml", format!("encoding = \"windows-1252\"\n{CONFIG}"));
    assert_eq!(package.loads(), expected);
}

#[test]
fn one_stray_byte_garbles_no_literal() {
    let load = "MERGE dwh.T SELECT #CustomerID, N'Año' Label FROM src.Customer\n-- caf";
    let package = Crate::new(&[]);
    package.write("loads/a.sql", [load.as_bytes(), b"\xe9"].concat());
    package.assert_error(&["loads/a.sql:2:", "not text in UTF-8", "type that line again"]);
    package.write("loads/a.sql", format!("{load}é"));
    assert_mentions(&format!("{:?}", package.loads()), &["'Año'"]);
}

#[test]
fn file_names_become_function_names() {
    let package = Crate::new(&[("loads/._junk.sql", "\0"), ("loads/.old/a.sql", "?"), ("loads/notes.txt", "?")]);
    for name in ["01-stock.sql", "Año.SQL", "Dim Product.sql", "dwh.DimDate.sql", "move.sql", "self.sql"] {
        package.write(&format!("loads/{name}"), DIMENSION);
    }
    assert_eq!(package.order(), "_01_stock año dim_product dwh_dim_date move self_");
    assert_mentions(&code(&package), &["fnr#move("]);
    package.write("loads/--.sql", DIMENSION);
    package.assert_error(&["loads/--.sql", "makes no name for a Rust function"]);
}

#[test]
fn a_folder_of_loads_that_is_not_read_draws_a_warning() {
    for file in ["loads/dim.sql", "loads/sales/DIM.SQL"] {
        let package = Crate::new(&[("crono.toml", ""), (file, DIMENSION)]);
        assert_mentions(&package.build("warning").concat(), &["`loads`", "is not read", "add `loads = \"loads\"`"]);
        package.write("crono.toml", "loads = \"loads\"");
        assert_eq!((package.build("warning").len(), package.order().as_str()), (0, "dim"));
    }
    for (config, file) in [
        ("", "loads/notes.txt"),
        ("", "loads/.old/schema.sql"),
        ("snapshot = 'loads'", "loads/schema.sql"),
        ("snapshot = './loads/schema.sql'", "loads/schema.sql"),
    ] {
        assert_eq!(Crate::new(&[("crono.toml", config), (file, SNAPSHOT)]).build("warning"), [""; 0], "{config}");
    }
}

#[cfg(unix)]
#[test]
fn symbolic_links_among_the_loads_are_followed() {
    let package = Crate::new(&[("shared/deep/dim.sql", DIMENSION), ("other/fact.sql", crate::FACT)]);
    let link = |place: &str, name: &str| std::os::unix::fs::symlink(place, package.path(name)).unwrap();
    link("../shared", "loads/shared");
    link("../other", "shared/other");
    link("../schema.sql", "loads/schema.sql");
    link("nowhere", "loads/.#dim.sql");
    assert_eq!(package.order(), "dim fact");

    for (place, problem) in [("../../loads", "form a cycle"), ("..", "form a cycle"), ("nowhere", "cannot be followed")]
    {
        link(place, "shared/deep/odd");
        package.assert_error(&["the symbolic link loads/shared/deep/odd ", problem, "help: point the link elsewhere"]);
        fs::rename(package.path("shared/deep/odd"), package.path("odd")).unwrap();
        assert_eq!(package.order(), "dim fact");
    }
}

#[test]
fn leading_comments_are_prose() {
    let comments = "-- ======\n/**** Customers ****/\n--\n--      indented\n/*\n * ```\n * code\n * ```\n */\n";
    let code = code(&Crate::new(&[("loads/a.sql", &format!("{comments}{DIMENSION} -- later"))]));
    let lines =
        code.split("#[doc=\"").skip(1).filter_map(|rest| rest.split('"').next()).filter(|line| !line.is_empty());
    assert_eq!(
        lines.take(4).map(|line| line.split('`').next().unwrap()).collect::<Vec<_>>(),
        ["Customers", "indented", "code", "Writtenin"]
    );
}

#[test]
fn mistakes_are_shown_at_their_line() {
    for (declaration, place, message) in [
        ("@a itn", "2:12", "unknown type `itn`"),
        ("@a timestamp", "2:12", "write `datetime2`"),
        ("@a int, @A int", "2:17", "`@A` is already a parameter"),
        ("@a int, @a int = 1", "2:17", "already a parameter or a variable"),
        ("@a int, @a_b int, @aB int", "2:27", "both be `a_b`"),
        ("@a int, @_ int", "2:17", "makes no name"),
    ] {
        let text = format!("-- ñ\nDECLARE {declaration}\n{DIMENSION} WHERE CustomerID > @a");
        Crate::new(&[("loads/a.sql", &text)]).assert_error(&[&format!("loads/a.sql:{place}: "), message]);
    }
    Crate::new(&[("loads/empty.sql", "")]).assert_error(&["loads/empty.sql:1:1: "]);
}

#[test]
fn warnings_go_to_cargo_unless_a_macro_shows_them() {
    let text = "UPDATE t SET A = s.B FROM src.Nulls t JOIN src.Nulls s ON t.A <> s.B";
    let package =
        Crate::new(&[("schema.sql", "CREATE TABLE src.Nulls (A int NULL, B int NULL)"), ("loads/a.sql", text)]);
    let alone = package.build("warning");
    assert_mentions(&alone[0], &["a.sql:1:"]);
    package.write("src/lib.rs", crate::merge(&[("b", text)]));
    assert_eq!(crono_core::pipeline::compile(package.root()).warnings.len(), 2);
    assert_eq!(package.build("warning"), alone);
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the feature `duckdb`")]
async fn parameters_keep_their_declared_types() {
    let text = "DECLARE @Code varchar(3), @Day date, @Tag varbinary(2), @Twice nvarchar(6) = @Code + @Code
                MERGE dwh.T SELECT @Code #Code, @Day Day, @Twice Twice, datalength(@Tag) Size";
    let load = &Crate::new(&[("loads/a.sql", text)]).loads()[0];
    assert_eq!(load.target().unwrap().table.columns[0].ty.to_string(), "varchar(3)");
    let warehouse = &mut Warehouse::connect("duckdb::memory:").await.unwrap();
    let day = Value::Date(NaiveDate::from_ymd_opt(2026, 1, 2).unwrap());
    let arguments = |code: &str, tag: &[u8]| [Value::Text(code.to_owned()), day.clone(), Value::Binary(tag.to_vec())];
    run(warehouse, load, ("a.sql", 1), &arguments("año", b"12")).await.unwrap();
    for too_long in [arguments("four", b"12"), arguments("abc", b"123")] {
        let error = run(warehouse, load, ("a.sql", 1), &too_long).await.unwrap_err();
        assert!(matches!(error, Error::Parameter { .. }), "{error}");
    }
    let rows = query(warehouse, "SELECT Code, Day, Twice, Size FROM dwh.T").await.unwrap();
    assert_eq!(rows.concat().iter().map(Value::to_string).collect::<Vec<_>>(), ["año", "2026-01-02", "añoaño", "2"]);
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the feature `duckdb`")]
async fn arguments_are_rounded_and_padded_as_on_sql_server() {
    let text = "DECLARE @Minute smalldatetime, @Second datetime2(0), @Tag binary(2), @crono_argument int = 7
                MERGE dwh.T SELECT @crono_argument #K, @Minute M, @Second S, iif(@Tag = 0x6100, 'padded', 'short') Tag";
    let load = &Crate::new(&[("loads/a.sql", text)]).loads()[0];
    let warehouse = &mut Warehouse::connect("duckdb::memory:").await.unwrap();
    let time = Value::DateTime("2026-01-02T03:04:45.6789".parse().unwrap());
    let arguments = |tag: &[u8]| [time.clone(), time.clone(), Value::Binary(tag.to_vec())];
    run(warehouse, load, ("a.sql", 1), &arguments(b"a")).await.unwrap();
    let error = run(warehouse, load, ("a.sql", 1), &arguments(b"abc")).await.unwrap_err();
    assert_mentions(&error.to_string(), &["`Tag` does not fit its SQL type, binary(2)"]);
    let row = query(warehouse, "SELECT K, M, S, Tag FROM dwh.T").await.unwrap().concat();
    let expected = ["7", "2026-01-02 03:05:00", "2026-01-02 03:04:46", "padded"];
    assert_eq!(row.iter().map(Value::to_string).collect::<Vec<_>>(), expected);
}
