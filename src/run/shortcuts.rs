//! Which of a load's shortcuts the live tables allow. Each is taken only where it changes no outcome.

use crono_core::model::{InPlace, SnowflakeCheck, Table, Transfer, WantedKey};

use super::checks::check_snowflake;
use super::sequence::Run;
use super::upkeep::Upkeep;
use crate::Error;
use crate::driver::{Session, cell};
use crate::value::Value;

/// How a load gets at its source's rows.
#[derive(Clone, Copy, Default)]
pub struct Route<'a> {
    /// Empty if they are first copied to a work table.
    pub in_place: Option<&'a InPlace>,
    /// Whether keys that the engine enforces make the load's key unique.
    pub is_key_proven: bool,
    /// Whether every row is new, so that nothing is compared.
    pub inserts_all: bool,
    /// Whether the load's own joins are checked by counting the rows that they gave the diff.
    pub counts_joins: bool,
}

/// What the catalog has said of keys in this attempt.
#[derive(Default)]
pub struct Keys(Vec<(WantedKey, Option<bool>)>);

impl Keys {
    /// Empty for what is not an ordinary table.
    async fn find(&mut self, session: &mut dyn Session, wanted: &WantedKey) -> Result<Option<bool>, Error> {
        if let Some((_, answer)) = self.0.iter().find(|(known, _)| known == wanted) {
            return Ok(*answer);
        }
        let rows = session.batch(&session.engine().dialect().key_among(&wanted.table, &wanted.among)).await?;
        let answer = rows.first().map(|row| row.first().is_some_and(Value::is_true));
        self.0.push((wanted.clone(), answer));
        Ok(answer)
    }

    /// Empty unless all are ordinary tables, and then whether each has its key.
    async fn find_all(&mut self, session: &mut dyn Session, wanted: &[WantedKey]) -> Result<Option<bool>, Error> {
        let mut has_all = true;
        for key in wanted {
            let Some(has_key) = self.find(session, key).await? else { return Ok(None) };
            has_all &= has_key;
        }
        Ok(Some(has_all))
    }

    pub async fn check_snowflake(&mut self, session: &mut dyn Session, check: &SnowflakeCheck) -> Result<(), Error> {
        if let Some(lookups) = &check.lookups
            && self.find_all(session, &lookups.keys).await? == Some(true)
        {
            let Some(sql) = &lookups.count_lost else { return Ok(()) };
            if cell(&session.batch(sql).await?, 0, Value::integer)? == 0 {
                return Ok(());
            }
        }
        check_snowflake(session, check).await
    }
}

impl<'a> Run<'a> {
    /// A dry run shows keys from the diff, so it always makes one.
    pub(super) async fn choose_route(
        &mut self,
        transfer: &'a Transfer,
        upkeep: &Upkeep,
        is_dry: bool,
    ) -> Result<Route<'a>, Error> {
        let (dialect, mut route) = (self.session.engine().dialect(), Route::default());
        if transfer.insert_all.is_some() && !is_dry {
            route.inserts_all = transfer.diff.is_none()
                || upkeep.is_new
                || self.session.batch(&dialect.any_row(&upkeep.table.name)).await?.is_empty();
        }
        let is_possible = |in_place: &&InPlace| {
            (route.inserts_all || in_place.fill.is_some())
                && upkeep.added_columns.is_empty()
                && self.fits(in_place, &upkeep.table)
        };
        let Some(in_place) = transfer.in_place.as_ref().filter(is_possible) else { return Ok(route) };
        let Some(has_keys) = self.keys.find_all(self.session, &in_place.tables).await? else { return Ok(route) };
        let is_key_proven = has_keys && !in_place.has_imports;
        // The key check is a statement of its own, and must see the same rows.
        if is_key_proven || self.load.key.is_empty() || dialect.reads_one_snapshot() || in_place.tables.is_empty() {
            route = Route {
                in_place: Some(in_place),
                is_key_proven,
                counts_joins: is_key_proven && !route.inserts_all,
                ..route
            };
        }
        Ok(route)
    }

    /// Whether the target has just the query's types, and itself refuses the NULLs that the load does.
    fn fits(&self, in_place: &InPlace, live: &Table) -> bool {
        let load = self.load;
        load.unique.is_empty()
            && in_place.columns.iter().all(|column| {
                let is_required =
                    load.required_columns.contains(&column.name) || load.key.iter().any(|key| key.name == column.name);
                live.column(&column.name).is_some_and(|live| {
                    live.ty == self.session.stored_type(column.ty)
                        && live.collation.is_none()
                        && !(is_required && live.nullable)
                })
            })
    }
}
