//! Crates of many loads over a large snapshot.

use std::path::Path;

use anyhow::{Context, Result};
use crono_core::model::listed;

use crate::programs::write;

const TABLES: usize = 2000;
pub const LOADS: usize = 200;
const LOADS_IN_A_MODULE: usize = 10;
const COLUMNS: [(&str, &str); 10] = [
    ("Code", "varchar(20) NOT NULL"),
    ("Name", "nvarchar(60) NOT NULL"),
    ("Email", "nvarchar(80)"),
    ("ParentId", "int"),
    ("Segment", "smallint"),
    ("Score", "float"),
    ("Balance", "decimal(18,4)"),
    ("Born", "date"),
    ("Seen", "datetime2(6)"),
    ("Active", "bit"),
];

/// Loads in `.sql` files, or in macros.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Files,
    Macros,
}

pub const FORMS: [(Form, &str); 2] = [(Form::Files, "`.sql` files"), (Form::Macros, "macros")];

/// Every second one reads the target of the one before. `named` writes a table.
pub fn query(number: usize, edit: u64, key: &str, named: impl Fn(&str, usize) -> String) -> String {
    let parent = if number % 2 == 1 { named("dwh", number - 1) } else { named("src", (number + 1) % TABLES) };
    format!(
        "SELECT {key}, {}, p.Name AS Parent, t.Balance * {} AS Scaled\nFROM {} t\nLEFT JOIN {parent} p ON p.Id = t.ParentId",
        listed(COLUMNS.map(|(name, _)| format!("t.{name}"))),
        edit + 2,
        named("src", number % TABLES),
    )
}

/// Returns the name and the text of the file that has this load, in the form that an edit has given it.
pub fn file_of_load(form: Form, number: usize, edit: u64) -> (String, String) {
    let load = |at: usize| {
        let query = query(at, if at == number { edit } else { 0 }, "#t.Id", |schema, at| format!("{schema}.T{at}"));
        format!("MERGE HISTORY dwh.T{at}(Sid)\n{query}\nCHECK SNOWFLAKE")
            .replace("HISTORY", ["UPSERT", "HISTORY"][at % 2])
    };
    if form == Form::Files {
        return (format!("loads/load_{number}.sql"), load(number));
    }
    let first = number - number % LOADS_IN_A_MODULE;
    let functions: String = (first..first + LOADS_IN_A_MODULE)
        .map(|at| format!("pub async fn load_{at}() {{\n{}\n}}\n", load(at)))
        .collect();
    (format!("src/loads_{first}.rs"), format!("crono::crono_merge! {{\n{functions}}}\n"))
}

pub fn write_load(folder: &Path, form: Form, number: usize, edit: u64) -> Result<()> {
    let (name, text) = file_of_load(form, number, edit);
    write(folder, &name, &text)
}

pub fn write_crate(folder: &Path, form: Form, loads: usize) -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the benchmark has no checkout")?;
    let manifest = format!(
        "[package]\nname = 'loads_{loads}_{}'\nversion = '0.1.0'\nedition = '2024'\n[workspace]\n\
         [dependencies]\ncrono = {{ path = {:?}, features = ['cli'] }}\n[build-dependencies]\ncrono-core = {{ path = {:?} }}\n",
        form as u8,
        checkout,
        checkout.join("crono-core"),
    );
    write(folder, "Cargo.toml", &manifest)?;
    std::fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    write(folder, "build.rs", "fn main() { crono_core::build() }")?;
    write(folder, "crono.toml", if form == Form::Files { "loads = 'loads'" } else { "" })?;
    let columns = listed(COLUMNS.map(|(name, ty)| format!("\n    {name} {ty}")));
    let table = |number| format!("CREATE TABLE src.T{number} (\n    Id int NOT NULL PRIMARY KEY,{columns}\n);\nGO\n");
    write(folder, "schema.sql", &(0..TABLES).map(table).collect::<String>())?;
    let modules = (0..loads)
        .step_by(LOADS_IN_A_MODULE)
        .filter(|_| form == Form::Macros)
        .map(|first| format!("pub mod loads_{first};\n"));
    let main = modules.collect::<String>() + "fn main() -> std::process::ExitCode { crono::pipeline!().cli() }";
    write(folder, "src/main.rs", &format!("#![allow(dead_code)]\n{main}"))?;
    (0..loads).try_for_each(|number| write_load(folder, form, number, 0))
}
