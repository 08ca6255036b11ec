//! What a program's steps decide by: counters, and tests of them and of the live database.

use std::ops::{Add, Mul, Not, Sub};

use serde::{Deserialize, Serialize};

use super::{Column, Name, OutputId, StatementId, TableName};

/// A count that a run keeps. It is zero until a step sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counter(pub usize);

/// A constant, plus each counter times its weight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amount(i128, Vec<(i128, Counter)>);

/// Tests are evaluated in order, and only as far as their outcome is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    IsPositive(Amount),
    /// The statement's first row has a value that is neither NULL nor zero. A message that follows shows those rows.
    Finds(StatementId),
    IsDryRun,
    /// The load is to run as if its watermarks were empty, as it also is in a restatement.
    IsFullRefresh,
    /// The load is to correct the current versions of its history in place.
    IsRestatement,
    /// Each is an ordinary table that holds its own rows, and compares text as a work table would.
    AreOrdinary(Vec<WantedKey>),
    /// Each is such a table, and has its key.
    HaveKeys(Vec<WantedKey>),
    /// Row security may hide rows of a table that the body reads.
    HidesRows,
    Output(OutputId, Fact),
}

/// What the live database can say of an output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    /// This run has created it.
    IsNew,
    /// This run has changed its definition.
    IsAltered,
    HasAddedColumns,
    /// This run has added a column outside the key that the load fills.
    HasAddedValues,
    /// The statement, which counts the values in each such column, finds none in some.
    HasEmptyColumns(StatementId),
    HasIdentity,
    /// It has an identity or a column that the load does not fill, whose values a row loses if it is replaced.
    HasOtherColumns,
    /// It has just these types and no collation, and allows NULL only where these columns do.
    HasColumns(Vec<Column>),
    /// It has columns that a new version must take from the one before.
    CarriesColumns,
    /// It has the column that tells placeholders from real rows.
    MayHavePlaceholders,
    ReferencesItself,
    /// The task that watches for cascades has found a key with one.
    MayCascade,
    MayDiscardRows,
    MayMisreportRows,
    /// Nothing could tell a row that is deleted and inserted again from one that is updated.
    IsRewritable,
    /// The load's last run had another definition. After a task has noted a part, that part's last run counts.
    WasLoadedOtherwise,
    /// The load's last run had another definition, whichever part it loaded.
    IsEdited,
    /// An edit since that run computes the column of a watermark in another way.
    HasOtherCursors,
    /// Whether a load that stages the values of a watermark last ran with a definition that may compute them otherwise.
    HasStaleStage,
}

/// Any unique key that the engine enforces on some of these columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WantedKey {
    pub table: TableName,
    pub among: Vec<Name>,
}

impl Amount {
    pub fn sum(counters: impl IntoIterator<Item = Counter>) -> Self {
        Self(0, counters.into_iter().map(|counter| (1, counter)).collect())
    }

    pub fn value(&self, read: impl Fn(Counter) -> u64) -> i128 {
        let terms = self.1.iter().map(|&(weight, counter)| weight.saturating_mul(read(counter).into()));
        terms.fold(self.0, i128::saturating_add)
    }

    pub fn is_positive(&self) -> Test {
        if self.1.is_empty() { (self.0 > 0).into() } else { Test::IsPositive(self.clone()) }
    }

    pub fn exceeds(&self, other: impl Into<Self>) -> Test {
        (self.clone() - other).is_positive()
    }

    pub fn differs_from(&self, other: impl Into<Self>) -> Test {
        let other = other.into();
        Test::any([self.exceeds(other.clone()), other.exceeds(self.clone())])
    }
}

impl Counter {
    /// This holds the number of the `CATCH` block that a failure would lead to, or 0. After a failure, the run undoes
    /// its work and follows the program again with the same counters, for as long as this is not 0.
    pub const HANDLER: Self = Self(usize::MAX);
    /// This holds the line of the procedure's statement that is running, or 0.
    pub const LINE: Self = Self(usize::MAX - 1);
    /// This is 1 once a dry run has skipped an `EXEC`.
    pub const SKIPPED_CALL: Self = Self(usize::MAX - 2);

    pub fn amount(self) -> Amount {
        Amount::sum([self])
    }

    pub fn is_positive(self) -> Test {
        self.amount().is_positive()
    }
}

impl From<Counter> for Amount {
    fn from(counter: Counter) -> Self {
        counter.amount()
    }
}

impl From<u64> for Amount {
    fn from(constant: u64) -> Self {
        Self(constant.into(), Vec::new())
    }
}

impl<T: Into<Self>> Add<T> for Amount {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self(self.0 + other.0, [self.1, other.1].concat())
    }
}

impl<T: Into<Self>> Sub<T> for Amount {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        let Self(constant, terms) = other.into();
        self.add(Self(-constant, terms.into_iter().map(|(weight, counter)| (-weight, counter)).collect()))
    }
}

impl Mul<u64> for Counter {
    type Output = Amount;

    fn mul(self, weight: u64) -> Amount {
        Amount(0, vec![(weight.into(), self)])
    }
}

/// These constructors fold what is known already, so that a program has no route that cannot be taken.
impl Test {
    pub const ALWAYS: Self = Self::All(Vec::new());
    pub const NEVER: Self = Self::Any(Vec::new());

    pub fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(tests, Self::All, Self::NEVER)
    }

    pub fn any(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(tests, Self::Any, Self::ALWAYS)
    }

    fn joined(tests: impl IntoIterator<Item = Self>, join: fn(Vec<Self>) -> Self, decisive: Self) -> Self {
        let neutral = join(Vec::new());
        let tests: Vec<Self> = tests.into_iter().filter(|test| *test != neutral).collect();
        if tests.contains(&decisive) {
            return decisive;
        }
        <[Self; 1]>::try_from(tests).map_or_else(join, |[only]| only)
    }
}

impl From<bool> for Test {
    fn from(holds: bool) -> Self {
        if holds { Self::ALWAYS } else { Self::NEVER }
    }
}

impl Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(test) => *test,
            test if test == Self::ALWAYS || test == Self::NEVER => (test == Self::NEVER).into(),
            test => Self::Not(Box::new(test)),
        }
    }
}
