//! The engines that tests can reach, and throw-away databases on those that are servers.

use crono::__private as internals;
use crono::Warehouse;
use crono::uuid::Uuid;
use crono_core::model::Engine;
use tokio::sync::{Mutex, MutexGuard};

/// Each engine, and its URL unless it is absent.
pub fn engines() -> [(Engine, Option<String>); 4] {
    let server = |variable| std::env::var(variable).ok().filter(|url| !url.is_empty());
    [
        (Engine::DuckDb, cfg!(feature = "duckdb").then(|| "duckdb::memory:".to_owned())),
        (Engine::Postgres, server("CRONO_TEST_POSTGRES_URL").filter(|_| cfg!(feature = "postgres"))),
        (Engine::SqlServer, server("CRONO_TEST_SQLSERVER_URL")),
        (Engine::Trino, server("CRONO_TEST_TRINO_URL").filter(|_| cfg!(feature = "trino"))),
    ]
}

/// A load takes seconds on Trino, so `cargo xtask test` runs only the tests whose names start with one of these.
const SHORT_SELECTION: [&str; 7] = [
    "dimensions::timelines::a_late_event",
    "trino_only::text_stays_text",
    "trino_only::every_type_of_parameter_arrives",
    "trino_only::an_overtaken_load_starts_again",
    "trino_only::upkeep_and_the_next_run_settle_a_commit",
    "trino_only::a_load_refuses_to_change_a_key_that_its_target_has_twice",
    "trino_only::a_column_that_is_added_again_has_lost_its_values",
];

pub fn is_chosen(test: &str) -> bool {
    let limited = test.strip_prefix("trino::").filter(|_| std::env::var_os("CRONO_TEST_TRINO_SHORT").is_some());
    limited.is_none_or(|case| SHORT_SELECTION.iter().any(|start| case.starts_with(start)))
}

/// Babelfish fails when two sessions create or drop a database at once.
static SERVER_CATALOG: Mutex<()> = Mutex::const_new(());

/// Trino cannot create a catalog, so the cases take turns with the one that its URL names.
static TRINO_CATALOG: Mutex<()> = Mutex::const_new(());

pub struct ServerDatabase {
    pub url: String,
    pub name: String,
    engine: Engine,
    /// To the server's own database.
    connection: Warehouse,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl ServerDatabase {
    pub async fn create(engine: Engine, url: &str) -> Self {
        if engine == Engine::Trino {
            return Self::in_trino(url).await;
        }
        let _turn = SERVER_CATALOG.lock().await;
        let name = format!("crono_test_{}", &Uuid::new_v4().simple().to_string()[..12]);
        let mut connection = Warehouse::connect(url).await.unwrap();
        connection.execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        let separator = match (url.contains("://"), url.contains('?')) {
            (false, _) => ';',
            (true, true) => '&',
            (true, false) => '?',
        };
        let setting = if engine == Engine::Postgres { "dbname" } else { "database" };
        Self { url: format!("{url}{separator}{setting}={name}"), name, engine, connection, _turn: None }
    }

    /// The catalog is emptied before a case, and not after it, so that one that is killed spoils no other.
    async fn in_trino(url: &str) -> Self {
        let turn = TRINO_CATALOG.lock().await;
        let mut connection = Warehouse::connect(url).await.unwrap();
        let mut texts = async |sql| -> Vec<String> {
            internals::query(&mut connection, sql).await.unwrap().concat().iter().map(ToString::to_string).collect()
        };
        let name = texts("SELECT current_catalog").await.concat();
        assert!(name.contains("test"), "the tests drop every schema of the catalog, so its name must contain `test`");
        // Trino's file metastore lists a name that has an apostrophe in a way that it cannot drop.
        let misnamed = r#"SELECT format('DROP TABLE "%s"."%s"', table_schema, replace(table_name, '%27', ''''))
            FROM information_schema.tables WHERE strpos(table_name, '%27') > 0"#;
        let (removals, schemas) = (texts(misnamed).await, texts("SHOW SCHEMAS").await);
        connection.execute(&removals.join(";")).await.unwrap();
        for schema in schemas.iter().filter(|it| !["information_schema", "system"].contains(&it.as_str())) {
            let name = schema.replace("%27", "'").replace('"', "\"\"");
            connection.execute(&format!("DROP SCHEMA \"{name}\" CASCADE")).await.unwrap();
        }
        Self { url: url.to_owned(), name, engine: Engine::Trino, connection, _turn: Some(turn) }
    }

    pub async fn remove(mut self) {
        if self.engine == Engine::Trino {
            return;
        }
        // The server takes a moment to notice that the case's connections have closed.
        let force = if self.engine == Engine::Postgres { " (FORCE)" } else { "" };
        for _ in 0..100 {
            let turn = SERVER_CATALOG.lock().await;
            if self.connection.execute(&format!("DROP DATABASE {}{force}", self.name)).await.is_ok() {
                return;
            }
            drop(turn);
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        panic!("the database {} is still in use", self.name);
    }
}
