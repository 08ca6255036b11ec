//! A whole body as steps: what comes before its statements, each of them in turn, and what comes after.

use super::builder::{Builder, Steps, count, either, execute, phase, refuse, when};
use super::files::note_files;
use super::joins::JoinsCheck;
use super::load::LoadPlanner;
use super::output::Destination;
use super::procedure::plan_procedure;
use super::strategy::plan_load;
use super::{Frame, LoadPlan, Operation, Plan, TableOperation, standard};
use crate::config::Config;
use crate::diagnostic::Severity;
use crate::model::{
    Allowance, Capabilities, Commits, Entry, Fault, Finding, Indexing, Notice, Output, OutputId, Phase, Refusal,
    SourceChecks, Step, TableName, Task, Test,
};
use crate::typed::{Action, Assertion, Body, Condition, Evidence, Load, Outline, Standard, Statement};

/// `outlines` are those of the body's loads, in order. Each load has the output at its own position, and the
/// standard statements' outputs follow. The report's `target_rows` are those of `main`.
pub fn plan<'a>(
    body: &'a Body,
    outlines: &[Outline],
    (outputs, main): (&'a [Output], OutputId),
    config: &Config,
    engine: Capabilities,
) -> Plan<'a> {
    // Checks follow writes throughout, and count on a rollback.
    let (Commits::Transaction | Commits::Publication) = engine.commits;
    let plan_of = |((outline, load), output): ((&Outline, &'a Load), Destination<'a>)| {
        Some(plan_load((outline, load), (output.id, output.output.maintained()?), config, &engine))
    };
    let loads: Vec<LoadPlan> =
        outlines.iter().zip(body.loads()).zip(destinations(outputs)).filter_map(plan_of).collect();

    let mut planner =
        BodyPlanner { builder: Builder::new(body, engine, config.default_collation()), outputs, loads: Vec::new() };
    let prepare = planner.frame("Prepare", Frame::Prepare);
    for (position, plan) in loads.iter().enumerate() {
        let output = Destination { id: plan.output, output: &outputs[plan.output.0] };
        planner.loads.push(LoadPlanner::new(&mut planner.builder, position, plan, output));
    }
    let counted = destinations(outputs).nth(main.0).filter(|it| config.audit.count_target && !it.output.is_view());
    let (mut steps, kept) = match &body.procedure {
        Some(procedure) => plan_procedure(&mut planner, procedure, prepare, counted),
        None => {
            let steps = [planner.start(prepare), planner.statements(), planner.count(counted), planner.clean_up()];
            (steps.concat(), Vec::new())
        }
    };
    let rereads = |it: &&Standard| matches!(it.action, Action::InsertQuery(..) | Action::Merge { .. });
    let statement = body.standard_statements().filter(rereads).find_map(|it| planner.existing(&it.target.name));
    let warning = statement.map(|it| Step::Report(Entry::Warning(it.id, Notice::StatementsRanAsUsual)));
    steps.extend(when(Test::IsFullRefresh, warning.into_iter().collect()));
    let switches = planner.loads.iter().filter_map(LoadPlanner::switch).collect();
    let collation = planner.builder.collation.clone();
    let statements = planner.builder.finish(&mut steps);
    Plan { loads, collation, switches, kept, statements, steps }
}

fn destinations(outputs: &[Output]) -> impl Iterator<Item = Destination<'_>> {
    outputs.iter().enumerate().map(|(at, output)| Destination { id: OutputId(at), output })
}

pub struct BodyPlanner<'a, 'p> {
    pub builder: Builder<'a>,
    outputs: &'a [Output],
    pub loads: Vec<LoadPlanner<'a, 'p>>,
}

