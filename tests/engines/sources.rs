//! Loads over tables that live elsewhere. A case that needs a second database runs once for each engine of it.

/// Lists cases that each take the warehouse and a [`Remote`].
macro_rules! cases_with_each_source {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[$crate::harness::Case] = &[$(
            cases_with_each_source!(@ $case, DuckDb, "duckdb"),
            cases_with_each_source!(@ $case, Postgres, "postgres"),
            cases_with_each_source!(@ $case, SqlServer, "sqlserver"),
        )*];
    };
    (@ $case:ident, $engine:ident, $key:literal) => {
        $crate::harness::Case {
            name: concat!(module_path!(), "::", stringify!($case), "::from_", $key),
            run: |db| Box::pin(async move {
                let Some(mut remote) = $crate::sources::Remote::beside(db, crono_core::model::Engine::$engine).await else { return };
                $case(db, &mut remote).await;
                remote.db.remove().await;
            }),
        }
    };
}

pub mod dated_files;
pub mod files;
pub mod filters;
pub mod loads;
pub mod new_files;
pub mod values;

use std::fs;

use crono_core::model::Engine;
use tempfile::TempDir;

use crate::harness::Database;

/// The source `erp`, whose schema is `src`.
pub struct Remote {
    pub db: Database,
    _folder: TempDir,
}

impl Remote {
    pub async fn beside(warehouse: &mut Database, engine: Engine) -> Option<Self> {
        let url = crate::servers::engines().into_iter().find(|(other, _)| *other == engine)?.1;
        warehouse.skipped = url.is_none().then_some("the source's engine is absent");
        let folder = TempDir::new().unwrap();
        let file = format!("duckdb:{}", folder.path().join("erp.duckdb").display());
        let db = Database::create(engine, &url.map(|url| if engine == Engine::DuckDb { file } else { url })?).await;
        warehouse.config = source("erp", engine.key(), "src");
        warehouse.warehouse.set_source("erp", &db.url);
        Some(Self { db, _folder: folder })
    }

    /// Adds tables to the source, and to the warehouse's snapshot.
    pub async fn create_tables(&mut self, warehouse: &mut Database, definitions: &str) {
        warehouse.declare(definitions);
        self.db.create_tables(definitions).await;
    }
}

fn source(name: &str, kind: &str, schema: &str) -> String {
    format!("[sources.{name}]\nkind = '{kind}'\nschemas = ['{schema}']\n")
}

/// The source `files`, whose schema is `landing`.
pub struct Folder(TempDir);

impl Folder {
    pub fn beside(warehouse: &mut Database) -> Self {
        let folder = TempDir::new().unwrap();
        warehouse.config += &source("files", "csv", "landing");
        warehouse.warehouse.set_source("files", folder.path());
        Self(folder)
    }

    /// As the folder's only file.
    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::read_dir(self.0.path()).unwrap().for_each(|entry| fs::remove_file(entry.unwrap().path()).unwrap());
        self.add(name, contents);
    }

    /// Sets the source beside a table `landing.Sales`, which is made of the files `sales_*.csv`.
    pub fn of_sales(warehouse: &mut Database) -> Self {
        let folder = Self::beside(warehouse);
        warehouse.config +=
            "[sources.files.tables.Sales]\nfiles = 'sales_*.csv'\nfile_column = 'FileName'\nline_column = 'Line'\n";
        warehouse.declare(
            "CREATE TABLE landing.Sales (Id int NOT NULL, Amount int, FileName nvarchar(20) NOT NULL, Line bigint NOT NULL)",
        );
        folder
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.0.path().join(name)).unwrap();
    }

    pub fn add(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }
}

#[track_caller]
pub fn assert_says(error: &crono::Error, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(error.to_string().contains(part), "`{part}` is not in:\n{error}"));
}
