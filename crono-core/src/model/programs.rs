//! A load's programs, one for each engine.
//!
//! A decoded program is several times as large as its JSON, and a pipeline runs only a few at a time. So a program
//! that was read from JSON stays in that form, and is decoded for each use.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Engine, Program};

/// An engine has one program. A second one for DuckDB is that of `test_warehouse!`, which compares text as SQL Server does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Programs(Arc<[(Engine, Kept)]>);

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Kept {
    Decoded(Program),
    Encoded(Box<RawValue>),
}

impl Programs {
    pub fn get(&self, engine: Engine) -> Option<Cow<'_, Program>> {
        self.0.iter().find(|(own, _)| *own == engine)?.1.decoded()
    }

    pub fn in_test_warehouse(&self) -> Option<Cow<'_, Program>> {
        self.0.iter().filter(|(engine, _)| *engine == Engine::DuckDb).nth(1)?.1.decoded()
    }

    /// Returns each engine's own program.
    pub fn iter(&self) -> impl Iterator<Item = Cow<'_, Program>> {
        let is_first = |at: usize, engine: Engine| self.0[..at].iter().all(|(earlier, _)| *earlier != engine);
        self.0
            .iter()
            .enumerate()
            .filter(move |(at, (engine, _))| is_first(*at, *engine))
            .filter_map(|(_, (_, kept))| kept.decoded())
    }

    pub fn change(&mut self, mut change: impl FnMut(&mut Program)) {
        let mut programs: Vec<Program> = self.iter().chain(self.in_test_warehouse()).map(Cow::into_owned).collect();
        programs.iter_mut().for_each(&mut change);
        *self = programs.into();
    }
}

impl Kept {
    fn decoded(&self) -> Option<Cow<'_, Program>> {
        match self {
            Self::Decoded(program) => Some(Cow::Borrowed(program)),
            Self::Encoded(json) => serde_json::from_str(json.get()).ok().map(Cow::Owned),
        }
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(Self::Encoded)
    }
}

impl From<Vec<Program>> for Programs {
    fn from(programs: Vec<Program>) -> Self {
        Self(programs.into_iter().map(|program| (program.engine, Kept::Decoded(program))).collect())
    }
}

impl PartialEq for Programs {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Programs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}
