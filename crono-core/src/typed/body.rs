//! A typed body: the statements of one function, in the order in which they run.

use super::{
    Certainty, Condition, Control, Imported, Load, Message, Pick, Procedure, ProcedureCall, Query, Snowflake, Standard,
    Start, Value,
};
use crate::diagnostic::Severity;
use crate::model::{Allowance, Column, Index, Name, Table, TableName};
use crate::syntax::Course;

#[derive(Clone, Debug)]
pub struct Body {
    pub allowed: Vec<Allowance>,
    pub imports: Vec<Imported>,
    /// The list is flat. In a procedure, a [`Control`] begins and ends each block.
    pub statements: Vec<Statement>,
    /// This is None for a body of one action, with only declarations and checks around it.
    pub procedure: Option<Procedure>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// The variable keeps this value for the whole run. These come before all other statements.
    Declare(Declaration),
    /// A watermark must not be NULL over existing rows, because the load that follows would repeat those.
    RequireWatermark(Watermark),
    Assert(Assertion),
    CheckJoins(Snowflake),
    Load(Box<Load>),
    Standard(Box<Standard>),
    View(Box<View>),
    /// A query whose rows go to the caller.
    Select(Query),
    /// In a procedure, this precedes the statements that one written statement has become.
    Start(Start),
    Assign(Declaration, Certainty),
    Pick(Box<Pick>, Certainty),
    Control(Control),
    Say(Message),
    Call(ProcedureCall),
    /// Adds an index to a temporary table.
    Index(Box<Table>, Index),
    /// Makes a temporary table anew, so that its identity starts again.
    Renew(TableName),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Name,
    pub value: Value,
}

/// The greatest value of a column of the load's own target.
#[derive(Clone, Debug)]
pub struct Watermark {
    pub column: Name,
    /// The condition under which it is NULL although the target has rows.
    pub is_lost: Condition,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    pub failure: Condition,
    pub message: String,
    pub severity: Severity,
    pub evidence: Evidence,
}

/// What a failed assertion tells beside its message.
#[derive(Clone, Debug)]
pub enum Evidence {
    Nothing,
    /// It says that its query gave no rows.
    NoRows,
    /// It fails where a query has rows. It counts those, and shows these columns of the first few.
    Rows(Vec<Column>),
}

#[derive(Clone, Debug)]
pub struct View {
    pub table: Table,
    /// The query's items have the names of the view's columns.
    pub query: Query,
}

/// Rows of other tables, without which a statement may not remove rows of its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// The tables, as a message names them.
    pub tables: String,
    pub is_empty: Condition,
    pub guarded: Guarded,
}

/// A statement's share in a part of a table that its procedure clears and fills again.
#[derive(Clone, Copy, Debug)]
pub struct Reloading {
    /// All the statements of one part have the same number.
    pub part: usize,
    /// This many of the rows that the statement inserts come from no stored table.
    pub listed_rows: u64,
}

/// What a statement may not touch while a witness is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarded {
    /// It may not remove, mark or close a row.
    Rows,
    /// It may not remove, mark, close or change a row.
    RowsAndValues,
    /// The witness is one of several feeds, so a reload may still replace the rows of the others.
    LostRows,
    /// The statement fills a table that its procedure has emptied, which may not end with fewer rows than it had.
    Refill,
    /// The witness decides which rows go back into such a table, which may not end with none of them.
    RefillFilter,
    /// The witness is the very query that fills such a table, which may not end with none of its rows.
    RefillQuery,
    /// The statement adds to a table from which its procedure has purged old rows, and which may not end empty.
    Purge,
}

impl Statement {
    /// Whether it writes a table or returns rows. The other statements prepare or check those that do.
    pub fn is_action(&self) -> bool {
        matches!(self, Self::Load(_) | Self::Standard(_) | Self::View(_) | Self::Select(_))
    }

    /// Whether it gives a variable its value, or a temporary table its rows.
    pub fn is_definition(&self) -> bool {
        match self {
            Self::Standard(standard) => standard.target.name.is_temporary(),
            other => matches!(other, Self::Declare(_) | Self::Assign(..) | Self::Pick(..)),
        }
    }
}

/// Returns each statement with whether it is in a `CATCH` block.
pub fn with_course(statements: &[Statement]) -> impl Iterator<Item = (&Statement, Course)> {
    statements.iter().scan(0, |depth, statement| {
        match statement {
            Statement::Control(Control::Catch) => *depth += 1,
            Statement::Control(Control::EndTry) => *depth -= 1,
            _ => {}
        }
        Some((statement, if *depth > 0 { Course::Recovery } else { Course::Normal }))
    })
}

impl Body {
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.statements.iter().filter_map(|it| if let Statement::Declare(found) = it { Some(found) } else { None })
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.is_definition())
    }

    /// Returns every value that a `DECLARE` or a `SET` gives.
    pub fn assignments(&self) -> impl Iterator<Item = &Declaration> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Declare(found) | Statement::Assign(found, _) => Some(found),
            _ => None,
        })
    }

    pub fn picks(&self) -> impl Iterator<Item = &Pick> {
        self.statements.iter().filter_map(|it| if let Statement::Pick(found, _) = it { Some(&**found) } else { None })
    }

    pub fn loads(&self) -> impl Iterator<Item = &Load> {
        self.statements.iter().filter_map(|it| if let Statement::Load(found) = it { Some(&**found) } else { None })
    }

    pub fn loads_mut(&mut self) -> impl Iterator<Item = &mut Load> {
        self.statements
            .iter_mut()
            .filter_map(|it| if let Statement::Load(load) = it { Some(&mut **load) } else { None })
    }

    pub fn standard_statements(&self) -> impl Iterator<Item = &Standard> {
        self.statements.iter().filter_map(|it| if let Statement::Standard(found) = it { Some(&**found) } else { None })
    }

    pub fn view(&self) -> Option<&View> {
        self.statements.iter().find_map(|it| if let Statement::View(found) = it { Some(&**found) } else { None })
    }

    /// Whether it is the body of a function that returns rows, and so no member of a pipeline.
    pub fn is_query(&self) -> bool {
        self.procedure.is_none() && matches!(self.statements.last(), Some(Statement::Select(_)))
    }

    /// Returns the position of the first statement that is no definition.
    pub fn end_of_declarations(&self) -> usize {
        self.statements.iter().take_while(|statement| statement.is_definition()).count()
    }
}
