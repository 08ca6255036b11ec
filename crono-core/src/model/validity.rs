//! How a history table tells when each of its versions holds.

use std::fmt;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

use super::Name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validity {
    pub from: Name,
    pub to: Name,
    pub open_end: OpenEnd,
    pub flag: Option<CurrentFlag>,
    pub design: Design,
    pub dates: Dates,
}

/// Where a current version ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OpenEnd {
    At(NaiveDateTime),
    Null,
}

/// A column that says whether a version is the current one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurrentFlag {
    pub column: Name,
    /// Every engine reads these texts as values of the column's own type.
    pub current: String,
    pub ended: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Design {
    /// The period columns are audit columns, whose types and keys are Crono's.
    Own,
    /// `PERIOD` names them, and they stay as they are.
    Adopted,
}

/// What gives a version its start and its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dates {
    OfRuns,
    OfEvents,
}

const fn new_year(year: i32) -> NaiveDateTime {
    NaiveDate::from_ymd_opt(year, 1, 1).unwrap().and_time(NaiveTime::MIN)
}

impl Validity {
    /// No version is closed this late, so an end from here on is some tool's open end.
    pub const NEVER: NaiveDateTime = new_year(2200);

    pub fn columns(&self) -> impl Iterator<Item = &Name> {
        [&self.from, &self.to].into_iter().chain(self.flag.as_ref().map(|flag| &flag.column))
    }

    /// Returns the start of a version that has always held. Not every type of date reaches below 1900.
    pub fn earliest(&self) -> NaiveDateTime {
        match self.design {
            Design::Own => const { new_year(1) },
            Design::Adopted => const { new_year(1900) },
        }
    }

    /// Returns the first instant at which no version can start or be closed.
    pub fn horizon(&self) -> NaiveDateTime {
        match self.open_end {
            OpenEnd::At(end) => end.min(Self::NEVER),
            OpenEnd::Null => Self::NEVER,
        }
    }

    /// Whether a version's period can be empty, so that two versions of a key start together.
    pub fn may_be_empty(&self) -> bool {
        self.design == Design::Adopted || self.dates == Dates::OfEvents
    }
}

impl fmt::Display for OpenEnd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(end) => end.fmt(formatter),
            Self::Null => formatter.write_str("NULL"),
        }
    }
}
