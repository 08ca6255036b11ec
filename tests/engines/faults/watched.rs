//! A warehouse that asks the test before each step that it sends to the engine.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use crono::__private::{
    self as internals, Batches, Capacity, Catalog, Closing, Connector, Ddl, Lock, Outlet, Queries, Session,
    Transactions, Value,
};
use crono::chrono::NaiveDateTime;
use crono::{Error, LoadReport, Warehouse};
use crono_core::dialect::views::ViewSql;
use crono_core::model::{
    Alteration, Column, CompiledLoad, Engine, Name, Renaming, SchemaChange, SqlType, Table, TableName, Validity,
    WantedKey,
};
use tokio::sync::{mpsc, oneshot};

type Outcome = Result<LoadReport, Error>;
type Question = (String, oneshot::Sender<Verdict>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Proceed,
    /// The engine refuses a statement in the step's place.
    Refuse,
    /// The same, with an error that is worth a retry.
    Conflict,
    /// The step runs, but its answer is lost with the connection.
    Cut,
    /// The same, with an error that is worth a retry, as in a failover.
    Failover,
    /// The load's future is dropped.
    Drop,
    /// The engine's clock reads this.
    Clock(NaiveDateTime),
}

pub struct Watched {
    pub warehouse: Warehouse,
    questions: mpsc::UnboundedReceiver<Question>,
}

impl Watched {
    pub async fn beside(warehouse: &Warehouse) -> Self {
        Self::new(warehouse.try_clone().await.unwrap())
    }

    pub fn new(mut warehouse: Warehouse) -> Self {
        let (asker, questions) = mpsc::unbounded_channel();
        internals::wrap_connector(&mut warehouse, |inner| Arc::new(Asking { inner, asker, is_cut: false }));
        Self { warehouse, questions }
    }

    /// `decide` gets each step's SQL, or its name in [`Session`]. None if it dropped the load.
    pub async fn run(&mut self, load: &CompiledLoad, mut decide: impl AsyncFnMut(&str) -> Verdict) -> Option<Outcome> {
        let mut run = Box::pin(internals::run(&mut self.warehouse, load, ("loads.rs", 1), &[]));
        loop {
            let (step, answer) = tokio::select! {
                outcome = &mut run => return Some(outcome),
                question = self.questions.recv() => question.unwrap(),
            };
            match decide(&step).await {
                Verdict::Drop => return None,
                // After a time-out, nothing waits for the answer.
                verdict => answer.send(verdict).unwrap_or_default(),
            }
        }
    }
}

/// Returns a list that gains each later step of the warehouse: its SQL, or its name in [`Session`].
pub fn record(warehouse: &mut Warehouse) -> Arc<Mutex<Vec<String>>> {
    let (asker, mut questions) = mpsc::unbounded_channel::<Question>();
    internals::wrap_connector(warehouse, |inner| Arc::new(Asking { inner, asker, is_cut: false }));
    let steps = Arc::new(Mutex::new(Vec::new()));
    let recorded = Arc::clone(&steps);
    tokio::spawn(async move {
        while let Some((step, answer)) = questions.recv().await {
            recorded.lock().unwrap().push(step);
            answer.send(Verdict::Proceed).unwrap_or_default();
        }
    });
    steps
}

struct Asking<T> {
    inner: T,
    asker: mpsc::UnboundedSender<Question>,
    is_cut: bool,
}

#[async_trait]
impl Connector for Asking<Arc<dyn Connector>> {
    fn engine(&self) -> Engine {
        self.inner.engine()
    }

    async fn open(&self) -> Result<Box<dyn Session>, Error> {
        Ok(Box::new(Asking { inner: self.inner.open().await?, asker: self.asker.clone(), is_cut: false }))
    }
}

impl Asking<Box<dyn Session>> {
    async fn ask(&mut self, step: &str) -> Verdict {
        let (answer, verdict) = oneshot::channel();
        self.asker.send((step.to_owned(), answer)).unwrap();
        verdict.await.unwrap()
    }

    async fn fail(&mut self, verdict: Verdict) -> Error {
        self.is_cut = matches!(verdict, Verdict::Cut | Verdict::Failover);
        let error = self.inner.batch("SELECT * FROM injected_fault.injected_fault").await.unwrap_err();
        if matches!(verdict, Verdict::Conflict | Verdict::Failover) { internals::transient(error) } else { error }
    }
}

macro_rules! obey {
    ($self:ident, $verdict:expr, $step:expr) => {
        match $verdict {
            verdict @ (Verdict::Refuse | Verdict::Conflict) => Err($self.fail(verdict).await),
            verdict @ (Verdict::Cut | Verdict::Failover) => {
                $step.await?;
                Err($self.fail(verdict).await)
            }
            Verdict::Proceed | Verdict::Drop | Verdict::Clock(_) => $step.await,
        }
    };
}

