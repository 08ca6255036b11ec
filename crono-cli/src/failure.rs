//! Why a command failed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crono::__private::Exit;

pub enum Failure {
    Crono(crono::Error),
    Own(Exit, String),
}

impl Failure {
    pub fn new(exit: Exit, cause: impl Display, help: impl Display) -> Self {
        Self::Own(exit, format!("{cause}\nhelp: {help}"))
    }

    pub fn usage(cause: impl Display, help: impl Display) -> Self {
        Self::new(Exit::Usage, cause, help)
    }

    pub fn file(verb: &str, path: &Path, error: &io::Error) -> Self {
        let cause = format!("cannot {verb} {}: {error}", path.display());
        Self::new(Exit::Failure, cause, "check the path, its permissions and the free space")
    }
}

impl From<crono::Error> for Failure {
    fn from(error: crono::Error) -> Self {
        Self::Crono(error)
    }
}
