//! Altering a table on PostgreSQL.

use crono_core::dialect::postgres::alter::{DOMAINS, KEYS, alter_columns, drop_key};
use crono_core::dialect::postgres::stored_name;
use crono_core::model::{Alteration, Name, Table, Validity};

use super::views;
use crate::Error;
use crate::driver::catalog::{add_to, obstacle};
use crate::driver::{Ddl, Session, unexpected_answer};
use crate::value::Value;

pub async fn alter(
    session: &mut dyn Session,
    live: &Table,
    validity: Option<&Validity>,
    alterations: &[Alteration],
    ddl: &mut Ddl,
) -> Result<(), Error> {
    for alteration in alterations {
        match alteration {
            Alteration::DropKey(columns) => drop_keys(session, live, columns, ddl).await?,
            Alteration::Widen { column, .. } => refuse_domain(session, live, column).await?,
            _ => {}
        }
    }
    let columns = live.altered(alterations).columns;
    if let Some(sql) = alter_columns(&live.name, &live.columns, &columns) {
        let widened = live.columns.iter().zip(&columns).filter(|(old, new)| old.ty != new.ty);
        let views = match &Vec::from_iter(widened.map(|(old, _)| old.name.clone()))[..] {
            [] => Vec::new(),
            widened => views::set_aside(session, &live.name, widened, ddl).await?,
        };
        ddl.run(session, vec![sql]).await?;
        views::take_back(session, views, &[], ddl).await?;
    }
    add_to(session, live, validity, alterations, ddl).await
}

async fn refuse_domain(session: &mut dyn Session, live: &Table, column: &Name) -> Result<(), Error> {
    let table = Value::Text(session.engine().dialect().table(&live.name));
    let (domains, stored) = (session.query(DOMAINS, &[table]).await?, Value::Text(stored_name(column)));
    match domains.iter().find(|row| row.first() == Some(&stored)).and_then(|row| row.last()) {
        Some(domain) => Err(obstacle(format!("it would leave the domain {domain}, and lose its constraints"))),
        None => Ok(()),
    }
}

async fn drop_keys(session: &mut dyn Session, live: &Table, columns: &[Name], ddl: &mut Ddl) -> Result<(), Error> {
    let table = Value::Text(session.engine().dialect().table(&live.name));
    let stored: Vec<Value> = columns.iter().map(|name| Value::Text(stored_name(name))).collect();
    for rows in session.query(KEYS, &[table]).await?.chunk_by(|left, right| left.first() == right.first()) {
        let Some([Value::Text(index), constraint, _]) = rows.first().map(Vec::as_slice) else {
            return Err(unexpected_answer());
        };
        if rows.len() == stored.len() && rows.iter().filter_map(|row| row.last()).all(|name| stored.contains(name)) {
            ddl.run(session, vec![drop_key(&live.name, index, constraint.text())]).await?;
        }
    }
    Ok(())
}
