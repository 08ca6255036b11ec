//! A typed body: the statements of one function, in the order in which they run.

use super::{Condition, Imported, Load, Query, Snowflake, Standard, Value};
use crate::model::{Allowance, Name};

#[derive(Clone, Debug)]
pub struct Body {
    pub allowed: Vec<Allowance>,
    pub imports: Vec<Imported>,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Declare(Declaration),
    /// A watermark must not be NULL over existing rows, because the load that follows would repeat those.
    RequireWatermark(Watermark),
    Assert(Assertion),
    CheckJoins(Snowflake),
    Load(Box<Load>),
    Standard(Box<Standard>),
    /// A query whose rows go to the caller.
    Select(Query),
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
}

/// Rows of other tables, without which a statement may not remove rows of its target.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// The tables, as a message names them.
    pub tables: String,
    pub is_empty: Condition,
    pub guarded: Guarded,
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
}

impl Statement {
    /// Whether it writes a table or returns rows. The other statements prepare or check those that do.
    pub fn is_action(&self) -> bool {
        match self {
            Self::Load(_) | Self::Standard(_) | Self::Select(_) => true,
            Self::Declare(_) | Self::RequireWatermark(_) | Self::Assert(_) | Self::CheckJoins(_) => false,
        }
    }
}

impl Body {
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.statements.iter().filter_map(|it| if let Statement::Declare(found) = it { Some(found) } else { None })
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

    /// Returns the position of the first statement that is no `DECLARE`.
    pub fn end_of_declarations(&self) -> usize {
        self.statements.iter().take_while(|statement| matches!(statement, Statement::Declare(_))).count()
    }
}
