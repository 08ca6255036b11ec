//! What a typed procedure has beside the statements that write tables.

use super::{Condition, Query, Standard, Value, ValueKind};
use crate::diagnostic::Span;
use crate::model::{Column, Length, Name, SqlType, Table, TableName};
use crate::syntax::{Numbering, Transaction};

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    /// These are NULL until a statement assigns to them.
    pub variables: Vec<Column>,
    /// A procedure has no loop, so a run can create all of these at its start.
    pub temporaries: Vec<Temporary>,
    pub logs: Vec<Log>,
}

#[derive(Clone, Debug)]
pub struct Temporary {
    pub table: Table,
    pub numbering: Option<Numbering>,
}

/// A table in which a `CATCH` block looks for rows that the run has inserted. The failure undoes those, so the run
/// keeps a copy outside the database, and puts them back before the block starts.
#[derive(Clone, Debug)]
pub struct Log {
    pub table: TableName,
    /// This temporary table holds the rows as they were inserted. After a failure it gets the kept copy.
    pub notes: Table,
    /// The query gives those rows as they are now.
    pub rows: Query,
    pub restoring: Standard,
    /// This removes the rows that the block has left as they were, since they may tell of work that is undone.
    pub forgetting: Option<Standard>,
}

/// What one written statement reads.
#[derive(Clone, Debug, Default)]
pub struct Start {
    pub span: Span,
    pub line: u64,
    /// The statement reads or writes these tables.
    pub tables: Vec<TableName>,
    pub variables: Vec<Name>,
    pub reads_clock: bool,
}

/// Whether every run that gets past an assignment has made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Always,
    Sometimes,
}

/// A `SELECT` that assigns to variables.
#[derive(Clone, Debug)]
pub struct Pick {
    pub variables: Vec<Name>,
    /// It gives at most one row, with a value for each variable and then the number of rows that the author's query has.
    pub query: Query,
    /// This temporary table takes that row.
    pub table: Table,
}

#[derive(Clone, Debug)]
pub enum Control {
    If(Box<Condition>),
    Else,
    EndIf,
    Try,
    Catch,
    EndTry,
    Return,
    ResetRowCount,
    Transaction(Transaction),
}

#[derive(Clone, Debug)]
pub struct Message {
    pub tone: Tone,
    /// The query gives a text, a number, a severity and a state, and then the values for the text's placeholders.
    pub query: Query,
    /// The text may hold values of rows unless it is constant.
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub enum Tone {
    Print,
    Warning,
    Throw,
    /// The message is an error if this holds, and is printed otherwise.
    ErrorIf(Box<Condition>),
}

#[derive(Clone, Debug)]
pub struct ProcedureCall {
    pub name: TableName,
    pub arguments: Vec<Argument>,
    pub result: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub parameter: Option<Name>,
    /// This is None for the parameter's default.
    pub value: Option<Value>,
    pub output: Option<Name>,
}

/// A variable that the run itself keeps up, behind `@@ROWCOUNT` and its kin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    Rows,
    Transactions,
    Identity,
    ErrorMessage,
    ErrorNumber,
    ErrorSeverity,
    ErrorState,
    ErrorLine,
}

impl Gauge {
    /// These are in the order in which a run keeps a failure's values.
    pub const OF_FAILURE: [Self; 5] =
        [Self::ErrorMessage, Self::ErrorNumber, Self::ErrorSeverity, Self::ErrorState, Self::ErrorLine];
    /// No variable of an author's may begin with this.
    pub const PREFIX: &str = "crono_gauge_";

    pub fn name(self) -> Name {
        Name::new(format!("{}{}", Self::PREFIX, format!("{self:?}").to_lowercase()))
    }

    pub fn value(self, span: Span) -> Value {
        let (ty, nullable) = match self {
            Self::Rows => (SqlType::BigInt, false),
            Self::Transactions => (SqlType::Int, false),
            Self::Identity => (SqlType::BigInt, true),
            Self::ErrorMessage => (SqlType::NVarChar(Length::Of(4000)), true),
            Self::ErrorNumber | Self::ErrorSeverity | Self::ErrorState | Self::ErrorLine => (SqlType::Int, true),
        };
        Value { kind: ValueKind::Variable(self.name()), ty, nullable, span }
    }
}
