//! Refusing to move text between code pages, where SQL Server silently stores `?` for a character that one lacks.

use crono_core::dialect::sqlserver::session::COLLATION;
use crono_core::model::{Column, Engine, Length, Name, Output, SqlType, Table};

use super::upkeep::conflict;
use crate::Error;
use crate::driver::{Session, cell};
use crate::value::Value;

const UTF_8: i64 = 65001;

/// The code pages of the collations that have been looked up, where no name stands for the database's own.
#[derive(Default)]
pub struct CodePages(Vec<(Option<Name>, Option<i64>)>);

impl CodePages {
    /// Returns the code pages of the two columns if both have one and they differ.
    pub async fn difference(
        &mut self,
        session: &mut dyn Session,
        left: &Column,
        right: &Column,
    ) -> Result<Option<(i64, i64)>, Error> {
        let have_pages = match session.engine() {
            Engine::SqlServer => left.ty.is_code_page_text() && right.ty.is_code_page_text(),
            Engine::DuckDb | Engine::Postgres | Engine::Trino => false,
        };
        if !have_pages || left.collation == right.collation {
            return Ok(None);
        }
        let left = self.of(session, left.collation.as_ref()).await?;
        Ok(left.zip(self.of(session, right.collation.as_ref()).await?).filter(|(left, right)| left != right))
    }

    async fn of(&mut self, session: &mut dyn Session, collation: Option<&Name>) -> Result<Option<i64>, Error> {
        if let Some((_, page)) = self.0.iter().find(|(known, _)| known.as_ref() == collation) {
            return Ok(*page);
        }
        let row = session.query(COLLATION, &[Value::Text(collation.map_or("", Name::as_str).to_owned())]).await?;
        let page = cell(&row, 1, |page| Some(page.integer()))?;
        self.0.push((collation.cloned(), page));
        Ok(page)
    }
}

pub async fn refuse_lost_characters(session: &mut dyn Session, output: &Output, live: &Table) -> Result<(), Error> {
    let mut pages = CodePages::default();
    for value in output.code_page_values() {
        let Some(column) = live.column(&value.name) else { continue };
        let Some((from, to)) = pages.difference(session, value, column).await?.filter(|(_, to)| *to != UTF_8) else {
            continue;
        };
        let collation = match &column.collation {
            Some(own) if pages.of(session, None).await? != Some(to) => own.as_str(),
            _ => "DATABASE_DEFAULT",
        };
        let length = value.ty.length().filter(|length| *length <= Length::Of(4000));
        let unicode = length.map_or(SqlType::LONG_TEXT, SqlType::NVarChar);
        let widening = match output.created() {
            Some(_) => format!("write `cast(... AS {unicode})`, which makes the column Unicode"),
            None => format!("alter the column to `{unicode}`"),
        };
        return Err(conflict(
            format!(
                "{}.{} has the code page {to}, and would store `?` for characters of the code page {from} that the load gives it",
                live.name, value.name
            ),
            format!(
                "{widening}; or write `COLLATE {collation}` after the value, and each character that this code page lacks then becomes `?`"
            ),
        ));
    }
    Ok(())
}
