//! Drives `crono lsp` as an editor would.

mod answers;
mod diagnostics;
mod editor;
mod robustness;

use editor::Editor;

const SNAPSHOT: &str = "CREATE TABLE src.Sale (SaleID int NOT NULL PRIMARY KEY, CustomerID int NOT NULL, Amount money);
-- The customers.
CREATE TABLE src.Customer (
    CustomerID int NOT NULL PRIMARY KEY,
    Name nvarchar(50) NOT NULL,
    [Post Code] char(5)
);";
const DIMENSION: &str = "MERGE dwh.Dim(Sid)\nSELECT #CustomerID, Name Customer FROM src.Customer";
const FACT: &str = "MERGE dwh.Fact SELECT #SaleID, d.Customer FROM src.Sale JOIN dwh.Dim d USING CustomerID";

/// The pipeline has `dim` and `fact` in `.sql` files, and a library with no loads.
fn shop() -> Editor {
    Editor::start(&[
        ("crono.toml", "loads = 'loads'"),
        ("schema.sql", SNAPSHOT),
        ("loads/dim.sql", DIMENSION),
        ("loads/fact.sql", FACT),
        ("src/lib.rs", ""),
    ])
}

fn in_macro(name: &str, body: &str) -> String {
    format!("// Añejo 🦀\ncrono::{name}! {{\n    async fn own(since: i32) {{\n        {body}\n    }}\n}}\n")
}
