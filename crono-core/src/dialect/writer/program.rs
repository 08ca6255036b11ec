//! A plan as one engine's program. Each operation becomes SQL, and the steps stay as they are.

use super::diff::Work;
use super::{Excess, Writer};
use crate::dialect::{SAMPLES, wrapped};
use crate::model::{
    Column, Construct, Copying, Engine, LiveSql, Name, OutputId, Parameter, Program, Sql, Statement, Target,
};
use crate::plan::{Frame, LoadPlan, Operation, Plan, TableOperation};
use crate::typed::{Body, Condition, Query, Standard};

pub fn write_program(engine: Engine, body: &Body, plan: Plan, parameters: &[Parameter]) -> Result<Program, Excess> {
    let mut writer = Writer::new(engine, &body.imports);
    writer.collation.clone_from(&plan.collation);
    if body.procedure.is_some() || body.standard_statements().any(|standard| standard.capture.is_some()) {
        writer.require(Construct::Procedure);
    }
    if body.standard_statements().any(Standard::uses_default) || plan.loads.iter().any(LoadPlan::uses_default) {
        writer.require(Construct::ColumnDefault);
    }
    if body.loads().any(|load| load.following.is_some()) {
        writer.require(Construct::ChangeLog);
    }
    writer.declare(parameters, body, &plan.switches);
    let loads: Vec<Work> = plan.loads.iter().enumerate().map(|(at, load)| writer.work(at, load)).collect();
    let mut written: Vec<Sql> =
        plan.statements.iter().map(|statement| writer.operation(&statement.sql, &loads)).collect();

    // The frame holds what the other statements have turned out to need, and its imports may add to that.
    let [early, late] = writer.take_imports();
    let own_tables = loads.iter().flat_map(Work::tables).chain(writer.materialized.iter().cloned());
    let work_tables: Vec<String> =
        own_tables.chain(early.iter().chain(&late).map(|it| it.work_table.clone())).collect();
    for (statement, sql) in plan.statements.iter().zip(&mut written) {
        match statement.sql {
            Operation::Frame(Frame::CopyEarly(checks)) => {
                *sql = Sql::Imports(Copying { imports: early.clone(), checks })
            }
            Operation::Frame(Frame::CopyLate(checks)) => *sql = Sql::Imports(Copying { imports: late.clone(), checks }),
            _ => {}
        }
    }
    // A view brings its own helper functions.
    let all_sql = written
        .iter()
        .filter(|_| body.view().is_none())
        .flat_map(Sql::texts)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join("\n");
    let statements =
        plan.statements.into_iter().zip(written).map(|(Statement { heading, sql, arguments }, written)| {
            let mut sql = match sql {
                Operation::Frame(Frame::Prepare) => Sql::Batches(writer.syntax.prepare(&writer.variables, &all_sql)),
                Operation::Frame(Frame::BindInputs) => Sql::Inputs(writer.inputs(parameters)),
                Operation::Frame(Frame::ReadClock) => Sql::Inputs(writer.clock_readings()),
                Operation::Frame(Frame::RestoreVariables) => Sql::Inputs(writer.kept_values(&plan.kept)),
                Operation::Frame(Frame::ReadHorizons) => Sql::Batches(writer.horizons()),
                Operation::Frame(Frame::CleanUp) => {
                    Sql::Batches(writer.syntax.clean_up(writer.removals(&work_tables, body), &writer.variables))
                }
                _ => written,
            };
            sql.texts_mut().into_iter().for_each(|text| writer.syntax.write_out_helpers(text));
            Statement { heading, sql, arguments }
        });
    writer.within_limits(Program { engine, statements: statements.collect(), steps: plan.steps })
}

impl Writer {
    fn operation(&mut self, operation: &Operation, loads: &[Work]) -> Sql {
        match operation {
            Operation::Frame(frame) => {
                if let Frame::CopyLate(_) = frame {
                    self.imports.mark_early();
                }
                Sql::Batches(Vec::new())
            }
            Operation::Assign(declaration) => self.assignment(&declaration.name, &declaration.value).into(),
            Operation::Probe(condition) => self.probe(condition).into(),
            Operation::ProbeCopied(condition) => {
                let readings = self.imports.readings();
                let sql = self.probe(condition);
                self.imports.restore(readings);
                sql.into()
            }
            Operation::Samples(query, columns) => self.samples(query, columns).into(),
            Operation::View(view) => self.view(view),
            Operation::Select(query) => {
                let text = self.query(query);
                self.finish_query(&text).into()
            }
            Operation::Joins(snowflake, operation) => self.joins_operation(snowflake, *operation),
            Operation::Table(output, target, operation) => self.table_operation(*output, target, operation),
            Operation::Load(at, operation) => self.load_operation(&loads[*at], *operation),
            Operation::Standard(statement, operation) => self.standard(statement, *operation),
            Operation::Procedure(operation) => self.procedure_operation(operation),
        }
    }

    fn table_operation(&self, output: OutputId, target: &Target, operation: &TableOperation) -> Sql {
        let (dialect, name) = (self.dialect, &target.table.name);
        match operation {
            TableOperation::AnyRow => dialect.any_row(name).into(),
            TableOperation::AnyPositive(column) => {
                let rows = format!("1 FROM {} WHERE {} > 0", dialect.table(name), dialect.quote(column));
                (dialect.select_first(1, &rows) + ";").into()
            }
            TableOperation::CountRows => dialect.count_rows(&dialect.table(name)).into(),
            TableOperation::GreatestAfter(column) => dialect.greatest_after(name, column).into(),
            TableOperation::Repeats(key) => dialect.duplicate_keys(&dialect.table(name), key, target.history()).into(),
            TableOperation::FoldedRepeats(index, collation) => {
                Sql::Live(output, LiveSql::FoldedRepeats(index.clone(), collation.clone()))
            }
            TableOperation::UnenforcedRepeats(index) => Sql::Live(output, LiveSql::RepeatedValues(index.clone())),
        }
    }

    /// Returns the finished statement for the first rows of a query, in the form that the other checks give their samples.
    fn samples(&mut self, query: &Query, columns: &[Column]) -> String {
        let shown = columns.iter().map(|column| self.dialect.sample(self.qualified("t", &column.name), column.ty));
        let items = wrapped([format!("{}(*) OVER ()", self.dialect.count()), "1".to_owned()].into_iter().chain(shown));
        let keys = wrapped(columns.iter().filter(|it| it.ty.can_be_indexed()).map(|it| self.qualified("t", &it.name)));
        let order = if keys.is_empty() { keys } else { format!("\nORDER BY {keys}") };
        // A subquery of T-SQL must name each of its columns.
        let numbered =
            (1..=query.selects().first().map_or(0, |it| it.items.len())).map(|it| Name::new(format!("column_{it}")));
        let named = if columns.is_empty() { query.clone().renamed(&Vec::from_iter(numbered)) } else { query.clone() };
        let rest = format!("{items}\nFROM {} AS t{order}", self.subquery(&named));
        self.finish_query(&self.dialect.select_first(SAMPLES, &rest))
    }

    /// The finished statement that returns a row if the condition holds.
    fn probe(&mut self, condition: &Condition) -> String {
        let condition = self.condition(condition);
        self.finish_query(&format!("SELECT 1\nWHERE {condition}"))
    }
}