impl<'a> BodyPlanner<'a, '_> {
    /// Returns the output of the standard statements that write this table.
    pub fn existing(&self, table: &TableName) -> Option<Destination<'a>> {
        destinations(self.outputs).skip(self.loads.len()).find(|it| it.output.target().table.name == *table)
    }

    pub fn frame(&mut self, heading: &str, frame: Frame) -> Steps {
        execute(self.builder.statement(heading, Operation::Frame(frame)))
    }

    /// Only a load's progress names its steps.
    fn phase(&self, name: Phase, steps: Steps) -> Steps {
        if self.builder.body.is_query() { steps } else { phase(name, steps) }
    }

    /// Everything before a source is read.
    fn start(&mut self, prepare: Steps) -> Steps {
        let mut steps = when(!self.builder.body.is_query(), phase(Phase::Drift, vec![Step::CheckSources]));
        let mut preparing = Steps::new();
        for output in destinations(self.outputs).filter(|it| !it.output.is_view()) {
            let fills_at_once = self.loads.iter().any(|load| load.fills_at_once(output.id));
            let [late, early] =
                [Indexing::AfterRows, Indexing::BeforeRows].map(|it| output.task(Task::BringUpToDate(it)));
            steps.extend(phase(Phase::Upkeep, either(Test::all([fills_at_once.into(), !Test::IsDryRun]), late, early)));
            preparing.extend(output.refuse_lost_characters());
        }
        for load in &mut self.loads {
            steps.extend([load.prepare_memory(), load.reset_memory(&mut self.builder)].concat());
        }
        let work_tables: Steps =
            self.loads.iter_mut().flat_map(|it| it.create_work_tables(&mut self.builder)).collect();
        let inputs = self.frame("Bind the clock and the parameters", Frame::BindInputs);
        preparing.extend(self.loads.iter_mut().flat_map(|load| load.choose_extent(&mut self.builder)));
        [steps, self.phase(Phase::Prepare, [preparing, prepare, work_tables, inputs].concat())].concat()
    }

    fn statements(&mut self) -> Steps {
        let (body, checks) = (self.builder.body, self.source_checks());
        let (declarations, rest) = body.statements.split_at(body.end_of_declarations());
        let mut leading = self.frame("Evaluate a variable", Frame::ReadHorizons);
        leading.extend(self.frame("Copy a table of a source", Frame::CopyEarly(checks)));
        leading.extend(self.checks(declarations, None));
        leading.extend(self.frame("Copy a table of a source", Frame::CopyLate(checks)));

        // A test writes nothing, so a dry run checks just what a real one does.
        if !rest.iter().any(Statement::is_action) {
            return phase(Phase::Assert, [leading, self.checks(rest, None)].concat());
        }
        let (mut steps, mut loads) = (Steps::new(), 0..);
        for group in rest.split_inclusive(Statement::is_action) {
            let Some((action, before)) = group.split_last().filter(|(last, _)| last.is_action()) else {
                let trailing =
                    group.iter().flat_map(|it| phase(Phase::Assert, self.checks(std::slice::from_ref(it), None)));
                steps.extend(when(!Test::IsDryRun, trailing.collect()));
                continue;
            };
            let load = matches!(action, Statement::Load(_)).then(|| loads.next()).flatten();
            // The decision to follow the logs needs the variables, and the choice of a route needs that decision.
            let scope = load.map(|at| self.loads[at].find_scope(&mut self.builder)).unwrap_or_default();
            if !scope.is_empty() {
                steps.extend([phase(Phase::Checks, std::mem::take(&mut leading)), scope].concat());
            }
            let proofs = load.map(|at| self.loads[at].choose_route(&mut self.builder, before));
            steps.extend(proofs.map(|proofs| phase(Phase::Proofs, proofs)).unwrap_or_default());
            let checks = [std::mem::take(&mut leading), self.checks(before, load)].concat();
            steps.extend(self.phase(Phase::Checks, checks));
            steps.extend(self.action(action, load));
        }
        steps
    }

    pub fn source_checks(&self) -> SourceChecks {
        let body = self.builder.body;
        let removes_rows = self.loads.iter().any(LoadPlanner::removes_rows)
            || body.standard_statements().any(standard::acts_on_absent_rows);
        SourceChecks {
            refuses_masks: !body.is_query() && !body.allowed.contains(&Allowance::Masked),
            notes_row_security: removes_rows && !body.allowed.contains(&Allowance::RowSecurity),
        }
    }

    /// Plans statements that are no actions. `load` is the position of the load that follows them, if one does.
    pub fn checks(&mut self, statements: &'a [Statement], load: Option<usize>) -> Steps {
        let (builder, mut load, mut steps) = (&mut self.builder, load.map(|at| &mut self.loads[at]), Steps::new());
        for statement in statements {
            steps.extend(match (statement, &mut load) {
                (Statement::Declare(declaration), _) => {
                    execute(builder.statement("Evaluate a variable", Operation::Assign(declaration)))
                }
                (Statement::Assert(assertion), load) => {
                    if let Some(load) = load.as_mut().filter(|_| assertion.severity == Severity::Error) {
                        load.recheck_assertion(assertion);
                    }
                    assert(builder, "Assert", assertion)
                }
                (Statement::RequireWatermark(watermark), Some(load)) => {
                    let heading = "Refuse an empty watermark over existing rows";
                    let is_lost = Test::Finds(builder.statement(heading, Operation::Probe(&watermark.is_lost)));
                    load.output.refuse(
                        Test::all([!Test::IsFullRefresh, is_lost]),
                        Fault::LostWatermark(watermark.column.clone()),
                    )
                }
                (Statement::CheckJoins(snowflake), load) => {
                    let (materialize, check) = JoinsCheck::new(builder, snowflake);
                    let steps = match load {
                        Some(load) => load.check_joins(builder, check),
                        None => check.steps(),
                    };
                    [materialize, steps].concat()
                }
                _ => Steps::new(),
            });
        }
        steps
    }

    pub fn action(&mut self, action: &'a Statement, load: Option<usize>) -> Steps {
        let (steps, output) = match (action, load.map(|at| &mut self.loads[at])) {
            (_, Some(load)) => (load.transfer(&mut self.builder), load.output),
            (Statement::Standard(statement), None) => {
                let Some(output) = self.existing(&statement.target.name) else { return Steps::new() };
                (standard::steps(&mut self.builder, statement, output).0, output)
            }
            (Statement::View(view), None) => {
                let definition = self.builder.statement("Define the view, if it has changed", Operation::View(view));
                return phase(Phase::Upkeep, vec![Step::Attend(OutputId(0), Task::DefineView(definition))]);
            }
            (Statement::Select(query), None) => {
                return vec![Step::Fetch(self.builder.statement("Read the rows", Operation::Select(query)))];
            }
            (_, None) => return Steps::new(),
        };
        let [added, tried] = [Task::AddConstraints, Task::TryConstraints]
            .map(|it| when(output.output.created().is_some(), output.task(it)));
        let noting = note_files(self.builder.body, output, |other| std::ptr::eq(other, action));
        [steps, noting, either(self.builder.only_counts(), tried, phase(Phase::Constraints, added))].concat()
    }

    pub fn count(&mut self, output: Option<Destination<'a>>) -> Steps {
        let [rows] = self.builder.counters();
        let keeping: Steps = self.loads.iter().flat_map(|load| load.keep_positions(rows)).collect();
        let counting = output.map(|output| {
            let statement = output.statement(&mut self.builder, "Count the target", TableOperation::CountRows);
            let is_known = Test::all([(!keeping.is_empty()).into(), rows.is_positive()]);
            [when(!is_known, count(statement, rows)), vec![Step::Report(Entry::TargetRows(rows))]].concat()
        });
        let steps = [keeping, counting.unwrap_or_default()].concat();
        when(Test::all([(!steps.is_empty()).into(), !Test::IsDryRun]), phase(Phase::Count, steps))
    }

    pub fn clean_up(&mut self) -> Steps {
        self.frame("Clean up", Frame::CleanUp)
    }
}

pub fn assert<'a>(builder: &mut Builder<'a>, heading: &str, assertion: &'a Assertion) -> Steps {
    let Assertion { failure, message, severity, evidence } = assertion;
    let (operation, columns) = match (failure, evidence) {
        (Condition::Exists(query), Evidence::Rows(columns)) => {
            (Operation::Samples(query, columns), Some(columns.iter().map(|column| column.name.clone()).collect()))
        }
        _ => (Operation::Probe(failure), None),
    };
    let (fails, finding) =
        (Test::Finds(builder.statement(heading, operation)), Finding { message: message.clone(), columns });
    match (severity, evidence) {
        (Severity::Warning, _) => when(fails, vec![Step::Report(Entry::Finding(finding))]),
        (Severity::Error, Evidence::Nothing) => refuse(fails, Refusal::Assertion(finding.message)),
        (Severity::Error, Evidence::NoRows | Evidence::Rows(_)) => refuse(fails, Refusal::Finding(finding)),
    }
}
