//! Trino with Iceberg tables.
//!
//! Trino has no transactions, so a session keeps one of its own. It pins each table that it reads, and stages each
//! write in a work table, which later statements read together with the pinned rows. A commit publishes the target's
//! changes in one statement. A journal lets any later run finish the commit's other steps.

mod aliases;
mod catalog;
mod client;
mod constraints;
mod defining;
mod errors;
mod journal;
mod keys;
mod measuring;
mod numbering;
mod plans;
mod properties;
mod publishing;
mod queries;
mod resolving;
mod settings;
mod staged;
mod statement;
mod structure;
mod transactions;
mod upkeep;
mod values;
mod work;
mod writing;

use std::collections::HashMap;

use async_trait::async_trait;
use crono_core::dialect::Dialect;
use crono_core::dialect::trino::Trino;
use crono_core::model::{Engine, Name, SqlType};

use super::{Connector, Rows, Session};
use crate::Error;
use client::Client;
use settings::Settings;
use transactions::Transaction;

const SQL: &dyn Dialect = &Trino;

fn text(text: &str) -> String {
    SQL.text(text, SqlType::LONG_TEXT)
}

pub struct Cluster(Client);

impl Cluster {
    pub fn at(url: &str) -> Result<Self, Error> {
        Client::new(Settings::read(url)?).map(Self)
    }
}

#[async_trait]
impl Connector for Cluster {
    fn engine(&self) -> Engine {
        Engine::Trino
    }

    /// Trino has no connection to open, so a first query shows whether the login and the catalog are right.
    async fn open(&self) -> Result<Box<dyn Session>, Error> {
        let mut client = self.0.clone();
        client.run("SELECT 1 FROM information_schema.schemata LIMIT 1").await.map_err(errors::Failure::of_login)?;
        Ok(Box::new(Connection { client, transaction: None, variables: HashMap::new(), is_usable: true }))
    }
}

struct Connection {
    client: Client,
    transaction: Option<Transaction>,
    /// Each variable's value is kept as a constant in SQL.
    variables: HashMap<Name, String>,
    is_usable: bool,
}

impl Connection {
    /// Sends a statement just as it is.
    async fn rows(&mut self, sql: &str) -> Result<Rows, Error> {
        Ok(self.client.run(sql).await?.rows)
    }
}

impl Session for Connection {
    fn engine(&self) -> Engine {
        Engine::Trino
    }

    fn is_usable(&self) -> bool {
        self.is_usable
    }
}
