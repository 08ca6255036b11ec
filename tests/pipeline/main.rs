//! The build script without Cargo, on crates in temporary folders.

mod after;
mod cache;
mod calls;
mod cargo;
mod checks;
#[path = "../engines/properties/dice.rs"]
mod dice;
mod digest;
mod discovery;
mod disputes;
mod files;
mod lineage;
mod offline;
mod order;
mod procedure_order;
mod procedures;
mod renames;
mod soundness;
mod variants;
mod views;

use std::fs;
use std::path::{Path, PathBuf};

use crono_core::diagnostic::Message;
use crono_core::model::{CompiledLoad, CompiledPipeline};
use crono_core::pipeline::{build_script_output, compile};
use tempfile::TempDir;

const CONFIG: &str = "loads = \"loads\"\nengines = [\"sqlserver\", \"duckdb\", \"postgres\"]";

const SNAPSHOT: &str = "
    CREATE TABLE src.Customer (CustomerID int NOT NULL PRIMARY KEY, Name nvarchar(50) NOT NULL);
    CREATE TABLE src.Sale (SaleID int NOT NULL PRIMARY KEY, CustomerID int NOT NULL, Amount money NOT NULL);";

const DIMENSION: &str = "MERGE dwh.Dim(Sid) SELECT #CustomerID, Name FROM src.Customer";
const FACT: &str = "MERGE dwh.Fact SELECT #SaleID, d.Sid, d.Name, Amount FROM src.Sale JOIN dwh.Dim d USING CustomerID";

struct Crate(TempDir);

impl Crate {
    fn new(files: &[(&str, &str)]) -> Self {
        let this = Self(TempDir::new().unwrap());
        ["src", "loads", "out"].iter().for_each(|folder| fs::create_dir(this.path(folder)).unwrap());
        for (name, text) in [("crono.toml", CONFIG), ("schema.sql", SNAPSHOT)].iter().chain(files) {
            this.write(name, text);
        }
        this
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    fn loads(&self) -> Vec<CompiledLoad> {
        self.pipeline().loads.into_iter().map(|load| load.load).collect()
    }

    #[track_caller]
    fn pipeline(&self) -> CompiledPipeline {
        compile(self.root()).pipeline().unwrap_or_else(|errors| panic!("{}", printed(errors).join("\n"))).clone()
    }

    #[track_caller]
    fn order(&self) -> String {
        self.loads().into_iter().map(|load| load.name).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn assert_error(&self, parts: &[&str]) {
        let errors = compile(self.root()).pipeline().err().map(printed).unwrap_or_default();
        assert_eq!(errors.len(), 1, "{}", errors.join("\n"));
        assert_mentions(&errors[0], parts);
    }

    /// Runs the build script, and gives the values of its instructions of one kind.
    fn build(&self, instruction: &str) -> Vec<String> {
        let (lines, prefix) =
            (build_script_output(self.root(), "a-crate", &self.path("out")), format!("cargo::{instruction}="));
        assert!(lines.iter().all(|line| line.starts_with("cargo::") && !line.contains('\n')), "{lines:?}");
        lines.iter().filter_map(|line| line.strip_prefix(&prefix)).map(str::to_owned).collect()
    }
}

fn printed(messages: &[Message]) -> Vec<String> {
    messages.iter().map(|message| message.to_string().replace('\\', "/")).collect()
}

/// The inside of a macro call, with a line for each load.
fn functions(loads: &[(&str, &str)]) -> String {
    loads.iter().map(|(name, body)| format!("async fn {name}() {{ {body} }}\n")).collect()
}

/// A macro call whose first load is on its second line.
fn merge(loads: &[(&str, &str)]) -> String {
    format!("crono::crono_merge! {{\n{}}}\n", functions(loads))
}

/// Each load is in a `.sql` file, and the files are in this order.
fn in_files(loads: &[&str]) -> Crate {
    let names = Vec::from_iter((0..loads.len()).map(|position| format!("loads/load{position}.sql")));
    Crate::new(&Vec::from_iter(names.iter().map(String::as_str).zip(loads.iter().copied())))
}

/// Each load in a macro call of its own.
fn apart(loads: &[(&str, &str)]) -> Crate {
    Crate::new(&[("src/lib.rs", &loads.iter().map(|load| merge(&[*load])).collect::<String>())])
}

#[track_caller]
fn assert_mentions(message: &(impl ToString + ?Sized), parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in:\n{message}");
}
