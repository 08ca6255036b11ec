//! What an expert would write in Crono's place, and the floor. Neither checks anything.

use anyhow::{Context, Result};
use crono::chrono::NaiveDate;
use crono_core::compile::{Compiler, Definition};
use crono_core::model::{
    Commits, CompiledLoad, Engine, Index, IndexKind, Name, SchemaChange, Table, TableName, listed,
};

use crate::workload::{Workload, project};

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Clone,
    Upsert,
    History,
}

impl Strategy {
    pub const ALL: [Self; 3] = [Self::Clone, Self::Upsert, Self::History];

    pub fn name(self) -> &'static str {
        match self {
            Self::Clone => "CLONE",
            Self::Upsert => "UPSERT",
            Self::History => "HISTORY",
        }
    }
}

pub struct ByHand<'a> {
    pub engine: Engine,
    pub workload: &'a Workload,
    pub strategy: Strategy,
}

pub fn compile(settings: &str, text: &str) -> Result<CompiledLoad> {
    let outcome = Compiler::new(&project(settings)?).compile(Definition { name: "bench", text, parameters: &[] });
    outcome.load.with_context(|| listed(outcome.diagnostics.iter().map(|diagnostic| diagnostic.text())))
}

impl ByHand<'_> {
    /// Returns the name of Crono's load that does the same work.
    pub fn load(&self) -> String {
        format!("{}_{}", self.workload.name, self.strategy.name()).to_lowercase()
    }

    pub fn cronos_table(&self) -> String {
        format!("dwh.{}{}", self.workload.name, self.strategy.name()).to_lowercase()
    }

    pub fn table(&self) -> String {
        self.cronos_table() + "_by_hand"
    }

    /// The values in which the two tables must agree.
    pub fn compared(&self) -> String {
        let is_current = format!(", CASE WHEN ValidTo = {} THEN 1 ELSE 0 END", self.open_end());
        let is_updated = ", CASE WHEN UpdatedAt > InsertedAt THEN 1 ELSE 0 END";
        format!("Id, {}{is_updated}{}", listed(self.workload.columns), self.versioned(&is_current))
    }

    fn versioned<'t>(&self, text: &'t str) -> &'t str {
        if self.strategy == Strategy::History { text } else { "" }
    }

    fn differs(&self) -> String {
        let [source, target] =
            ["s", "t"].map(|alias| listed(self.workload.columns.iter().map(|name| format!("{alias}.{name}"))));
        let each = self.workload.columns.iter().map(|name| format!("s.{name} IS DISTINCT FROM t.{name}"));
        match self.engine {
            Engine::SqlServer => format!("EXISTS (SELECT {source} EXCEPT SELECT {target})"),
            Engine::DuckDb | Engine::Postgres | Engine::Trino => format!("({})", each.collect::<Vec<_>>().join(" OR ")),
        }
    }

    /// The columns of a new row, and their values.
    fn new_row(&self, now: &str) -> (String, String) {
        // Iceberg numbers no rows, so the key stands in for the surrogate, which costs nothing.
        let [surrogate, number] =
            if self.engine == Engine::Trino { ["Sid, ", "CAST(s.Id AS bigint), "] } else { [""; 2] };
        let columns = format!("{surrogate}Id, {}, InsertedAt, UpdatedAt", listed(self.workload.columns));
        let values = format!(
            "{number}s.Id, {}, {now}, {now}",
            listed(self.workload.columns.iter().map(|name| format!("s.{name}")))
        );
        (
            columns + self.versioned(", ValidFrom, ValidTo"),
            values + self.versioned(&format!(", {now}, {}", self.open_end())),
        )
    }

    /// Returns the new, the changed and the absent keys of Crono's table, whose order of rows affects a join's time.
    pub fn floor(&self) -> String {
        let (join, table) = (if self.strategy == Strategy::Clone { "FULL" } else { "LEFT" }, self.cronos_table());
        format!(
            "SELECT count(*) - count(t.Id), count(CASE WHEN s.Id = t.Id AND {} THEN 1 END), count(*) - count(s.Id)
             FROM ({}) AS s {join} JOIN (SELECT * FROM {table}{}) AS t ON s.Id = t.Id",
            self.differs(),
            self.workload.query(),
            self.versioned(&format!(" WHERE ValidTo = {}", self.open_end())),
        )
    }

    /// The table has the columns, constraints and indexes of Crono's. Like it, it gets them after its rows.
    pub fn first_load(&self, now: &str) -> Result<String> {
        let (query, dialect) = (self.workload.query(), self.engine.dialect());
        let (columns, values) = self.new_row(now);
        if self.engine == Engine::Trino {
            return Ok(format!("CREATE TABLE {} ({columns}) AS SELECT {values} FROM ({query}) AS s", self.table()));
        }
        let load = compile("", &format!("MERGE {} dwh.T(Sid) KEY (Id) {query}", self.strategy.name()))?;
        let target = load.outputs[0].target();
        let name = TableName { table: Name::new(&self.table()["dwh.".len()..]), ..target.table.name.clone() };
        let built = target.table.indexes.iter().filter(|index| dialect.builds(index)).cloned();
        let (indexes, later): (Vec<Index>, Vec<Index>) =
            built.partition(|index| index.kind == IndexKind::PrimaryKey && self.engine.capabilities().clusters_rows);
        let table = Table { name, indexes, ..target.table.clone() };
        let sql = |change| dialect.schema_change(&table, target.history(), &change).join("\n");
        Ok(self.transaction(&format!(
            "{}\nINSERT INTO {} ({columns}) SELECT {values} FROM ({query}) AS s;\n{}",
            sql(SchemaChange::CreateTable(table.clone())),
            self.table(),
            later.into_iter().map(SchemaChange::AddIndex).map(sql).collect::<String>(),
        )))
    }

    fn settings(&self, now: &str) -> Vec<String> {
        let values = match self.strategy {
            Strategy::History => vec![format!("ValidTo = {now}")],
            _ => self.workload.columns.iter().map(|name| format!("{name} = s.{name}")).collect(),
        };
        [values, vec![format!("UpdatedAt = {now}")]].concat()
    }

    fn same_row(&self) -> String {
        format!("t.Id = s.Id{}", self.versioned(&format!(" AND t.ValidTo = {}", self.open_end())))
    }

    fn delete_absent(&self) -> String {
        let (table, source) = (self.table(), self.workload.source);
        format!("DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM src.{source} AS s WHERE s.Id = {table}.Id)")
    }

    pub fn merge(&self, now: &str) -> String {
        let (table, query, (columns, values)) = (self.table(), self.workload.query(), self.new_row(now));
        let rest = match (self.strategy, self.engine) {
            (Strategy::Upsert, _) => String::new(),
            // PostgreSQL's `MERGE` has no `BY SOURCE` before version 17, and Trino's has none.
            (Strategy::Clone, Engine::Postgres | Engine::Trino) => format!("; {}", self.delete_absent()),
            (Strategy::Clone, _) => "WHEN NOT MATCHED BY SOURCE THEN DELETE".to_owned(),
            (Strategy::History, _) => format!(
                "; {} INSERT INTO {table} ({columns}) SELECT {values} FROM ({query}) AS s
                 JOIN {table} AS t ON t.Id = s.Id AND t.ValidTo = {now}",
                // Or it plans for one version that has just ended.
                if self.engine == Engine::Postgres { format!("ANALYZE {table} (ValidTo);") } else { String::new() },
            ),
        };
        self.transaction(&format!(
            "MERGE INTO {table} AS t USING ({query}) AS s ON {}
             WHEN MATCHED AND {} THEN UPDATE SET {}
             WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({values})
             {rest};",
            self.same_row(),
            self.differs(),
            listed(self.settings(now)),
        ))
    }

    pub fn separate_statements(&self, now: &str) -> String {
        let (table, (columns, values)) = (self.table(), self.new_row(now));
        let (source, same_row) = (format!("({})", self.workload.query()), self.same_row());
        let is_changed = [same_row.clone(), self.differs()];
        self.transaction(&format!(
            "{}
             INSERT INTO {table} ({columns}) SELECT {values} FROM {source} AS s
             WHERE NOT EXISTS (SELECT 1 FROM {table} AS t WHERE {same_row});
             {}",
            self.engine.dialect().update_from(&table, self.settings(now), &source, &is_changed),
            if self.strategy == Strategy::Clone { self.delete_absent() + ";" } else { String::new() },
        ))
    }

    fn transaction(&self, statements: &str) -> String {
        match self.engine.capabilities().commits {
            Commits::Transaction => format!("BEGIN TRANSACTION;\n{statements}\nCOMMIT;"),
            Commits::Publication => statements.to_owned(),
        }
    }

    fn open_end(&self) -> String {
        self.engine.dialect().instant(NaiveDate::from_ymd_opt(9999, 12, 31).unwrap_or_default().into())
    }
}
