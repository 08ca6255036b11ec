//! Recording new files as loaded. The step follows the statement that stores their rows, so a run that skips the one
//! skips the other.

use super::builder::Steps;
use super::output::Destination;
use crate::model::Task;
use crate::typed::{Body, Imported, Statement};

/// `is_planned` tells the statement that has just been planned, which writes `output`.
pub fn note_files(body: &Body, output: Destination, is_planned: impl Fn(&Statement) -> bool) -> Steps {
    let is_stored =
        |import: &&Imported| import.storing_statement.and_then(|at| body.statements.get(at)).is_some_and(&is_planned);
    body.imports
        .iter()
        .filter(is_stored)
        .flat_map(|import| output.task(Task::NoteFiles(import.table.name.clone())))
        .collect()
}
