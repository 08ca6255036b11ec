//! `verify`: the live database against what the program was built for.

use std::collections::HashSet;

use crono_core::model::{Lineage, Output};
use serde::Serialize;

use super::selection::selected;
use super::{Options, Pipeline, raised_by};
use crate::interrupt::Interrupt;
use crate::run::{RunContext, verify};
use crate::{Error, Warehouse, source};

/// How the database differs from what the loads expect.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use = "it may have problems"]
pub struct Verification {
    /// What would stop a load, each under the first load that it would stop.
    pub problems: Vec<Error>,
    /// What the next run will create or alter by itself, in words that may change between releases.
    pub pending: Vec<String>,
}

impl Pipeline {
    /// Checks that the selected loads' sources can be read and have not drifted, and that their
    /// targets can take them. It takes no lock and writes nothing.
    pub async fn verify(&self, warehouse: &mut Warehouse, options: &Options) -> Result<Verification, Error> {
        let (work, pipeline) = self.prepare(warehouse, &Options { resume: false, ..options.clone() }).await?;
        let (selection, environment) = (work.selection(), work.environment.as_ref());
        self.require_sources(&warehouse.locations, &selection)?;
        let context = RunContext::of(warehouse);
        let (mut verification, mut awaited) = (Verification::default(), Vec::new());
        let outputs = pipeline.loads.iter().flat_map(|load| &load.load.outputs);
        let evolved: HashSet<_> = outputs.filter_map(Output::created).map(|it| &it.target.table.name).collect();
        for (_, load) in selected(&pipeline.loads, &selection) {
            let call = options.stopper.0.call(warehouse);
            let filled: Vec<&Lineage> = load.lineage.iter().filter(|it| !evolved.contains(&it.table)).collect();
            let found =
                on_session!(call, |session| verify(session, &load.load, &filled, environment, &mut awaited).await);
            let mut findings = found.map_err(|error| raised_by(load, error))?;
            for import in load.load.imports() {
                let interrupt = Interrupt::after(warehouse.limits.timeout).or(options.stopper.0.clone());
                findings.problems.extend(interrupt.guard(source::verify(&context, &load.load, &import)).await.err());
            }
            for problem in findings.problems {
                if verification.problems.iter().all(|known| known.details().cause() != problem.details().cause()) {
                    verification.problems.push(raised_by(load, problem));
                }
            }
            for change in findings.pending {
                verification.pending.extend((!verification.pending.contains(&change)).then_some(change));
            }
        }
        Ok(verification)
    }
}
