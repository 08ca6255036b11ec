//! A throw-away database, with the snapshot that describes it.

use std::fs;

use crono::__private::{self as internals, Value};
use crono::chrono::{TimeZone, Utc};
use crono::pipeline::Pipeline;
use crono::{Error, LoadReport, Warehouse};
use crono_core::compile::{Compiler, Definition};
use crono_core::model::{CompiledLoad, CompiledQuery, Engine, Parameter, Table, listed};
use crono_core::project::Project;

use crate::servers::ServerDatabase;

pub struct Database {
    pub warehouse: Warehouse,
    /// The name of the case that runs here.
    pub case: &'static str,
    pub engine: Engine,
    /// Loads are compiled for these engines.
    pub engines: Vec<Engine>,
    pub url: String,
    /// `crono.toml`, but for its `engines`.
    pub config: String,
    /// Set by a case that this engine cannot show.
    pub skipped: Option<&'static str>,
    snapshot: String,
    server: Option<ServerDatabase>,
}

/// Inserted, updated, deleted, unchanged and skipped, after checking that they add up.
pub fn counts(report: &LoadReport) -> [u64; 5] {
    let (unchanged, skipped) = (report.unchanged.unwrap(), report.skipped.unwrap());
    assert_eq!(report.source_rows, Some(report.inserted + report.updated + unchanged + skipped));
    [report.inserted, report.updated, report.deleted, unchanged, skipped]
}

fn as_text(rows: &[Vec<Value>]) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::DateTime(_) => value.to_string().trim_end_matches(" 00:00:00").to_owned(),
        _ => value.to_string(),
    };
    rows.iter().map(|row| row.iter().map(text).collect::<Vec<_>>().join("|")).collect()
}

impl Database {
    pub async fn create(engine: Engine, url: &str) -> Self {
        let server = if engine == Engine::DuckDb { None } else { Some(ServerDatabase::create(engine, url).await) };
        let url = server.as_ref().map_or(url, |database| &database.url).to_owned();
        let warehouse = Warehouse::connect(&url).await.unwrap();
        // Trino refuses more than the others, which must not keep a case from running on those.
        let engines = Engine::ALL.into_iter().filter(|&it| it != Engine::Trino || it == engine).collect();
        Self {
            warehouse,
            case: "",
            engine,
            engines,
            url,
            config: String::new(),
            skipped: None,
            snapshot: String::new(),
            server,
        }
    }

    pub async fn remove(self) {
        drop(self.warehouse);
        if let Some(database) = self.server {
            database.remove().await;
        }
    }

    /// Marks the case as skipped if it runs on one of these engines, and returns whether it does.
    pub fn skips_on(&mut self, engines: &[Engine], reason: &'static str) -> bool {
        self.skipped = engines.contains(&self.engine).then_some(reason);
        self.skipped.is_some()
    }

    /// Whether the engine stores a text's length, and builds indexes that are no keys.
    pub fn has_lengths_and_indexes(&self) -> bool {
        matches!(self.engine, Engine::SqlServer | Engine::Postgres)
    }

    pub async fn is_babelfish(&mut self) -> bool {
        self.engine == Engine::SqlServer && self.rows("SELECT CAST(SERVERPROPERTY('Babelfish') AS int)").await == ["1"]
    }

    pub fn project(&self) -> Project {
        Project::from_text(&self.whole_config(), &self.snapshot).unwrap_or_else(|error| panic!("{error}"))
    }

    fn whole_config(&self) -> String {
        format!("engines = {:?}\n{}", self.engines.iter().map(|engine| engine.key()).collect::<Vec<_>>(), self.config)
    }

    /// Builds a crate of `.sql` loads, each a name and a text.
    pub fn pipeline(&self, loads: &[(&str, &str)]) -> Pipeline {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
        fs::create_dir(folder.path().join("loads")).unwrap();
        write("crono.toml", &format!("loads = 'loads'\n{}", self.whole_config()));
        write("schema.sql", &self.snapshot);
        loads.iter().for_each(|(name, text)| write(&format!("loads/{name}.sql"), text));
        let compilation = crono_core::pipeline::compile(folder.path());
        let pipeline = compilation.pipeline().unwrap_or_else(|errors| panic!("{}", listed(errors)));
        crate::tsql::record(&self.project(), &pipeline.loads.iter().map(|load| load.load.clone()).collect::<Vec<_>>());
        internals::pipeline_of("test", pipeline.clone())
    }

    /// Adds tables to the snapshot alone.
    pub fn declare(&mut self, definitions: &str) -> Vec<Table> {
        let known = self.project().catalog.tables().len();
        self.snapshot += &format!("{definitions}\n");
        self.project().catalog.tables().into_iter().skip(known).cloned().collect()
    }

    /// Adds tables to the snapshot and to the database.
    pub async fn create_tables(&mut self, definitions: &str) -> Vec<Table> {
        let tables = self.declare(definitions);
        for table in &tables {
            internals::create_table(&mut self.warehouse, table).await.unwrap();
        }
        tables
    }

    pub fn forget_tables(&mut self) {
        self.snapshot.clear();
    }

