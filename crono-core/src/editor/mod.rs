//! What an editor asks about a crate's loads. It knows nothing of a protocol, and counts places in bytes.

mod clauses;
mod completion;
mod cursor;
mod fixes;
mod invocations;
mod meaning;
mod reach;
mod workspace;

pub use completion::{Proposal, ProposalKind, Proposals};
pub use fixes::{Fix, fix_for};
pub use meaning::{Landmark, Meaning};
pub use workspace::Workspace;

use std::path::Path;

/// A file that an editor holds.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Document<'_> {
    fn is_rust(self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "rs")
    }
}
