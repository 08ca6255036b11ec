//! The steps of a procedure's statements.
//!
//! The list stays flat however deeply the blocks nest: each statement is taken if a counter says that its block runs.

mod blocks;
mod indexes;
mod recovery;
mod writes;

use std::collections::HashMap;

use super::body::BodyPlanner;
use super::builder::{Steps, choose, count, either, execute, phase, refuse, set, when};
use super::output::Destination;
use super::{Frame, Operation, ProcedureOperation};
use crate::model::{
    Amount, Counter, Entry, InputValue, Name, Phase, Refusal, Slot, StatementId, Step, TableName, Test, Voice,
};
use crate::syntax::{Course, Transaction};
use crate::typed::{Control, Gauge, Message, Procedure, Start, Statement, Tone};
use blocks::Blocks;
use indexes::AddedIndex;
use recovery::Kept;
use writes::Writes;

struct Planner<'a, 'p, 'b> {
    body: &'b mut BodyPlanner<'a, 'p>,
    procedure: &'a Procedure,
    blocks: Blocks,
    writes: Writes<'a>,
    kept: Kept,
    indexes: HashMap<&'a TableName, Vec<AddedIndex<'a>>>,
    /// This holds `@@ROWCOUNT`.
    rows: Counter,
    /// This holds `@@TRANCOUNT`, which counts only the procedure's own transactions.
    transactions: Counter,
    read_clock: Steps,
}

/// Returns the steps, and where a `CATCH` block finds each variable. `counted` is the output whose rows are counted.
pub fn plan_procedure<'a>(
    body: &mut BodyPlanner<'a, '_>,
    procedure: &'a Procedure,
    prepare: Steps,
    counted: Option<Destination<'a>>,
) -> (Steps, Vec<(Name, Slot, usize)>) {
    let (statements, checks, [rows, transactions, is_over]) =
        (&body.builder.body.statements, body.source_checks(), body.builder.counters());
    let begin = body.builder.statement("Prepare", Operation::Procedure(ProcedureOperation::Begin(procedure)));
    let preparing = phase(
        Phase::Prepare,
        [prepare, execute(begin), body.frame("Bind the clock and the parameters", Frame::BindInputs)].concat(),
    );
    let early = [
        body.frame("Evaluate a variable", Frame::ReadHorizons),
        body.frame("Copy a table of a source", Frame::CopyEarly(checks)),
    ];
    let (read_clock, writes) = (body.frame("Read the clock again", Frame::ReadClock), Writes::of(body));
    let (blocks, kept) = (Blocks::new(is_over), Kept::of(statements, procedure));
    let mut planner =
        Planner { body, procedure, blocks, writes, kept, indexes: HashMap::new(), rows, transactions, read_clock };

    let declared = statements.iter().rposition(|it| matches!(it, Statement::Declare(_))).map_or(0, |last| last + 1);
    planner.statements(&statements[..declared]);
    let late = planner.body.frame("Copy a table of a source", Frame::CopyLate(checks));
    planner.blocks.add([set(Counter::LINE, 0), late].concat());
    planner.statements(&statements[declared..]);

    let (main, handlers) = planner.blocks.finish();
    let is_open = refuse(transactions.is_positive(), Refusal::BeginWithoutCommit);
    let ending =
        [set(Counter::LINE, 0), is_open, planner.writes.refuse_lost_rows(), planner.count_rows(counted)].concat();
    let recovery = planner.recovery(&preparing, handlers);
    let drift = phase(Phase::Drift, vec![Step::CheckSources]);
    let is_recovering = Test::all([(!recovery.is_empty()).into(), Counter::HANDLER.is_positive()]);
    let routes =
        choose([(is_recovering, recovery), (Test::ALWAYS, [drift, preparing, early.concat(), main, ending].concat())]);
    ([routes, planner.body.clean_up()].concat(), planner.kept.variables)
}

impl<'a> Planner<'a, '_, '_> {
    fn statement(&mut self, heading: &str, operation: ProcedureOperation<'a>) -> StatementId {
        self.body.builder.statement(heading, Operation::Procedure(operation))
    }

    fn bind(&mut self, heading: &str, variable: Name, counter: Counter) -> Steps {
        let operation = Operation::Procedure(ProcedureOperation::Bind(variable));
        execute(self.body.builder.bound_statement(heading, operation, vec![InputValue::Counter(counter)]))
    }

    fn statements(&mut self, statements: &'a [Statement]) {
        // A load's checks are planned with it.
        let mut checks = 0;
        for (position, statement) in statements.iter().enumerate() {
            let is_for_load = statements[position..]
                .iter()
                .find(|it| !is_check(it))
                .is_some_and(|it| matches!(it, Statement::Load(_)));
            if is_check(statement) && is_for_load {
                checks += 1;
                continue;
            }
            let steps = match statement {
                Statement::Load(load) => {
                    self.load(statement, load, &statements[position - std::mem::take(&mut checks)..position])
                }
                _ => self.simple_statement(statement),
            };
            self.blocks.add(steps);
        }
    }

