//! The engines that tests can reach, and throw-away databases on those that are servers.

use crono::Warehouse;
use crono::uuid::Uuid;
use crono_core::model::Engine;

/// Each engine, and its URL unless it is absent.
pub fn engines() -> [(Engine, Option<String>); 3] {
    let server = |variable| std::env::var(variable).ok().filter(|url| !url.is_empty());
    [
        (Engine::DuckDb, cfg!(feature = "duckdb").then(|| "duckdb::memory:".to_owned())),
        (Engine::Postgres, server("CRONO_TEST_POSTGRES_URL").filter(|_| cfg!(feature = "postgres"))),
        (Engine::SqlServer, server("CRONO_TEST_SQLSERVER_URL")),
    ]
}

/// Babelfish fails when two sessions create or drop a database at once.
static SERVER_CATALOG: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub struct ServerDatabase {
    pub url: String,
    pub name: String,
    engine: Engine,
    /// To the server's own database.
    connection: Warehouse,
}

impl ServerDatabase {
    pub async fn create(engine: Engine, url: &str) -> Self {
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
        Self { url: format!("{url}{separator}{setting}={name}"), name, engine, connection }
    }

    pub async fn remove(mut self) {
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
