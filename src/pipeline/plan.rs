//! `plan`: what each load would change, were it run on the tables as they are now.

use crono_core::model::{CompiledLoad, CompiledPipeline, Name, Output, SchemaChange, Table, TableName, Target};
use serde::Serialize;

use super::schedule::{Task, tasks};
use super::selection::upstream;
use super::{Options, Pipeline, Progress, raised_by, target_names};
use crate::run::{Event, Outcome, preview};
use crate::{ChangesOnly, Error, Sample, TableReport, Warehouse, Warning};

/// What a load would do.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LoadPlan {
    /// The name of the load.
    pub name: String,
    /// The table that the load writes, or the main one of several.
    pub target: String,
    /// Every table that the load may write, starting with `target`.
    pub targets: Vec<String>,
    /// The statements by which the load would create or alter its targets.
    pub ddl: Vec<String>,
    /// The rows that the load would change, or `None` if they cannot be counted yet.
    pub changes: Option<Changes>,
    /// How much a `CHANGES ONLY` load would read. It is `None` for any other load, and is then not serialized.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes_only: Option<ChangesOnly>,
    /// Upstream loads that have yet to create or change its tables. Unless this is empty, a run may do otherwise.
    pub depends_on: Vec<String>,
    /// What the load printed in its dry run.
    pub messages: Vec<String>,
    /// What deserves a look, such as why there are no counts.
    pub warnings: Vec<Warning>,
    /// Why the load would fail, or `None` if the dry run met no error.
    pub error: Option<Error>,
}

/// The counts of a [`LoadReport`](crate::LoadReport), and the first few keys of each kind where a load has a key.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Changes {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub unchanged: Option<u64>,
    pub skipped: Option<u64>,
    pub inserted_keys: Vec<Sample>,
    pub updated_keys: Vec<Sample>,
    pub deleted_keys: Vec<Sample>,
    pub tables: Vec<TableReport>,
}

impl LoadPlan {
    fn may_change(&self, outputs: &[&Output]) -> bool {
        let is_changed = |rows: &TableReport| {
            [rows.inserted, rows.updated, rows.deleted] != [0; 3]
                && outputs.iter().any(|output| Name::new(&rows.table).is(&output.target().table.name.to_string()))
        };
        let is_quiet = self.changes.as_ref().is_some_and(|changes| !changes.tables.iter().any(is_changed));
        !is_quiet || !self.ddl.is_empty() || !self.depends_on.is_empty()
    }

    fn take(&mut self, Outcome { report, is_counted, samples, ddl, .. }: Outcome) {
        let [inserted_keys, updated_keys, deleted_keys] = samples;
        // A run that cannot count says why, so one with no counts and no warning has reached no statement that writes.
        let is_counted = is_counted || report.warnings.is_empty() || self.targets.is_empty();
        (self.ddl, self.messages, self.warnings) = (ddl, report.messages, report.warnings);
        self.changes_only = report.changes_only;
        self.changes = is_counted.then_some(Changes {
            inserted: report.inserted,
            updated: report.updated,
            deleted: report.deleted,
            unchanged: report.unchanged,
            skipped: report.skipped,
            inserted_keys,
            updated_keys,
            deleted_keys,
            tables: report.tables,
        });
    }
}

impl Pipeline {
    /// A dry run of the selected loads, one at a time. Each takes its locks, stops before its writes and is
    /// rolled back. Nothing persists, not even a row of the control table.
    ///
    /// A procedure does write before it is rolled back, since each statement needs the results of those before it.
    /// It may use up identity values, and it skips every `EXEC`.
    pub async fn plan(&self, warehouse: &mut Warehouse, options: &Options) -> Result<Vec<LoadPlan>, Error> {
        let (work, pipeline) = self.prepare(warehouse, options).await?;
        let tasks = tasks(&pipeline, &work)?;
        self.require_sources(&warehouse.locations, &work.selection())?;
        options.tell(Progress::Chosen { loads: tasks.len() });
        let mut planner = Planner { warehouse, pipeline: &pipeline, options, plans: Vec::new() };
        for task in &tasks {
            let plan = planner.plan(task).await.map_err(|error| raised_by(task.load, error))?;
            options.tell(Progress::Ended { load: &plan.name, outcome: None });
            planner.plans.push((task.position, plan));
        }
        Ok(planner.plans.into_iter().map(|(_, plan)| plan).collect())
    }
}

struct Planner<'a> {
    warehouse: &'a mut Warehouse,
    pipeline: &'a CompiledPipeline,
    options: &'a Options,
    plans: Vec<(usize, LoadPlan)>,
}

