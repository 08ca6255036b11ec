//! What a load would find wrong with the live database. Nothing is locked or written.

use std::slice;

use crono_core::model::{Alteration, CompiledLoad, Lineage, Maintenance, Output, Table, TableName};

use super::code_pages::refuse_lost_characters;
use super::drift::{drift, refuse_drift, refuse_empty_identity, refuse_rounding};
use super::masks::refuse_masks;
use super::renames::{Renames, described};
use super::upkeep::evolution::{self, missing_indexes};
use super::upkeep::{missing_target, refuse_any_change, refuse_other_events, require_parent};
use super::views::{LiveView, State};
use super::{Environment, program_for};
use crate::Error;
use crate::driver::Session;

#[derive(Default)]
pub struct Findings {
    pub problems: Vec<Error>,
    /// What the next run will do to the targets' definitions.
    pub pending: Vec<String>,
}

impl Findings {
    /// Keeps a fault of the schema, and passes on one that stops all checking.
    fn note(&mut self, checked: Result<(), Error>) -> Result<(), Error> {
        match checked {
            Err(problem @ (Error::SchemaDrift { .. } | Error::SchemaConflict { .. })) => self.problems.push(problem),
            other => other?,
        }
        Ok(())
    }
}

/// `awaited` are the tables that do not exist yet, and that earlier loads create. It gains this one's.
/// `filled` are the columns that the load fills in the tables to which no load adds columns.
pub async fn verify(
    session: &mut dyn Session,
    load: &CompiledLoad,
    filled: &[&Lineage],
    environment: Option<&Environment>,
    awaited: &mut Vec<TableName>,
) -> Result<Findings, Error> {
    let mut findings = Findings::default();
    for table in load.targets().into_iter().map(|target| &target.table).filter(|_| !load.is_view()) {
        let Some(original) = environment.map(|it| Table { name: it.original(&table.name), ..table.clone() }) else {
            break;
        };
        if !awaited.contains(&table.name)
            && session.describe(table).await?.is_none()
            && session.describe(&original).await?.is_some()
        {
            findings.pending.push(format!("copy {} to {}", original.name, table.name));
            awaited.push(table.name.clone());
        }
    }
    // A table that the load itself creates or evolves is checked as its output.
    let is_created =
        |name: &TableName| load.outputs.iter().filter_map(Output::created).any(|it| it.target.table.name == *name);
    for source in load.sources.iter().filter(|source| !awaited.contains(&source.name) && !is_created(&source.name)) {
        findings.note(match session.batch(&session.engine().dialect().no_row(&source.name)).await {
            Ok(_) => refuse_drift(session, slice::from_ref(source)).await,
            Err(Error::Database { details }) => {
                let error = drift(&[format!("{} cannot be read: {}", source.name, details.cause())]);
                Err(error
                    .with_help("create the table, let this login read it, or run `crono snapshot` and build again"))
            }
            Err(error) => Err(error),
        })?;
    }
    findings.note(refuse_rounding(session, &load.loaded_sources).await)?;
    findings.note(refuse_masks(session, load).await)?;
    for output in &load.outputs {
        let table = &output.target().table;
        for key in table.foreign_keys.iter().filter(|key| output.created().is_some() && !awaited.contains(&key.parent))
        {
            findings.note(require_parent(session, table, key).await)?;
        }
        if table.name.database.is_none() && !awaited.contains(&table.name) {
            let pending = match output {
                Output::View(_) => check_view(session, load, awaited).await,
                Output::Maintained(_) | Output::Existing(_) => check_output(session, output, filled, awaited).await,
            };
            let checked = pending.map(|pending| findings.pending.extend(pending));
            findings.note(checked)?;
        }
    }
    Ok(findings)
}

async fn check_view(
    session: &mut dyn Session,
    load: &CompiledLoad,
    awaited: &mut Vec<TableName>,
) -> Result<Vec<String>, Error> {
    let program = program_for(load, session.engine())?;
    let verb = match LiveView::read(session, load, &program).await?.state(session).await? {
        State::Current => return Ok(Vec::new()),
        State::Outdated => "replace",
        State::Missing => "create",
    };
    awaited.extend(load.target().map(|view| view.table.name.clone()));
    Ok(vec![format!("{verb} the view {}", load.target_name())])
}

async fn check_output(
    session: &mut dyn Session,
    output: &Output,
    filled: &[&Lineage],
    awaited: &mut Vec<TableName>,
) -> Result<Vec<String>, Error> {
    let name = &output.target().table.name;
    let renames = match output.created() {
        Some(load) => Renames::find(session, &load.target).await?,
        None => Renames::default(),
    };
    let live = match renames.table {
        Some(renamed) => Some(renamed),
        None => session.describe(&output.target().table).await?,
    };
    let (live, load) = match (live, output.maintained()) {
        (None, _) if output.created().is_some() => {
            awaited.push(name.clone());
            return Ok(vec![format!("create {name}")]);
        }
        (None, _) => return Err(missing_target(output)),
        (Some(live), None) => {
            refuse_missing_columns(name, &live, filled)?;
            refuse_empty_identity(output, &live)?;
            return refuse_lost_characters(session, output, &live).await.map(|()| Vec::new());
        }
        (Some(live), Some(load)) => (live, load),
    };
    let evolution = evolution::plan(load, &live, session)?;
    refuse_empty_identity(output, &live)?;
    refuse_lost_characters(session, output, &live).await?;
    let mut pending =
        Vec::from_iter(renames.pending.iter().map(|(table, it)| format!("rename the {}", described(table, it))));
    // The table's readers and its memory are checked once it has its new names.
    if !pending.is_empty() {
        awaited.push(name.clone());
    } else if let Some(memory) = load.memory_table(&live).map(|memory| memory.target.table) {
        match session.describe(&memory).await? {
            Some(remembered) => refuse_other_events(name, &remembered, &memory)?,
            None => pending.push(format!("create {}", memory.name)),
        }
    }
    if load.maintenance == Maintenance::NoAlter {
        return refuse_any_change(load, &evolution).map(|()| pending);
    }
    let indexes = missing_indexes(load, &live, session.engine().dialect()).into_iter().map(Alteration::AddIndex);
    let added = evolution.added_columns.iter().map(|column| format!("add the column {} {}", column.name, column.ty));
    let altered = evolution.alterations.iter().cloned().chain(indexes).map(|alteration| alteration.task());
    Ok(added.chain(altered).map(|task| format!("{task} in {name}")).chain(pending).collect())
}

/// A run would find this only when it reaches the statement, which in a `CATCH` block may be months later.
fn refuse_missing_columns(name: &TableName, live: &Table, filled: &[&Lineage]) -> Result<(), Error> {
    let missing = filled.iter().filter(|it| it.table == *name && live.column(&it.column).is_none());
    let findings: Vec<String> = missing.map(|it| format!("{name}.{} no longer exists", it.column)).collect();
    if findings.is_empty() { Ok(()) } else { Err(drift(&findings)) }
}