    fn simple_statement(&mut self, statement: &'a Statement) -> Steps {
        match statement {
            Statement::Start(start) => self.start(start),
            Statement::Declare(declaration) | Statement::Assign(declaration, _) => {
                let assigning =
                    execute(self.body.builder.statement("Evaluate a variable", Operation::Assign(declaration)));
                let is_written = declaration.name != Gauge::Identity.name();
                [assigning, self.keep_variables([&declaration.name]), when(is_written, set(self.rows, 1))].concat()
            }
            Statement::Pick(pick, _) => {
                let picking = count(self.statement("Evaluate a variable", ProcedureOperation::Pick(pick)), self.rows);
                [picking, self.keep_variables(&pick.variables)].concat()
            }
            Statement::Standard(standard) => self.standard(standard),
            Statement::Control(control) => self.control(control),
            Statement::Say(message) => [self.say(message), set(self.rows, 0)].concat(),
            Statement::Call(call) => {
                let calling = execute(
                    self.statement("Call a procedure, which a plan never does", ProcedureOperation::Call(call)),
                );
                let outputs = call.arguments.iter().flat_map(|argument| &argument.output).chain(&call.result);
                let calling = either(Test::IsDryRun, set(Counter::SKIPPED_CALL, 1), calling);
                [calling, self.keep_variables(outputs), set(self.rows, 0)].concat()
            }
            Statement::Index(table, index) => self.add_index(table, index),
            Statement::Renew(table) => [self.renew(table), set(self.rows, 0)].concat(),
            Statement::Assert(_) | Statement::CheckJoins(_) | Statement::RequireWatermark(_) => {
                phase(Phase::Checks, self.body.checks(std::slice::from_ref(statement), None))
            }
            Statement::Load(_) | Statement::View(_) | Statement::Select(_) => Steps::new(),
        }
    }

    /// Gives a written statement what it reads of the run.
    fn start(&mut self, start: &'a Start) -> Steps {
        let mut steps = [set(Counter::LINE, start.line), self.open_loads_of(&start.tables)].concat();
        for (gauge, counter) in [(Gauge::Rows, self.rows), (Gauge::Transactions, self.transactions)] {
            if start.variables.contains(&gauge.name()) {
                steps.extend(self.bind("Bind a count of the run", gauge.name(), counter));
            }
        }
        [steps, when(start.reads_clock && self.writes.has_begun, self.read_clock.clone())].concat()
    }

    fn control(&mut self, control: &'a Control) -> Steps {
        let builder = &mut self.body.builder;
        match control {
            Control::If(condition) => {
                let holds = Test::Finds(builder.statement("Test an `IF`", Operation::Probe(condition)));
                self.blocks.add(set(self.rows, 0));
                self.blocks.begin_if(holds, builder.counters());
            }
            Control::Else => self.blocks.begin_else(),
            Control::EndIf => self.blocks.end_if(),
            Control::Try => self.blocks.begin_try(),
            Control::Catch => self.blocks.begin_catch(),
            Control::EndTry => self.blocks.end_catch(),
            Control::Return => return [set(Counter::HANDLER, 0), self.blocks.leave()].concat(),
            Control::ResetRowCount => return set(self.rows, 0),
            Control::Transaction(transaction) => return [self.transaction(*transaction), set(self.rows, 0)].concat(),
        }
        Steps::new()
    }

    /// The load's one transaction stays open, so these only count.
    fn transaction(&mut self, transaction: Transaction) -> Steps {
        let open = self.transactions;
        match transaction {
            Transaction::Begin => set(open, open.amount() + 1),
            Transaction::RollBack => set(open, Amount::default()),
            Transaction::Commit if self.blocks.course() == Course::Recovery => set(open, open.amount() - 1),
            Transaction::Commit => {
                let refusing = refuse(!open.is_positive(), Refusal::CommitWithoutBegin);
                [refusing, set(open, open.amount() - 1), self.keep_logs(|_| true)].concat()
            }
        }
    }

    fn say(&mut self, Message { tone, query, is_constant }: &'a Message) -> Steps {
        let builder = &mut self.body.builder;
        let statement = builder.statement("Word a message", Operation::Select(query));
        let said = |voice| vec![Step::Report(Entry::Said(statement, voice))];
        let raising = match self.blocks.is_directly_in_catch() {
            false => refuse(Test::ALWAYS, Refusal::Raised { statement, is_constant: *is_constant }),
            // In T-SQL only `THROW` ends a block that no other `TRY` encloses.
            true if matches!(tone, Tone::ErrorIf(_)) && !self.blocks.is_guarded() => said(Voice::Error),
            true if matches!(tone, Tone::ErrorIf(_) | Tone::Throw) => {
                [said(Voice::Error), self.blocks.leave()].concat()
            }
            true => Steps::new(),
        };
        match tone {
            Tone::Print => said(Voice::Print),
            Tone::Warning => said(Voice::Warning),
            Tone::Throw => raising,
            Tone::ErrorIf(is_severe) => either(
                Test::Finds(builder.statement("Word a message", Operation::Probe(is_severe))),
                raising,
                said(Voice::Print),
            ),
        }
    }
}

fn is_check(statement: &Statement) -> bool {
    matches!(statement, Statement::CheckJoins(_) | Statement::RequireWatermark(_))
}
