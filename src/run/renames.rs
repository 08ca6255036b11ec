//! Renaming a load's table and its columns, and noticing a column that was renamed without a word.

use crono_core::model::{
    Column, Memory, Name, Output, OutputId, RenamedColumn, Renaming, StatementId, Table, TableName, Target,
    control_table, listed,
};

use super::files::rename_record;
use super::interpreter::Interpreter;
use super::outputs::LiveOutput;
use crate::driver::{Ddl, Session};
use crate::report::SchemaChange;
use crate::value::Value;
use crate::{Error, Warning};

/// A message and a comparison name no more than this many pairs of columns.
const PAIRS: usize = 200;

/// The renames that a live table has yet to undergo.
#[derive(Default)]
pub struct Renames {
    /// Each has the name that the table has at that point.
    pub pending: Vec<(TableName, Renaming)>,
    /// These say which old names are there beside the new ones.
    leftovers: Vec<Warning>,
    /// This is the table as it will then be. It is None if there is none, or if the load renames nothing.
    pub table: Option<Table>,
}

impl Renames {
    pub async fn find(session: &mut dyn Session, target: &Target) -> Result<Self, Error> {
        let (mut renames, name) = (Self::default(), &target.table.name);
        if target.former_name.is_none() && target.renamed_columns.is_empty() {
            return Ok(renames);
        }
        let leftover = |old: String, new: String| {
            Warning(format!(
                "{old} was not renamed, since {new} exists too; drop the one that is not needed, or remove `RENAMED FROM`"
            ))
        };
        let former = match target.former_table() {
            Some(name) => session.describe(&Table { name, ..target.table.clone() }).await?,
            None => None,
        };
        let mut live = match (session.describe(&target.table).await?, former) {
            (None, None) => return Ok(renames),
            (None, Some(former)) => {
                renames.pending.push((former.name.clone(), Renaming::Table(name.table.clone())));
                Table { name: name.clone(), ..former }
            }
            (Some(live), former) => {
                renames.leftovers.extend(former.map(|former| leftover(former.name.to_string(), name.to_string())));
                live
            }
        };
        for RenamedColumn { from, to } in &target.renamed_columns {
            let Some(old) = live.column(from) else { continue };
            if live.column(to).is_some() {
                renames.leftovers.push(leftover(format!("{name}.{from}"), to.to_string()));
                continue;
            }
            let renamed = RenamedColumn { from: old.name.clone(), to: to.clone() };
            live.rename_column(&renamed);
            renames.pending.push((name.clone(), Renaming::Column(renamed)));
        }
        Ok(Self { table: Some(live), ..renames })
    }
}

/// Returns what follows the verb in a message about a rename.
pub fn described(table: &TableName, renaming: &Renaming) -> String {
    match renaming {
        Renaming::Table(name) => format!("table {table} to {name}"),
        Renaming::Column(RenamedColumn { from, to }) => format!("column {table}.{from} to {to}"),
    }
}

/// The memory of events is named after its table, and has some of that table's columns.
async fn rename_memory(
    session: &mut dyn Session,
    (table, renaming): &(TableName, Renaming),
    control_table: &TableName,
    ddl: &mut Ddl,
) -> Result<(), Error> {
    let Some(memory) = session.describe(&Table::new(Memory::name(table, control_table), Vec::new())).await? else {
        return Ok(());
    };
    match renaming {
        Renaming::Table(name) => {
            let new = Memory::name(&TableName { table: name.clone(), ..table.clone() }, control_table);
            let dropping = session.engine().dialect().drop_if_exists("TABLE", &new);
            ddl.run(session, vec![dropping]).await?;
            session.rename(&memory.name, &Renaming::Table(new.table), ddl).await
        }
        Renaming::Column(RenamedColumn { from, to }) => {
            for (from, to) in [(from.clone(), to.clone()), (Memory::greatest(from), Memory::greatest(to))] {
                if let Some(old) = memory.column(&from).filter(|_| memory.column(&to).is_none()) {
                    let renaming = Renaming::Column(RenamedColumn { from: old.name.clone(), to });
                    session.rename(&memory.name, &renaming, ddl).await?;
                }
            }
            Ok(())
        }
    }
}

/// Pairs each of the `added` columns with each column of the live table that no load fills, and that has a like type.
pub fn namesakes(output: &Output, live: &Table, added: &[Name]) -> Vec<RenamedColumn> {
    let Some(load) = output.maintained().filter(|_| !added.is_empty()) else { return Vec::new() };
    let is_left = |column: &&Column| {
        let name = &column.name;
        let is_own = load.fills(name) || load.read_columns.contains(name) || *name == load.target.inferred;
        column.is_writable() && !is_own && !load.target.filled.contains(name)
    };
    let pairs = added.iter().filter_map(|name| live.column(name)).flat_map(|new| {
        let left = live.columns.iter().filter(is_left).filter(|old| old.ty.family() == new.ty.family());
        left.map(|old| RenamedColumn { from: old.name.clone(), to: new.name.clone() })
    });
    pairs.take(PAIRS).collect()
}