    /// Runs SQL that every engine reads alike.
    pub async fn execute(&mut self, sql: &str) {
        if self.engine == Engine::Trino && sql.starts_with("CREATE TABLE") {
            return self.create_in_trino(sql).await;
        }
        // Trino converts no text to a date or a number, and the driver casts each value to its column's type.
        let needs_driver = ["INSERT INTO", "UPDATE "].iter().any(|words| sql.contains(words));
        if self.engine == Engine::Trino && needs_driver {
            return drop(self.rows(sql).await);
        }
        let sql = &self.respelled(sql);
        self.warehouse.execute(sql).await.unwrap_or_else(|error| panic!("{error}\n{sql}"));
    }

    /// Only the driver gives a table its keys there.
    async fn create_in_trino(&mut self, definitions: &str) {
        assert!(
            !definitions.contains("DEFAULT") && !definitions.contains("CHECK"),
            "Trino cannot keep a default or a check of {definitions}"
        );
        for table in Project::from_text("", definitions).unwrap().catalog.tables() {
            internals::create_table(&mut self.warehouse, table).await.unwrap();
        }
    }

    fn respelled(&self, sql: &str) -> String {
        if self.engine == Engine::Trino { super::trino::respelled(sql) } else { sql.to_owned() }
    }

    /// Replaces a table's rows with those of a `VALUES` list, which may be empty.
    pub async fn fill(&mut self, table: &str, rows: &str) {
        self.execute(&format!("DELETE FROM {table}")).await;
        if !rows.is_empty() {
            self.execute(&format!("INSERT INTO {table} VALUES {rows}")).await;
        }
    }

    /// Each row as its values between `|`. Midnight is left out of a date and time.
    pub async fn rows(&mut self, sql: &str) -> Vec<String> {
        let sql = &self.respelled(sql);
        let rows = internals::query(&mut self.warehouse, sql).await.unwrap_or_else(|error| panic!("{error}\n{sql}"));
        as_text(&rows)
    }

    /// Compiles a query that can read the targets of these loads.
    pub fn compile_query(&self, text: &str, loads: &[&str]) -> CompiledQuery {
        self.try_compile_query(text, loads).unwrap_or_else(|message| panic!("{message}"))
    }

    pub fn try_compile_query(&self, text: &str, loads: &[&str]) -> Result<CompiledQuery, String> {
        let project = self.project();
        let mut compiler = Compiler::new(&project);
        let loads: Vec<CompiledLoad> = loads
            .iter()
            .filter_map(|text| compiler.compile(Definition { name: "test_load", text, parameters: &[] }).load)
            .collect();
        let outcome = compiler.compile_query(Definition { name: "test_query", text, parameters: &[] });
        let messages: Vec<String> = outcome.diagnostics.iter().map(|diagnostic| diagnostic.excerpt(text, 1)).collect();
        let query = outcome.query.ok_or_else(|| messages.join("\n"))?;
        crate::tsql::record_query(&project, &loads, &query);
        Ok(query)
    }

    /// The rows of a Crono SQL query, in the form of `rows`.
    pub async fn fetch(&mut self, query: &CompiledQuery) -> Result<Vec<String>, Error> {
        Ok(as_text(&internals::fetch(&mut self.warehouse, query, ("queries.rs", 1), &[]).await?))
    }

    /// The load's target as the engine's catalog has it.
    pub async fn live_table(&mut self, load: &CompiledLoad) -> Option<Table> {
        internals::describe(&mut self.warehouse, &load.target().unwrap().table).await.unwrap()
    }

    /// Fixes the clock at the start of this day of January 2026.
    pub fn day(&mut self, day: u32) {
        self.warehouse.set_as_of(Utc.with_ymd_and_hms(2026, 1, day, 0, 0, 0).unwrap());
    }

    pub fn compile(&self, text: &str) -> CompiledLoad {
        let [load] = self.compile_all([text], &[]);
        load
    }

    /// Compiles loads as one macro invocation would, each with these parameters.
    pub fn compile_all<const N: usize>(&self, texts: [&str; N], parameters: &[Parameter]) -> [CompiledLoad; N] {
        let project = self.project();
        let mut compiler = Compiler::new(&project);
        texts.iter().for_each(|text| compiler.foresee(text));
        let loads = texts.map(|text| {
            let outcome = compiler.compile(Definition { name: "test_load", text, parameters });
            let messages: Vec<String> =
                outcome.diagnostics.iter().map(|diagnostic| diagnostic.excerpt(text, 1)).collect();
            outcome.load.unwrap_or_else(|| panic!("{}", messages.join("\n")))
        });
        crate::tsql::record(&project, &loads);
        loads
    }

    pub async fn try_run(&mut self, load: &CompiledLoad, arguments: &[Value]) -> Result<LoadReport, Error> {
        internals::run(&mut self.warehouse, load, ("loads.rs", 1), arguments).await
    }

    pub async fn run(&mut self, load: &CompiledLoad) -> LoadReport {
        self.try_run(load, &[]).await.unwrap_or_else(|error| panic!("{error}"))
    }

    pub async fn refusal(&mut self, load: &CompiledLoad) -> Error {
        self.try_run(load, &[]).await.expect_err("the load should be refused")
    }
}
