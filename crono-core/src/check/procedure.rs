//! A body's statements, one after another. Each sees the variables and the tables that those before it leave.

mod calls;
mod capture;
mod logs;
mod messages;
mod picks;
mod running;
mod temporaries;

use std::collections::{HashSet, VecDeque};
use std::sync::OnceLock;

use super::scope::{Relation, Scope};
use super::{Checker, Describe, KnownTarget};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, Name, Table, TableName};
use crate::syntax::{self, Course, Definition, Expression, Identifier, StatementKind as Kind};
use crate::typed::{Certainty, Control, Outline, Procedure, Start, Statement};

/// What the checker knows at one point of a body. A query's checker has the default.
#[derive(Default)]
pub struct Progress<'a> {
    context: Option<Context<'a>>,
    statements: Vec<Statement>,
    has_failed: bool,
    procedure: Procedure,
    outlines: Vec<Outline>,
    /// These are the targets of the loads that are still to be checked.
    next_targets: VecDeque<Option<TableName>>,
    /// The statement that is being checked has read this much so far.
    pub start: Start,
    /// These variables get a value from some statement other than their `DECLARE`.
    assigned: HashSet<Name>,
    /// Whether all the statements so far are `DECLARE`s of variables that never change.
    is_declaring: bool,
    /// This many `IF`s enclose the statement that is being checked.
    branches: usize,
    /// This many `CATCH` blocks enclose it.
    handlers: usize,
    temporaries: temporaries::Temporaries<'a>,
    /// `IDENTITY_INSERT` is on for this table.
    pub numbered_by_hand: Option<TableName>,
    /// The `OUTPUT` clause of the statement that is being checked can read these other tables.
    pub output_sources: Vec<Relation>,
    /// Whether `SCOPE_IDENTITY()` may ask for an identity that the statement being checked gives out.
    keeps_identity: bool,
    /// Whether the query that is being checked may read another statement's `OUTPUT`.
    takes_changes: bool,
    logs: logs::Logs,
    /// The offsets at which the text's lines begin.
    lines: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    body: &'a syntax::Body,
    definition: Definition<'a>,
    describe: Describe,
}

impl<'a> Progress<'a> {
    pub fn of(
        body: &'a syntax::Body,
        definition: Definition<'a>,
        slots: &'a [OnceLock<Table>],
        describe: Describe,
    ) -> Self {
        Self {
            context: Some(Context { body, definition, describe }),
            assigned: body.assigned_variables(),
            is_declaring: true,
            temporaries: temporaries::Temporaries::in_slots(slots),
            lines: definition.text.match_indices('\n').map(|(at, _)| at + 1).collect(),
            ..Self::default()
        }
    }

    /// The statements are None if one of them has an error.
    pub fn finish(self) -> (Option<Vec<Statement>>, Procedure, Vec<Outline>) {
        ((!self.has_failed).then_some(self.statements), self.procedure, self.outlines)
    }

    pub fn is_procedural(&self) -> bool {
        self.context.is_some_and(|context| context.body.is_procedural)
    }

    pub fn is_test(&self) -> bool {
        self.context.is_some_and(|context| !context.body.is_procedural && context.body.is_test())
    }

    pub fn is_query(&self) -> bool {
        self.context.is_none()
    }

    pub fn course(&self) -> Course {
        if self.handlers > 0 { Course::Recovery } else { Course::Normal }
    }

    fn allows(&self, allowance: Allowance) -> bool {
        self.context.is_some_and(|context| context.body.allowed.contains(&allowance))
    }

    /// Whether `@@ROWCOUNT` may be read just after the statement at `span`. At the end of a block, any later text may.
    fn reads_row_count(&self, span: Span, following: &[syntax::Statement]) -> bool {
        let readings = self.context.map_or(&[][..], |context| &context.body.row_count_readings);
        let next = readings.get(readings.partition_point(|&at| at < span.end));
        next.is_some_and(|&at| following.first().is_none_or(|statement| at < statement.span.end))
    }

    fn certainty(&self) -> Certainty {
        if self.branches + self.handlers == 0 { Certainty::Always } else { Certainty::Sometimes }
    }
}