impl LiveOutput<'_> {
    pub fn suspicion_of_rename(&self) -> Option<Warning> {
        let RenamedColumn { from, to } = self.namesakes.first()?;
        let names = |name: fn(&RenamedColumn) -> &Name| {
            let all = self.namesakes.iter().map(name).enumerate();
            listed(
                all.filter(|(at, it)| self.namesakes[..*at].iter().all(|earlier| name(earlier) != *it))
                    .map(|(_, it)| it),
            )
        };
        Some(Warning(format!(
            "{} gains {}, while no load fills {}; for a rename, write it as in `{to} RENAMED FROM {from}`, \
             and drop the new column if a run has added it",
            self.name(),
            names(|pair| &pair.to),
            names(|pair| &pair.from),
        )))
    }
}

impl Interpreter<'_> {
    pub async fn rename(&mut self, output: &Output, control_table: &TableName) -> Result<(), Error> {
        let Some(load) = output.created() else { return Ok(()) };
        let (Renames { pending, leftovers, table }, mut ddl) =
            (Renames::find(self.session, &load.target).await?, Ddl::default());
        if let (None, Some(former)) = (table, load.target.former_table()) {
            self.warn_of_other_old_name(&former, &load.target.table.name).await?;
        }
        for change @ (table, renaming) in &pending {
            let advice = |error: Error| match error {
                Error::SchemaConflict { details } | Error::Database { details } => Error::SchemaConflict { details }
                    .within(&format!("cannot rename {}", described(table, renaming)))
                    .with_help("rename it by hand, dropping what is in its way and creating it again afterwards"),
                error => error,
            };
            let renamed = self.session.rename(table, renaming, &mut ddl).await;
            renamed.map_err(|error| if error.transience().is_some() { error } else { advice(error) })?;
            rename_memory(self.session, change, control_table, &mut ddl).await?;
            if let Renaming::Table(name) = renaming {
                let load = self.load()?;
                rename_record(self.session, load, table, name).await?;
            }
            self.outcome.report.schema_changes.push(SchemaChange(format!("renamed {}", described(table, renaming))));
        }
        self.outcome.report.warnings.extend(leftovers);
        self.outcome.ddl.extend(ddl.0);
        Ok(())
    }

    /// Where neither name exists, the database may be new, or the old name may be mistyped.
    async fn warn_of_other_old_name(&mut self, former: &TableName, name: &TableName) -> Result<(), Error> {
        let load = self.load()?;
        if self.session.describe(&control_table(load.control_table.clone())).await?.is_none() {
            return Ok(());
        }
        let sql = self.session.engine().dialect().of_last_success(&load.control_table, "target");
        let last = self.session.query(&sql, &[Value::Text(load.name.clone())]).await?.concat();
        if let Some(last) = last.first().filter(|last| last.to_string() != load.target_name()) {
            let text =
                format!("{name} starts empty, since there is no {former} to rename; this load last wrote {last}");
            self.outcome.report.warnings.push(Warning(text));
        }
        Ok(())
    }

    /// With the old column's values in the new one, the diff starts a version for just the keys whose value has changed.
    pub async fn follow_undeclared_renames(&mut self, id: OutputId, comparing: StatementId) -> Result<(), Error> {
        let counts = self.send(comparing).await?.concat();
        let counts = counts.chunks(2).filter_map(|pair| pair.first()?.count().zip(pair.last()?.count()));
        let mut pairs: Vec<_> = std::mem::take(&mut self.output_mut(id)?.namesakes).into_iter().zip(counts).collect();
        pairs.sort_by_key(|(_, (_, agreeing))| std::cmp::Reverse(*agreeing));
        for (pair, (compared, agreeing)) in pairs {
            let live = self.output(id)?;
            let types = [&pair.from, &pair.to].map(|name| live.upkeep.table.column(name).map(|column| column.ty));
            // Columns that have nothing to do with each other agree in few rows, and one row shows nothing either way.
            let is_same = agreeing * 4 >= compared || compared == 1;
            if is_same
                && compared > 0
                && live.added_values.contains(&pair.to)
                && matches!(types, [Some(old), Some(new)] if new.holds(old))
            {
                let copying = self.session.engine().dialect().copy_column(live.name(), &pair);
                self.session.batch(&copying).await?;
                let live = self.output_mut(id)?;
                live.added_values.retain(|name| *name != pair.to);
                live.upkeep.changes.push(format!("gave {} the values of {}", pair.to, pair.from));
            }
        }
        Ok(())
    }
}
