//! Comparing what a load relies on in its sources with the live catalog.

use crono_core::model::{Column, Engine, Family, Fill, Index, OpaqueType, Output, SqlType, Table, TableName, listed};

use super::code_pages::CodePages;
use crate::driver::Session;
use crate::error::{Details, Error};

/// A refresh alone would write the same type again.
const UNSIZED_NUMERIC: &str = "refresh the snapshot with `crono snapshot`, and build again; \
    for a `numeric` with no size, first give `[postgres].[numeric]` enough decimals there";

pub async fn refuse_drift(session: &mut dyn Session, sources: &[Table]) -> Result<(), Error> {
    let (mut findings, mut is_measured, mut pages) = (Vec::new(), false, CodePages::default());
    for (source, live) in sources.iter().zip(session.columns(sources).await?) {
        // The engine itself names a table that is missing.
        if live.is_empty() {
            continue;
        }
        for expected @ Column { name, nullable, .. } in &source.columns {
            let column = live.iter().find(|column| column.name == *name);
            if let Some(change) = change(session, &source.name, expected, &live) {
                is_measured |= has_unsized_decimals(session.engine())
                    && column.is_some_and(|column| matches!(column.ty, SqlType::Decimal { precision: 38, .. }));
                findings.push(change);
            } else if column.is_some_and(|column| column.nullable && !nullable) {
                // Views and copies call most columns nullable, so only a NULL itself counts.
                let nulls = session.batch(&session.engine().dialect().any_null(&source.name, name)).await?;
                findings.extend(nulls.first().map(|_| format!("{}.{name} holds NULL, and should not", source.name)));
            }
        }
        findings.extend(other_code_pages(session, &mut pages, source, &live).await?);
        for key in source.indexes.iter().filter(|_| source.name.database.is_none()) {
            findings.extend(session.describe(source).await?.and_then(|live| other_key_of_versions(&live, key)));
        }
    }
    match findings[..] {
        [] => Ok(()),
        _ if is_measured => Err(drift(&findings).with_help(UNSIZED_NUMERIC)),
        _ => Err(drift(&findings)),
    }
}

fn has_unsized_decimals(engine: Engine) -> bool {
    match engine {
        Engine::Postgres => true,
        Engine::SqlServer | Engine::DuckDb | Engine::Trino => false,
    }
}

/// How a column differs from the snapshot's, if it is gone or its type matters.
pub fn change(
    session: &dyn Session,
    table: &TableName,
    Column { name, ty, .. }: &Column,
    live: &[Column],
) -> Option<String> {
    match live.iter().find(|column| column.name == *name) {
        None => Some(format!("{table}.{name} no longer exists")),
        Some(column) if is_harmless(session.stored_type(*ty), column.ty) => None,
        Some(column) => Some(format!("{table}.{name} is {}, not {ty}", column.ty)),
    }
}

/// A load's targets get the collations that it was compiled with, so these must have the live code pages.
async fn other_code_pages(
    session: &mut dyn Session,
    pages: &mut CodePages,
    table: &Table,
    columns: &[Column],
) -> Result<Vec<String>, Error> {
    let mut findings = Vec::new();
    for live in columns {
        let Some(expected) = table.column(&live.name) else { continue };
        if let Some((live, known)) = pages.difference(session, live, expected).await? {
            findings.push(format!("{}.{} has the code page {live}, not {known}", table.name, expected.name));
        }
    }
    Ok(findings)
}

/// A target never narrows, so it may be wider than its loads now say. The engine refuses a value that
/// is too long or too large, but silently rounds one that is too fine, and changes text of another code page.
pub async fn refuse_rounding(session: &mut dyn Session, targets: &[Table]) -> Result<(), Error> {
    let mut pages = CodePages::default();
    for (target, columns) in targets.iter().zip(session.columns(targets).await?) {
        let findings = other_code_pages(session, &mut pages, target, &columns).await?;
        if !findings.is_empty() {
            let help = format!("add {} to the snapshot with its columns' collations, and build again", target.name);
            return Err(drift(&findings).with_help(help));
        }
        for live in columns {
            let Some(Column { name, ty, .. }) = target.column(&live.name) else { continue };
            if is_finer(live.ty, session.stored_type(*ty)) {
                let (table, live) = (&target.name, live.ty);
                let cause =
                    format!("{table}.{name} is {live}, but its loads give it {ty}, which would round its values");
                let help = format!("write `{live}` after {name} in the load of {table}, and build again");
                return Err(Error::SchemaDrift { details: Details::new(cause, help) });
            }
        }
    }
    Ok(())
}

/// A write leaves an identity to the table, so a plain column in its place would get NULL.
pub fn refuse_empty_identity(output: &Output, live: &Table) -> Result<(), Error> {
    let inserts = match output {
        Output::Maintained(load) => load.inserts,
        Output::Existing(statements) => statements.inserts,
        Output::View(_) => false,
    };
    match output.target().table.identity().and_then(|identity| live.column(&identity.name)) {
        Some(Column { name, nullable: true, fill: Fill::Nothing, .. }) if inserts => {
            let help = "make that column an identity by hand, or run `crono snapshot` and build again";
            Err(drift(&[format!("{}.{name} is no identity, so new rows would have NULL there", live.name)])
                .with_help(help))
        }
        _ => Ok(()),
    }
}

fn is_finer(live: SqlType, expected: SqlType) -> bool {
    match (live.family(), live.digits().zip(expected.digits())) {
        (Family::Date | Family::Time | Family::Float, _) => !expected.holds(live),
        (_, scales) => scales.is_some_and(|((_, live), (_, expected))| live > expected),
    }
}

pub fn drift(findings: &[String]) -> Error {
    let cause = format!("the database has drifted from the snapshot: {}", findings.join("; "));
    Error::SchemaDrift { details: Details::new(cause, "refresh the snapshot with `crono snapshot`, and build again") }
}

/// A narrower type of another family is not harmless: an `int` in place of a decimal divides differently.
fn is_harmless(expected: SqlType, live: SqlType) -> bool {
    live == SqlType::Opaque(OpaqueType::Unknown) || expected.family() == live.family() && expected.holds(live)
}

/// `AS OF` tells a history table's keys apart by `key`, whose last column is a version's start. A
/// table that enforces no such key, like a view, gives no sign of another.
fn other_key_of_versions(live: &Table, key: &Index) -> Option<String> {
    let start = key.columns.last().filter(|_| !live.has_index(key))?;
    let other = live.indexes.iter().find(|index| index.is_key() && index.columns.contains(start))?;
    Some(format!("the key of {} is ({}), not ({})", live.name, listed(&other.columns), listed(&key.columns)))
}