macro_rules! step {
    ($self:ident.$method:ident($($argument:expr),*)) => {
        step!($self.$method($($argument),*) as stringify!($method))
    };
    ($self:ident.$method:ident($($argument:expr),*) as $name:expr) => {
        obey!($self, $self.ask($name).await, $self.inner.$method($($argument),*))
    };
}

impl Session for Asking<Box<dyn Session>> {
    fn engine(&self) -> Engine {
        self.inner.engine()
    }

    fn is_usable(&self) -> bool {
        !self.is_cut && self.inner.is_usable()
    }
}

#[async_trait]
impl Queries for Asking<Box<dyn Session>> {
    fn capacity(&self) -> Capacity {
        self.inner.capacity()
    }

    async fn batch(&mut self, sql: &str) -> Result<Vec<Vec<Value>>, Error> {
        step!(self.batch(sql) as sql)
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Error> {
        self.inner.execute(sql).await
    }

    async fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Vec<Value>>, Error> {
        step!(self.query(sql, values) as sql)
    }

    async fn merge(&mut self, sql: &str) -> Result<[u64; 3], Error> {
        step!(self.merge(sql) as sql)
    }

    async fn stream(&mut self, sql: &str, values: &[Value], outlet: Outlet) -> Result<(), Error> {
        step!(self.stream(sql, values, outlet) as sql)
    }

    async fn copy_in(&mut self, table: &str, columns: &[Column], batches: Batches<'_>) -> Result<u64, Error> {
        step!(self.copy_in(table, columns, batches))
    }

    async fn now(&mut self) -> Result<NaiveDateTime, Error> {
        match self.ask("now").await {
            Verdict::Clock(time) => Ok(time),
            verdict => obey!(self, verdict, self.inner.now()),
        }
    }

    async fn local_time(&mut self, utc: NaiveDateTime) -> Result<NaiveDateTime, Error> {
        step!(self.local_time(utc))
    }
}

#[async_trait]
impl Transactions for Asking<Box<dyn Session>> {
    async fn begin(&mut self, lock_timeout: Duration) -> Result<(), Error> {
        step!(self.begin(lock_timeout))
    }

    async fn begin_reading(&mut self, tables: &[TableName], lock_timeout: Duration) -> Result<(), Error> {
        step!(self.begin_reading(tables, lock_timeout))
    }

    async fn lock(&mut self, lock: Lock<'_>) -> Result<(), Error> {
        step!(self.lock(lock))
    }

    async fn commit(&mut self) -> Result<(), Error> {
        step!(self.commit())
    }

    async fn roll_back(&mut self) {
        if !self.is_cut {
            self.inner.roll_back().await;
        }
    }

    fn abandon(self: Box<Self>) -> Closing {
        self.inner.abandon()
    }
}

#[async_trait]
impl Catalog for Asking<Box<dyn Session>> {
    fn stored_type(&self, ty: SqlType) -> SqlType {
        self.inner.stored_type(ty)
    }

    async fn has_schema(&mut self, schema: &Name) -> Result<bool, Error> {
        step!(self.has_schema(schema))
    }

    async fn describe(&mut self, like: &Table) -> Result<Option<Table>, Error> {
        step!(self.describe(like))
    }

    async fn columns(&mut self, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
        step!(self.columns(like))
    }

    async fn find_keys(&mut self, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
        step!(self.find_keys(wanted))
    }

    async fn schema_change(
        &mut self,
        table: &Table,
        validity: Option<&Validity>,
        change: &SchemaChange,
    ) -> Result<Vec<String>, Error> {
        self.inner.schema_change(table, validity, change).await
    }

    async fn alter(
        &mut self,
        live: &Table,
        validity: Option<&Validity>,
        alterations: &[Alteration],
        ddl: &mut Ddl,
    ) -> Result<Vec<String>, Error> {
        step!(self.alter(live, validity, alterations, ddl))
    }

    async fn rename(&mut self, table: &TableName, renaming: &Renaming, ddl: &mut Ddl) -> Result<(), Error> {
        step!(self.rename(table, renaming, ddl))
    }

    async fn replace_view(&mut self, view: &ViewSql, own: &[TableName], ddl: &mut Ddl) -> Result<(), Error> {
        step!(self.replace_view(view, own, ddl))
    }

    async fn copy_table(
        &mut self,
        original: &Table,
        copy: &TableName,
        validity: Option<&Validity>,
        ddl: &mut Ddl,
    ) -> Result<(), Error> {
        step!(self.copy_table(original, copy, validity, ddl))
    }

    fn alters_nullability(&self) -> bool {
        self.inner.alters_nullability()
    }

    async fn forget(&mut self, table: &TableName) -> Result<(), Error> {
        step!(self.forget(table))
    }

    async fn upkeep(&mut self, tables: &[TableName], keep: Duration) -> Result<Vec<TableName>, Error> {
        step!(self.upkeep(tables, keep))
    }

    async fn check_foreign_keys(&mut self, table: &TableName) -> Result<(), Error> {
        step!(self.check_foreign_keys(table))
    }
}
