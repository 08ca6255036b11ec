//! `upkeep`: compacting the tables of an engine that does not do so itself.

use std::time::Duration;

use crono_core::model::{Memory, TableName, own_tables};

use super::selection::selected;
use super::{Options, Pipeline};
use crate::{Error, Warehouse};

impl Pipeline {
    /// On Trino, compacts the selected loads' targets and Crono's own tables, and expires their snapshots that are older
    /// than `keep`. Returns the names of those tables. The other engines need no such upkeep, so there it returns none.
    pub async fn upkeep(
        &self,
        warehouse: &mut Warehouse,
        options: &Options,
        keep: Duration,
    ) -> Result<Vec<String>, Error> {
        let (work, pipeline) = self.prepare(warehouse, &Options { resume: false, ..options.clone() }).await?;
        let (selection, environment) = (work.selection(), work.environment.as_ref());
        let place = |name: &TableName| environment.map_or(name.clone(), |environment| environment.place(name));
        let log = place(&pipeline.control_table);
        let targets = selected(&pipeline.loads, &selection).into_iter().flat_map(|(_, load)| load.targets()).map(place);
        let own = own_tables(&log).into_iter().map(|table| table.name);
        let mut tables: Vec<TableName> = Vec::new();
        for table in targets.flat_map(|target| [target.clone(), Memory::name(&target, &log)]).chain(own) {
            tables.extend((!tables.contains(&table)).then_some(table));
        }
        let kept_up = on_session!(options.stopper.0.call(warehouse), |session| session.upkeep(&tables, keep).await)?;
        Ok(kept_up.iter().map(ToString::to_string).collect())
    }
}
