//! `--full-refresh` and `--restate`: which loads they apply to, and which cannot take them.

use crono_core::model::{CompiledLoad, MaintainedTable, Output, PipelineLoad};
use serde::{Deserialize, Serialize};

use super::{Options, raised_by};
use crate::Error;
use crate::driver::misconfigured;
use crate::run::Extent;

/// A run's request stores these, so that a resume finishes the same work.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Backfill {
    full_refresh: bool,
    restate: bool,
}

fn has_table(load: &CompiledLoad, test: fn(&MaintainedTable) -> bool) -> bool {
    load.outputs.iter().filter_map(Output::maintained).any(test)
}

impl Backfill {
    pub fn with(self, options: &Options) -> Self {
        Self { full_refresh: self.full_refresh || options.full_refresh, restate: self.restate || options.restate }
    }

    pub fn extent(self, member: &PipelineLoad) -> Result<Extent, Error> {
        let (load, refusal) = (&member.load, |cause: String, help| Err(raised_by(member, misconfigured(cause, help))));
        let extent = match self {
            Self { restate: true, .. } if has_table(load, MaintainedTable::is_dated_by_events) => {
                let help = "exclude it, or run it with `--full-refresh` alone, which takes each differing event for a correction";
                return refusal("a history that events date cannot be restated".to_owned(), help);
            }
            Self { restate: true, .. } if has_table(load, MaintainedTable::can_restate) => Extent::Restatement,
            Self { full_refresh: true, .. } => Extent::FullRefresh,
            _ => return Ok(Extent::Usual),
        };
        let Some(obstacle) = &load.obstacle_to_refresh else { return Ok(extent) };
        let help =
            "exclude it; to load its table anew, empty that and any table of watermarks by hand, and run it as usual";
        refusal(format!("this load cannot read its whole source again, as {obstacle}"), help)
    }

    /// Refuses what a run of these loads could not do.
    pub fn check(self, loads: &[(usize, &PipelineLoad)]) -> Result<(), Error> {
        let extents = loads.iter().map(|(_, load)| self.extent(load)).collect::<Result<Vec<_>, _>>()?;
        if self.restate && !extents.contains(&Extent::Restatement) {
            return Err(misconfigured(
                "no selected load keeps a history to restate",
                "recompute other tables with `--full-refresh`",
            ));
        }
        Ok(())
    }
}
