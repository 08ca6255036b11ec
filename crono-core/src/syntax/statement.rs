//! A function's body as written.

use super::expression::Expression;
use super::load::Load;
use super::nodes::{DataType, Identifier, TablePath};
use super::query::Query;
use super::standard::{Action, Standard};
use super::temporary::{TemporaryIndex, TemporaryTable};
use crate::diagnostic::{Severity, Span};
use crate::model::{Allowance, Name};

#[derive(Clone, Debug)]
pub struct Body {
    /// This is the name in a `CREATE PROCEDURE` heading.
    pub procedure: Option<TablePath>,
    /// The heading has these parameters, and then each `DECLARE` with `NULL` or `DEFAULT`. The value of each is its default.
    pub parameters: Vec<Declaration>,
    /// The loads that `AFTER` names.
    pub after: Vec<Identifier>,
    /// Every `ALLOW`, whether it stands before the statement or among a load's options.
    pub allowed: Vec<Allowance>,
    pub statements: Vec<Statement>,
    /// This is false for one statement that writes, with only `DECLARE`s before it and `ASSERT`s around it. It is also
    /// false for a test, which has only those, and for a view.
    pub is_procedural: bool,
    /// The text reads `SCOPE_IDENTITY()` at these offsets, in order.
    pub identity_readings: Vec<usize>,
    /// `@@ROWCOUNT` is read at each of these offsets.
    pub row_count_readings: Vec<usize>,
    /// Some expression reads each of these variables.
    pub read_variables: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Declare(Declaration),
    Assert(Assertion),
    Load(Box<Load>),
    Standard(Box<Standard>),
    View(Box<View>),
    Assign(Identifier, Expression),
    /// The variables take the columns of the query's last row, if it has one.
    Pick(Vec<Identifier>, Query),
    /// The rows of this query would go to the procedure's caller.
    Select(Query),
    SelectInto(TablePath, Query),
    CreateTable(TemporaryTable),
    CreateIndex(TablePath, TemporaryIndex),
    DropTable(TablePath),
    DropTableIfExists(TablePath),
    If {
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Try {
        guarded: Vec<Statement>,
        handler: Vec<Statement>,
    },
    Return(Option<Expression>),
    Transaction(Transaction),
    Print(Expression),
    Raise(Raise),
    IdentityInsertOn(TablePath),
    IdentityInsertOff(TablePath),
    Execute(Execution),
    Use(Identifier),
    /// The statement has no effect in a load, and draws a warning with this text.
    Ignored(&'static str),
    /// A `SET` option, which only resets `@@ROWCOUNT`. A body that never reads that count has none.
    SetOption,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub variable: Identifier,
    pub ty: DataType,
    pub value: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: TablePath,
    pub columns: Option<Vec<Identifier>>,
    pub query: Query,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    /// Whether the query must give a row, or must give none.
    pub expects_rows: bool,
    pub severity: Severity,
    pub message: String,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transaction {
    Begin,
    Commit,
    /// This stands only in a `CATCH` block. The parser makes a failure of any other `ROLLBACK`.
    RollBack,
}

#[derive(Clone, Debug)]
pub enum Raise {
    /// `THROW` has a number, a message and a state.
    Throw(Box<[Expression; 3]>),
    Rethrow,
    /// `RAISERROR` has a message, a severity and a state, and then the values for the message's placeholders.
    Error(Box<[Expression; 3]>, Vec<Expression>),
    RolledBack,
}

#[derive(Clone, Debug)]
pub struct Execution {
    pub procedure: TablePath,
    pub arguments: Vec<Argument>,
    /// This variable takes what the procedure returns.
    pub result: Option<Identifier>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub parameter: Option<Identifier>,
    /// This is None for `DEFAULT`.
    pub value: Option<Expression>,
    /// This is the variable that is passed, if `OUTPUT` follows it.
    pub output: Option<Identifier>,
    pub span: Span,
}

/// Where a statement stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    Normal,
    /// It is in a `CATCH` block, and so runs only after a failure.
    Recovery,
}

impl Statement {
    /// Returns the standard statements that it is or holds.
    pub fn standards(&self) -> Vec<&Standard> {
        match &self.kind {
            StatementKind::Standard(standard) => standard.inner().into_iter().chain([&**standard]).collect(),
            StatementKind::Load(load) => load.query.changes().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn assigned(&self) -> Vec<&Identifier> {
        match &self.kind {
            StatementKind::Assign(variable, _) => vec![variable],
            StatementKind::Pick(variables, _) => variables.iter().collect(),
            StatementKind::Execute(call) => {
                call.arguments.iter().flat_map(|it| &it.output).chain(&call.result).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Body {
    /// Returns every statement, however deeply it is nested, in the order of the text.
    pub fn all_statements(&self) -> Vec<(&Statement, Course)> {
        let (mut found, mut open) = (Vec::new(), vec![(self.statements.iter(), Course::Normal)]);
        while let Some((statements, course)) = open.last_mut() {
            let course = *course;
            let Some(statement) = statements.next() else {
                open.pop();
                continue;
            };
            found.push((statement, course));
            match &statement.kind {
                StatementKind::If { then, otherwise, .. } => {
                    open.extend([otherwise, then].map(|it| (it.iter(), course)))
                }
                StatementKind::Try { guarded, handler } => {
                    open.extend([(handler.iter(), Course::Recovery), (guarded.iter(), course)]);
                }
                _ => {}
            }
        }
        found
    }

    pub fn loads(&self) -> Vec<&Load> {
        let statements = self.all_statements().into_iter();
        statements
            .filter_map(|(it, _)| if let StatementKind::Load(load) = &it.kind { Some(&**load) } else { None })
            .collect()
    }

    pub fn view(&self) -> Option<&View> {
        self.statements
            .iter()
            .find_map(|it| if let StatementKind::View(view) = &it.kind { Some(&**view) } else { None })
    }

    /// Whether it only checks tables, and writes none.
    pub fn is_test(&self) -> bool {
        is_test(&self.statements)
    }

    /// Returns the variables that some statement other than a `DECLARE` gives a value.
    pub fn assigned_variables(&self) -> std::collections::HashSet<Name> {
        self.all_statements().into_iter().flat_map(|(it, _)| it.assigned()).map(|it| it.name.clone()).collect()
    }

    /// Returns the heading's parameters, and then the `DECLARE`s of variables that get a value nowhere.
    /// A procedure may declare a variable that it never uses, and that one is left out.
    pub fn open_declarations(&self) -> Vec<Declaration> {
        let assigned = self.assigned_variables();
        let is_open = |Declaration { variable, value, .. }: &Declaration| {
            value.is_none()
                && !assigned.contains(&variable.name)
                && (!self.is_procedural || self.read_variables.contains(&variable.name))
        };
        let declarations = self.all_statements().into_iter().filter_map(|(statement, _)| match &statement.kind {
            StatementKind::Declare(declaration) if is_open(declaration) => Some(declaration),
            _ => None,
        });
        self.parameters.iter().chain(declarations).cloned().collect()
    }

    /// Returns where the body first names a table that it writes.
    pub fn target_span(&self) -> Span {
        let target = self.all_statements().into_iter().find_map(|(statement, _)| match &statement.kind {
            StatementKind::Load(load) => Some(load.target.span),
            StatementKind::Standard(standard) => Some(standard.target.span),
            StatementKind::View(view) => Some(view.name.span),
            _ => None,
        });
        target.unwrap_or_default()
    }
}

pub(super) fn is_test(statements: &[Statement]) -> bool {
    let is_assertion = |statement: &Statement| matches!(statement.kind, StatementKind::Assert(_));
    statements.iter().any(is_assertion)
        && statements.iter().all(|it| is_assertion(it) || matches!(it.kind, StatementKind::Declare(_)))
}

impl Load {
    /// `INSERT table SELECT ...` is also T-SQL's own statement, which fills the table's columns in order.
    pub fn as_standard(&self) -> Option<Standard> {
        let has_mark = |item: &super::SelectItem| matches!(item, super::SelectItem::Value(item) if item.options.key.or(item.options.first).is_some() || item.ty.is_some());
        let is_plain = self.spelling == "INSERT"
            && (self.key.is_none()
                && self.partition.is_none()
                && self.no_alter.or(self.no_audit).or(self.columnstore).or(self.changes_only).is_none())
            && (self.group.is_none() && self.member.is_none() && self.former_target.is_none())
            && self.events.written().chain(self.period.written()).next().is_none()
            && self.query.first_select().is_some_and(|select| !select.items.iter().any(has_mark));
        is_plain.then(|| Standard::of(self.target.clone(), Action::InsertQuery(None, self.query.clone())))
    }
}