impl Planner<'_> {
    async fn plan(&mut self, task: &Task<'_>) -> Result<LoadPlan, Error> {
        let load = &task.load.load;
        let (depends_on, awaited) = self.dependencies(task).await?;
        let (name, target) = (load.name.clone(), load.target_name());
        let mut plan = LoadPlan {
            name,
            target,
            targets: target_names(task.load),
            ddl: Vec::new(),
            changes: None,
            changes_only: None,
            depends_on,
            messages: Vec::new(),
            warnings: Vec::new(),
            error: None,
        };
        let options = self.options;
        let listener = |event: Event| options.tell_of(&load.name, event);
        let context = task.context(self.warehouse, options, &listener);
        let mut obstacle = awaited.first().map(|table| format!("{table} does not exist yet"));
        if obstacle.is_none() {
            match Box::pin(preview(self.warehouse, load, &task.arguments, &context)).await {
                Ok(preview) => plan.take(preview),
                Err(error @ (Error::Connection { .. } | Error::Interrupted { .. })) => return Err(error),
                Err(error) if self.upstream_may_mend(&error, &plan.depends_on) => {
                    obstacle = Some(format!("as the tables are now, it would fail: {}", error.details().cause()));
                }
                Err(error) => plan.error = Some(raised_by(task.load, error)),
            }
        }
        if obstacle.is_some() && task.environment.is_none() {
            plan.ddl = self.creation(load, awaited).await?;
        }
        plan.warnings.extend(obstacle.map(Warning));
        // Each dry run finds the schema missing, and only the first load will.
        let targets = load.outputs.iter().map(Output::target);
        let schema: Vec<String> =
            targets.flat_map(|it| self.ddl(it, &SchemaChange::CreateSchema(it.table.name.schema.clone()))).collect();
        plan.ddl
            .retain(|sql| !schema.contains(sql) || self.plans.iter().all(|(_, earlier)| !earlier.ddl.contains(sql)));
        Ok(plan)
    }

    fn upstream_may_mend(&self, error: &Error, depends_on: &[String]) -> bool {
        let mut upstream = self.plans.iter().map(|(_, plan)| plan).filter(|plan| depends_on.contains(&plan.name));
        match error {
            Error::LockTimeout { .. } | Error::Timeout { .. } | Error::SourceData { .. } => false,
            Error::SchemaDrift { .. } | Error::SchemaConflict { .. } => {
                upstream.any(|plan| !plan.ddl.is_empty() || plan.changes.is_none())
            }
            _ => !depends_on.is_empty(),
        }
    }

    /// The upstream loads that will change what this one reads or writes, and the tables that they have yet to create.
    async fn dependencies(&mut self, task: &Task<'_>) -> Result<(Vec<String>, Vec<TableName>), Error> {
        let (mut loads, mut awaited) = (Vec::new(), Vec::new());
        for position in upstream(&self.pipeline.loads, task.position).into_iter().filter(|&at| at != task.position) {
            let earlier = &self.pipeline.loads[position];
            let is_used = |name: &TableName| task.load.reads.contains(name) || task.load.load.writes(name);
            let used: Vec<&Output> =
                earlier.load.outputs.iter().filter(|it| is_used(&it.target().table.name)).collect();
            if used.is_empty() {
                continue;
            }
            let mut is_awaited = false;
            for table in
                used.iter().filter(|it| it.is_created() || task.environment.is_some()).map(|it| &it.target().table)
            {
                if !awaited.contains(&table.name) && !self.exists(table).await? {
                    awaited.push(table.name.clone());
                    is_awaited = true;
                }
            }
            if is_awaited || self.plans.iter().any(|(at, plan)| *at == position && plan.may_change(&used)) {
                loads.push(earlier.load.name.clone());
            }
        }
        Ok((loads, awaited))
    }

    /// Returns the DDL for the missing targets of a load that cannot be tried. Earlier loads create the `awaited` ones.
    async fn creation(&mut self, load: &CompiledLoad, mut awaited: Vec<TableName>) -> Result<Vec<String>, Error> {
        let mut ddl = Vec::new();
        for target in load.outputs.iter().filter_map(Output::created).map(|created| &created.target) {
            let table = &target.table;
            if awaited.contains(&table.name) || self.exists(table).await? {
                continue;
            }
            if let Some(name) = target.former_table()
                && self.exists(&Table::new(name.clone(), Vec::new())).await?
            {
                continue;
            }
            awaited.push(table.name.clone());
            let call = self.options.stopper.0.call(self.warehouse);
            let has_schema = on_session!(call, |session| session.has_schema(&table.name.schema).await)?;
            let schema = (!has_schema).then(|| SchemaChange::CreateSchema(table.name.schema.clone()));
            let changes = schema.into_iter().chain([SchemaChange::CreateTable(table.clone())]);
            for sql in changes.flat_map(|change| self.ddl(target, &change)) {
                ddl.extend((!ddl.contains(&sql)).then_some(sql));
            }
        }
        Ok(ddl)
    }

    fn ddl(&self, target: &Target, change: &SchemaChange) -> Vec<String> {
        self.warehouse.engine().dialect().schema_change(&target.table, target.history(), change)
    }

    async fn exists(&mut self, table: &Table) -> Result<bool, Error> {
        let call = self.options.stopper.0.call(self.warehouse);
        on_session!(call, |session| Ok(session.describe(table).await?.is_some()))
    }
}
