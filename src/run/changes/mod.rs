//! `CHANGES ONLY` at run time. Any load may have to log what it changes, and one with the option reads such logs.
//!
//! A reader's position has a table's version, which each logged write raises, and its seal. A logged write leaves the seal
//! as it was, and any other write changes it. So a reader can tell that its log is whole, and writes nothing to do so.

mod logging;
mod positions;
mod records;
mod watches;

use logging::WrittenTable;
use positions::Reading;

/// Below this many rows a table is small, and no limit for the sake of speed applies to it.
const LARGE: u64 = 100_000;

/// What a run knows of the watched tables.
#[derive(Default)]
pub struct Changes {
    /// Whether the warehouse has the tables of watches and of positions.
    has_records: bool,
    /// Whether the run has given up positions, so that those tables may be empty.
    has_released: bool,
    /// The load's targets that are watched.
    written: Vec<WrittenTable>,
    /// A load with the option has this once it watches all its tables.
    reading: Option<Reading>,
}
