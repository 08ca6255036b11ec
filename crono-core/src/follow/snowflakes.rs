//! `CHECK SNOWFLAKE` for the rows on which a change bears. A row that is lost has no key in the target, so these are found apart.

use super::{Followed, Follower};
use crate::model::Name;
use crate::typed::{From, Nulls, Query, Select, Snowflake, Source, SourceKind, Value};

impl Follower<'_> {
    /// Returns the check with only the affected rows of its first table. `query` has its joins, ready to be followed.
    pub(super) fn affected_joins(&mut self, snowflake: &Snowflake, query: &Query) -> Followed<Option<Snowflake>> {
        let alias = &snowflake.from.first.alias;
        let froms = query.selects().into_iter().flat_map(Select::all_selects).flat_map(|select| &select.from);
        // A derived table may have the alias of the one table inside it, which has no joins.
        let Some(from) = Vec::from_iter(froms)
            .into_iter()
            .find(|it| it.first.alias == *alias && it.joins.len() == snowflake.from.joins.len())
        else {
            return Ok(None);
        };
        let key = self.input_of(&from.first).map_or(&snowflake.sample_columns, |at| &self.inputs[at].key);
        let identifies = |(name, value): &(Name, Value)| key.contains(name) && value.ty.is_comparable();
        let values =
            Vec::from_iter(self.columns_of(&from.first).into_iter().filter(identifies).map(|(_, value)| value));
        if values.is_empty() {
            return Ok(None);
        }
        let mut terms = self.changed_rows(&Select { from: Some(from.clone()), ..Select::default() }, &values)?;
        terms.iter_mut().for_each(|term| term.select.distinct = true);
        let set = self.lookup_set(&values, terms)?;
        let mut rows = Select { all_of: Some(alias.clone()), from: from.first.clone().alone(), ..Select::default() };
        self.narrow(&mut rows, &Vec::from_iter(values.into_iter().zip(0..)), set, Nulls::Matched)?;
        let first = Source { kind: SourceKind::Derived(rows.into_query()), alias: alias.clone() };
        Ok(Some(Snowflake { from: From { first, joins: from.joins.clone() }, ..snowflake.clone() }))
    }
}
