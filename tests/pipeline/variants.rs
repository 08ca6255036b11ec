//! A `.sql` load and `crono.toml` as editors save them and as people paste them.

use crate::Crate;

const SNAPSHOT: &str = "CREATE TABLE src.Sale (SaleID int NOT NULL PRIMARY KEY, Año int NOT NULL)";
const LOAD: &str = "-- Ventas\nMERGE dwh.Sale\nSELECT #SaleID, Año - 1 Antes, N'Señal' Label\nFROM src.Sale\n";
const CONFIG: &str = "# Almacén\nloads = \"loads\"\nengines = [\"duckdb\"]\n[audit]\nopen_end = \"2999-12-31\"\n";

fn clean() -> Crate {
    Crate::new(&[("schema.sql", SNAPSHOT), ("loads/sale.sql", LOAD), ("crono.toml", CONFIG)])
}

#[test]
fn line_ends_and_blanks_change_nothing() {
    let expected = clean().loads();
    for (file, text) in [("loads/sale.sql", LOAD), ("crono.toml", CONFIG)] {
        for variant in [
            text.replace('\n', "\r\n"),
            text.replacen('\n', "\r\n", 2),
            text.replace('\n', " \n"),
            text.trim_end().to_owned(),
            format!("{text}\n   \n\n"),
            format!("\u{feff}{text}"),
        ] {
            let package = clean();
            package.write(file, &variant);
            assert_eq!(package.loads(), expected, "{variant:?}");
        }
    }
    for variant in [LOAD.replace('\n', "\r"), LOAD.replace(' ', "\u{a0}")] {
        let package = clean();
        package.write("loads/sale.sql", &variant);
        assert_eq!(package.loads()[0].target().unwrap().table, expected[0].target().unwrap().table, "{variant:?}");
    }
}

#[test]
fn a_variant_that_is_refused_is_told_its_cause() {
    for (file, variant, cause) in [
        ("loads/sale.sql", LOAD.replace('\'', "’"), "curled this quote"),
        ("loads/sale.sql", format!("\u{1b}[32m{LOAD}\u{1b}[0m"), "a terminal's colour code"),
        ("loads/sale.sql", LOAD.replace(" - ", " – "), "changed this dash"),
        ("loads/sale.sql", LOAD.replace("Año", "An\u{303}o"), "`Año`? One of the two stores its accents"),
        ("schema.sql", SNAPSHOT.replace("Año", "An\u{303}o"), "`An\u{303}o`? One of the two stores its accents"),
        ("loads/sale.sql", LOAD.replace("Señal", "Señal\0"), "sale.sql:3: this line is not text"),
        ("loads/sale.sql", String::new(), "this load is empty"),
        ("crono.toml", CONFIG.replace('\n', "\r"), "carriage return"),
        ("crono.toml", format!("```toml\n{CONFIG}```\n"), "code fence"),
        ("crono.toml", CONFIG.replace("loads =", "loads\u{a0}="), "no-break space"),
        ("crono.toml", CONFIG.replace("\"loads\"", "“loads”"), "curly quote"),
        ("crono.toml", CONFIG.replace("duckdb", "DuckDB"), "did you mean `duckdb`?"),
        ("crono.toml", CONFIG.replace("\"loads\"", "\"ｌｏａｄｓ\""), "cannot list the loads"),
        ("crono.toml", CONFIG.replace("2999-12-31", "31/12/2999"), "such as \"9999-12-31\""),
    ] {
        let package = clean();
        package.write(file, variant);
        package.assert_error(&[cause]);
    }
}
