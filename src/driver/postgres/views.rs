//! Replacing a view on PostgreSQL, and setting aside the views that stand in the way of a change.

use crono_core::dialect::postgres::{stored_name, views as sql};
use crono_core::dialect::views::ViewSql;
use crono_core::model::{Engine, Name, Table, TableName};

use crate::Error;
use crate::driver::catalog::obstacle;
use crate::driver::{Ddl, Rows, Session, unexpected_answer};
use crate::value::Value;

/// A view that has been dropped, and is to be made again in the same transaction.
pub struct SetAside {
    name: TableName,
    creation: String,
    /// This creates a view of the same columns that cannot be read.
    stand_in: String,
    options: Vec<String>,
    belongings: Rows,
}

/// `own` are the views that loads define.
pub async fn replace(session: &mut dyn Session, view: &ViewSql, own: &[TableName], ddl: &mut Ddl) -> Result<(), Error> {
    let options = statements(session, sql::OPTIONS, &view.name).await?;
    if attempt(session, view.statement("CREATE OR REPLACE"), ddl).await?.is_ok() {
        return ddl.run(session, options).await;
    }
    let mut views = set_aside(session, &view.name, &[], ddl).await?;
    views.first_mut().ok_or_else(unexpected_answer)?.creation = view.statement("CREATE");
    let others = Vec::from_iter(own.iter().filter(|name| quoted(name) != quoted(&view.name)).cloned());
    take_back(session, views, &others, ddl).await
}

/// Drops the views that depend on these columns of a table, or on any of it if there are none.
pub async fn set_aside(
    session: &mut dyn Session,
    table: &TableName,
    columns: &[Name],
    ddl: &mut Ddl,
) -> Result<Vec<SetAside>, Error> {
    let columns = Value::Text(columns.iter().map(stored_name).collect::<Vec<_>>().join("\n"));
    let mut views = Vec::new();
    for row in session.query(sql::DEPENDENTS, &[quoted(table), columns]).await? {
        let [Value::Text(schema), Value::Text(view), is_plain, Value::Text(query), columns] = &row[..] else {
            return Err(unexpected_answer());
        };
        let name = TableName { database: None, schema: Name::exactly(schema), table: Name::exactly(view) };
        if !is_plain.is_true() {
            return Err(obstacle(format!("{name} depends on it, and is no plain view that could be made again")));
        }
        views.push(SetAside {
            creation: sql::create(&name, query),
            stand_in: sql::create(&name, &sql::stand_in(columns.text().unwrap_or_default())),
            options: statements(session, sql::OPTIONS, &name).await?,
            belongings: session.query(sql::BELONGINGS, &[quoted(&name)]).await?,
            name,
        });
    }
    let dropping = views.iter().rev().map(|view| Engine::Postgres.dialect().drop_if_exists("VIEW", &view.name));
    ddl.run(session, dropping.collect()).await?;
    Ok(views)
}

/// One of the `own` views may no longer fit. Its load is about to replace it, so a stand-in keeps its grants until then.
pub async fn take_back(
    session: &mut dyn Session,
    views: Vec<SetAside>,
    own: &[TableName],
    ddl: &mut Ddl,
) -> Result<(), Error> {
    for SetAside { name, creation, stand_in, options, belongings } in views {
        match attempt(session, creation, ddl).await? {
            Ok(()) => {}
            Err(_) if own.iter().any(|own| quoted(own) == quoted(&name)) => ddl.run(session, vec![stand_in]).await?,
            Err(error) => {
                return Err(obstacle(format!("the view {name} cannot be made again: {}", error.details().cause())));
            }
        }
        let live = session.describe(&Table::new(name.clone(), Vec::new())).await?.ok_or_else(unexpected_answer)?;
        let is_kept = |row: &&Vec<Value>| {
            row.first().and_then(Value::text).is_none_or(|it| live.column(&Name::new(it)).is_some())
        };
        let belongings = belongings.iter().filter(is_kept).filter_map(|row| Some(row.last()?.text()?.to_owned()));
        let revoking = statements(session, sql::DEFAULT_GRANTS, &name).await?;
        ddl.run(session, revoking.into_iter().chain(options).chain(belongings).collect()).await?;
    }
    Ok(())
}

/// Sends a statement, and leaves the transaction usable if the server refuses it. The inner error is that refusal.
async fn attempt(session: &mut dyn Session, statement: String, ddl: &mut Ddl) -> Result<Result<(), Error>, Error> {
    session.batch(sql::SAVE).await?;
    match ddl.run(session, vec![statement]).await {
        Err(error @ Error::Database { .. }) if error.transience().is_none() => {
            session.batch(sql::TAKE_BACK).await.map(|_| Err(error))
        }
        outcome => outcome.map(Ok),
    }
}

async fn statements(session: &mut dyn Session, query: &str, view: &TableName) -> Result<Vec<String>, Error> {
    Ok(session.query(query, &[quoted(view)]).await?.iter().flatten().map(Value::to_string).collect())
}

fn quoted(name: &TableName) -> Value {
    Value::Text(Engine::Postgres.dialect().table(name))
}
