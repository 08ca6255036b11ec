//! Stored procedures as loads: several statements, variables, temporary tables, `OUTPUT` and `TRY`.

pub mod failures;
pub mod playing;
mod script;