impl Checker<'_> {
    pub(super) fn whole_body(&mut self, written: &syntax::Body) {
        for load in written.loads() {
            if self.as_standard(load).is_none() {
                let target = self.target_name(load);
                self.load_targets.extend(target.clone());
                self.progress.next_targets.push_back(target);
            }
        }
        self.target = self.progress.next_targets.front().cloned().flatten();
        self.find_logs(written);
        self.block(&written.statements);
        // These are the joins of the assertions that follow a single statement.
        let is_declaration = |statement: &Statement| matches!(statement, Statement::Declare(_));
        let statements = &self.progress.statements;
        let action = statements.iter().position(Statement::is_action);
        let action = action.unwrap_or_else(|| statements.iter().take_while(|it| is_declaration(it)).count());
        self.progress.statements.splice(action..action, self.snowflakes.drain(..).map(Statement::CheckJoins));
        let is_write = |statement: &Statement| statement.is_action() && !statement.is_definition();
        if !self.progress.has_failed && !self.progress.is_test() && !self.progress.statements.iter().any(is_write) {
            let query = written.statements.iter().find(|statement| matches!(statement.kind, Kind::Select(_)));
            self.diagnostics.retain(Diagnostic::is_error);
            self.progress.has_failed = true;
            self.report(match query {
                Some(query) => Diagnostic::error(
                    Span { end: query.span.start + "SELECT".len(), ..query.span },
                    "a load must say where its rows go",
                )
                .help("write `MERGE CLONE table` or another verb before this, or use `crono_query!` to read rows"),
                None => Diagnostic::error(
                    written.statements.last().map(|it| it.span).unwrap_or_default(),
                    "this load writes no table",
                )
                .help("add a statement that writes one, or make it a test of only `ASSERT`s; run anything else with `Warehouse::execute`"),
            });
        }
    }

    /// In a procedure, `INSERT table SELECT ...` is T-SQL's own statement if the table is there already.
    fn as_standard(&self, load: &syntax::Load) -> Option<syntax::standard::Standard> {
        let is_stored = |name: TableName| self.tables.project.catalog.table(&name).is_some();
        let exists = || load.target.is_temporary() || self.tables.resolve(&load.target, None).is_ok_and(is_stored);
        (self.progress.is_procedural() && exists()).then(|| load.as_standard())?
    }

    fn block(&mut self, statements: &[syntax::Statement]) {
        for (position, statement) in statements.iter().enumerate() {
            let following = &statements[position + 1..];
            let checked = self.enter(statement.span).and_then(|()| self.statement(statement, following));
            self.progress.has_failed |= checked.is_none();
        }
    }

    fn statement(&mut self, written: &syntax::Statement, following: &[syntax::Statement]) -> Option<()> {
        let span = written.span;
        self.progress.is_declaring &=
            matches!(written.kind, Kind::Declare(_) | Kind::Use(_) | Kind::Ignored(_) | Kind::SetOption);
        match &written.kind {
            Kind::If { condition, then, otherwise } => self.choice(span, condition, [then, otherwise]),
            Kind::Try { guarded, handler } => {
                self.control(Control::Try);
                self.block(guarded);
                self.control(Control::Catch);
                let outer = self.enter_handler();
                self.block(handler);
                self.leave_handler(outer);
                self.control(Control::EndTry);
                Some(())
            }
            _ => self.started(span, |checker| checker.simple_statement(written, following)),
        }
    }

    /// Puts what a written statement reads before the statements that it becomes.
    fn started(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let line = self.progress.lines.partition_point(|&start| start <= span.start) as u64 + 1;
        self.progress.start = Start { span, line, ..Start::default() };
        let position = self.progress.statements.len();
        let checked = check(self);
        if self.progress.is_procedural() && self.progress.statements.len() > position {
            let start = std::mem::take(&mut self.progress.start);
            self.progress.statements.insert(position, Statement::Start(start));
        }
        checked
    }

    fn emit(&mut self, statement: Statement) {
        // The joins of a leading `DECLARE` are checked with those of the next statement, once every source is copied.
        let is_early =
            matches!(statement, Statement::Declare(_)) || !self.progress.is_procedural() && !statement.is_action();
        if !is_early {
            self.progress.statements.extend(self.snowflakes.drain(..).map(Statement::CheckJoins));
        }
        self.progress.statements.push(statement);
    }

    fn control(&mut self, control: Control) {
        self.progress.statements.push(Statement::Control(control));
    }

    fn choice(
        &mut self,
        span: Span,
        condition: &Expression,
        [then, otherwise]: [&[syntax::Statement]; 2],
    ) -> Option<()> {
        if let Some(holds) = self.asks_for_temporary(condition) {
            let (taken, skipped) = if holds { (then, otherwise) } else { (otherwise, then) };
            if skipped.iter().all(|statement| temporaries::only_defines(&statement.kind)) {
                self.block(taken);
                return Some(());
            }
        }
        let checked = self.started(span, |checker| {
            let condition = checker.condition(&Scope::new(&[], None, "`IF`"), condition)?;
            checker.emit(Statement::Control(Control::If(Box::new(condition))));
            Some(())
        });
        self.progress.branches += 1;
        let before = self.progress.temporaries.known();
        let after = [then, otherwise].into_iter().zip([Control::Else, Control::EndIf]).map(|(branch, end)| {
            self.block(branch);
            self.control(end);
            (self.progress.temporaries.replace(before.clone()), !ends_the_run(branch))
        });
        let after: Vec<_> = after.collect();
        self.progress.temporaries.join(after.into_iter().filter(|(_, goes_on)| *goes_on).map(|(known, _)| known));
        self.progress.branches -= 1;
        checked
    }

    fn simple_statement(&mut self, written: &syntax::Statement, following: &[syntax::Statement]) -> Option<()> {
        let span = written.span;
        self.progress.keeps_identity = self.is_identity_read(span, following);
        match &written.kind {
            Kind::Declare(declaration) => self.declare_in_body(declaration)?,
            Kind::Assert(assertion) => {
                let assertion = self.assertion(assertion)?;
                self.emit(Statement::Assert(assertion));
            }
            Kind::Load(load) => match self.as_standard(load) {
                Some(standard) => self.write(&standard)?,
                None => self.own_load(load)?,
            },
            Kind::Standard(standard) => self.write(standard)?,
            Kind::View(view) => {
                let view = self.own_view(view)?;
                self.emit(Statement::View(Box::new(view)));
            }
            Kind::Assign(variable, value) => self.assign(variable, value)?,
            Kind::Pick(variables, query) => self.assign_from_query(variables, query)?,
            Kind::Select(query) => self.result_set(query, following)?,
            Kind::SelectInto(table, query) => self.select_into(table, query)?,
            Kind::CreateTable(table) => self.create_temporary(table)?,
            Kind::CreateIndex(table, index) => self.index_temporary(table, index)?,
            Kind::DropTable(table) => self.drop_temporary(table)?,
            Kind::DropTableIfExists(table) => self.progress.temporaries.forget(&table.table.name),
            Kind::Return(value) => self.leave(value.as_ref())?,
            Kind::Transaction(transaction) => self.control(Control::Transaction(*transaction)),
            Kind::Print(value) => self.print(value)?,
            Kind::Raise(raise) => self.raise(raise, span)?,
            Kind::IdentityInsertOn(table) => self.number_by_hand(table)?,
            Kind::IdentityInsertOff(table) => self.progress.numbered_by_hand = self.table(table).map(|_| None)?,
            Kind::Execute(call) => self.procedure_call(call, span)?,
            Kind::Use(database) => self.require_own_database(database)?,
            Kind::Ignored(reason) => {
                self.report(Diagnostic::warning(span, format!("this has no effect: {reason}")).help("remove it"))
            }
            Kind::If { .. } | Kind::Try { .. } | Kind::SetOption => {}
        }
        let is_setting = matches!(
            written.kind,
            Kind::SetOption | Kind::Use(_) | Kind::IdentityInsertOn(_) | Kind::IdentityInsertOff(_)
        );
        if is_setting && !self.progress.is_declaring && self.progress.reads_row_count(span, following) {
            self.control(Control::ResetRowCount);
        }
        Some(())
    }

    fn own_load(&mut self, written: &syntax::Load) -> Option<()> {
        self.progress.next_targets.pop_front();
        self.progress.start.tables.extend(self.target.clone());
        self.progress.logs.has_written_data = true;
        let (outline, load) = self.load(written);
        if let Some((outline, context)) = outline.as_ref().zip(self.progress.context)
            && let Some(slot) = self.tables.own.get(self.progress.outlines.len())
        {
            let (target, is_complete) = ((context.describe)(outline, self.tables), outline.is_complete);
            let is_complete = is_complete && self.tables.is_complete(&outline.target);
            slot.get_or_init(|| KnownTarget::of_table(target, context.definition.name.to_owned(), is_complete));
        }
        if self.progress.is_procedural() {
            self.target = self.progress.next_targets.front().cloned().flatten();
            self.read_columns.clear();
        }
        let is_named = outline.is_some();
        self.progress.outlines.extend(outline);
        self.emit(Statement::Load(Box::new(load.filter(|_| is_named)?)));
        Some(())
    }

    fn number_by_hand(&mut self, path: &syntax::TablePath) -> Option<()> {
        let (name, table) = self.table(path)?;
        if table?.identity().is_none() {
            return self
                .fail(Diagnostic::error(path.span, format!("`{name}` has no identity column")).help("remove this"));
        }
        self.progress.numbered_by_hand = Some(name);
        Some(())
    }

    fn require_own_database(&mut self, Identifier { name, span }: &Identifier) -> Option<()> {
        let Some(own) = self.tables.config().database.as_ref().filter(|own| own.0 != *name) else { return Some(()) };
        let error = Diagnostic::error(*span, format!("a load runs in `{}`, the `database` of crono.toml", own.0));
        self.fail(error.help("remove this, and name the tables of another database in three parts"))
    }
}

/// Whether no run gets past the end of these statements.
fn ends_the_run(statements: &[syntax::Statement]) -> bool {
    statements.last().is_some_and(|last| match &last.kind {
        Kind::Try { guarded, .. } => ends_the_run(guarded),
        Kind::Raise(raise) => !matches!(raise, syntax::Raise::Error(..)),
        other => matches!(other, Kind::Return(_)),
    })
}
