//! The SQL that reads a table of a source, and that makes room for it in the warehouse.

use super::sqlserver::bulk::bulk_insert;
use super::{Dialect, lines};
use crate::model::{Column, Engine, Family, FileChoice, Filter, Import, Length, SqlType, Table, TableName, listed};

/// The query for the table's columns, each in a type that its driver reads exactly. `condition` is on `t`.
pub fn extract(engine: Engine, table: &Table, condition: Option<&str>) -> String {
    let dialect = engine.dialect();
    let item = |Column { name, ty, .. }: &Column| {
        let name = dialect.quote(name);
        sent_as(engine, *ty).map_or_else(|| format!("t.{name}"), |ty| format!("CAST(t.{name} AS {ty}) AS {name}"))
    };
    let query = format!("SELECT\n{}\nFROM {} AS t", lines(table.columns.iter().map(item)), dialect.table(&table.name));
    match (condition, engine) {
        (None, _) => format!("{query};"),
        (Some(condition), Engine::SqlServer) => format!("{query}\nWHERE {condition};"),
        // The live type may be one, such as an enum, that compares with a constant only once it is cast.
        (Some(condition), Engine::Postgres | Engine::DuckDb | Engine::Trino) => {
            format!("SELECT * FROM ({query}) AS t\nWHERE {condition};")
        }
    }
}

/// No cast here cuts a value without its reader being able to tell.
fn sent_as(engine: Engine, ty: SqlType) -> Option<&'static str> {
    match (engine, ty.family()) {
        (Engine::SqlServer, _) if ty.arrives_as() == ty => None,
        (Engine::SqlServer, Family::Money) => Some("numeric(19,4)"),
        (Engine::SqlServer, _) if ty.length().is_some_and(|length| length < Length::Of(4000)) => Some("nvarchar(4000)"),
        (Engine::SqlServer, _) => Some("nvarchar(max)"),
        (Engine::Postgres | Engine::DuckDb | Engine::Trino, Family::Text | Family::Xml) => Some("text"),
        (Engine::Postgres, Family::Money | Family::Decimal) => Some("numeric"),
        (Engine::Postgres | Engine::DuckDb | Engine::Trino, _) => None,
    }
}

impl Import {
    /// The table as its source names it, where the location gives the database.
    pub fn at_source(&self) -> Table {
        Table { name: TableName { database: None, ..self.table.name.clone() }, ..self.table.clone() }
    }

    pub fn work_columns(&self) -> Vec<Column> {
        let plain = |column: &Column| {
            let ty = if column.ty == SqlType::RowVersion { SqlType::Binary(8) } else { column.ty };
            Column { collation: column.collation.clone(), ..Column::new(column.name.clone(), ty, true) }
        };
        self.table.columns.iter().map(plain).collect()
    }

    /// What a warehouse of this engine is sent, but for the rows.
    pub fn statements(&self, engine: Engine) -> Vec<String> {
        let mut statements = vec![self.create_work_table(engine.dialect())];
        statements.extend(self.keep_horizon.iter().chain(&self.constants).cloned());
        match engine {
            Engine::SqlServer => {
                let bulk = bulk_insert(&self.work_table, &self.work_columns());
                statements.extend(bulk.before.into_iter().chain(bulk.after));
            }
            Engine::DuckDb | Engine::Postgres | Engine::Trino => {}
        }
        statements.extend(Some(self.after_filling.clone()).filter(|sql| !sql.is_empty()));
        statements
    }

    /// What travels, for people to read.
    pub fn summary(&self) -> String {
        let rows = self.filter.as_ref().map(|filter| format!(" WHERE {}", described(filter))).unwrap_or_default();
        let columns = listed(self.table.columns.iter().map(|column| &column.name));
        let pattern = self.provider.settings_for(&self.table.name).and_then(|settings| settings.files);
        let files = match (pattern, self.files) {
            (None, _) => String::new(),
            (Some(pattern), FileChoice::All | FileChoice::AtLeastOne) => format!(" (all files {pattern})"),
            (Some(pattern), FileChoice::New(_)) => format!(" (new files {pattern})"),
        };
        format!("{}: {columns} FROM {}{files}{rows}", self.provider.name, self.table.name).replace(['\r', '\n'], " ")
    }

    pub fn create_work_table(&self, dialect: &dyn Dialect) -> String {
        dialect.create_work_table(&self.work_table, &self.work_columns())
    }
}

fn described(filter: &Filter) -> String {
    let joined = |parts: &[Filter], word: &str| match parts {
        [only] => described(only),
        _ => format!("({})", parts.iter().map(described).collect::<Vec<_>>().join(word)),
    };
    match filter {
        Filter::All(parts) => joined(parts, " AND "),
        Filter::Any(parts) => joined(parts, " OR "),
        Filter::Sql(sql) => sql.clone(),
        Filter::Flag(constant) => format!("?{} = 1", constant + 1),
        Filter::Compare(bound) => format!("{} {} ?{}", bound.operand, bound.operator.symbol(), bound.constant + 1),
    }
}
