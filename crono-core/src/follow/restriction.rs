//! A query for just the rows that have the values of a set. The restriction goes below groups and windows, where it saves the work.

use super::sets::as_table;
use super::units::{Units, is_plain};
use super::{Followed, Follower};
use crate::syntax::SetOperator;
use crate::typed::{Comparison, Condition, Item, JoinKind, Nulls, Query, Select, SourceKind, Term, Value, ValueKind};

/// In each pair, the query's column at the first position is looked up in the set's column at the second.
type Pairs = [(usize, usize)];

impl Follower<'_> {
    /// Returns a query with all the rows that the set has, and maybe more. Returns None if it could leave out none.
    pub(super) fn restricted(
        &mut self,
        query: &Query,
        pairs: &Pairs,
        set: usize,
        nulls: Nulls,
    ) -> Followed<Option<Query>> {
        let (operator, operands) = match query {
            Query::Select(select) => return self.restricted_select(select, pairs, set, nulls),
            Query::Set(operator, operands) => (*operator, operands),
        };
        let mut branches = Vec::new();
        for operand in operands {
            let reads_input = || operand.selects().into_iter().any(|it| !self.turn_back(&mut it.clone()).is_empty());
            match reads_input().then(|| self.restricted(operand, pairs, set, nulls)).transpose()? {
                Some(None) => return Ok(None),
                restricted => branches.push(restricted.flatten().unwrap_or_else(|| operand.clone())),
            }
        }
        let query = Query::Set(operator, branches);
        // A spare row of one operand is not right unless the others have it too.
        Ok(Some(if operator == SetOperator::UnionAll { query } else { self.filtered(query, pairs, set, nulls) }))
    }

    fn restricted_select(
        &mut self,
        select: &Select,
        pairs: &Pairs,
        set: usize,
        nulls: Nulls,
    ) -> Followed<Option<Query>> {
        let columns = &self.sets[set].table.columns;
        let values = pairs.iter().map(|&(at, column)| (select.items[at].value.clone(), column));
        let comparable = values.filter(|(it, column)| it.is_constant() || it.collation() == columns[*column].collation);
        let (units, mut narrowed) = (Units::of(select), select.clone());
        let (whole, others): (Vec<_>, Vec<_>) = comparable.partition(|(value, _)| units.keep_equal(value));
        if whole.iter().any(|(value, _)| !value.is_constant()) || units.are_rows() && !whole.is_empty() {
            self.narrow(&mut narrowed, &whole, set, nulls)?;
            return Ok(Some(narrowed.into_query()));
        }
        // A window needs the whole partition of each row that is wanted.
        let (groups, dividers) = (Units::of_groups(select), units.dividers());
        let known = Vec::from_iter(others.into_iter().filter(|(value, _)| is_plain(value) && groups.keep_equal(value)));
        if known.is_empty() || dividers.is_empty() {
            return Ok(None);
        }
        let mut partitions = Select {
            distinct: true,
            from: select.from.clone(),
            filter: select.filter.clone(),
            ..Select::of(dividers.clone())
        };
        self.narrow(&mut partitions, &known, set, Nulls::Matched)?;
        let wanted = self.lookup_set(&dividers, vec![Term { select: partitions, needs: Vec::new() }])?;
        self.narrow(&mut narrowed, &Vec::from_iter(dividers.into_iter().zip(0..)), wanted, Nulls::Matched)?;
        Ok(Some(self.filtered(narrowed.into_query(), pairs, set, nulls)))
    }

    /// Returns the query under a `SELECT` that keeps exactly the rows which the set has.
    fn filtered(&self, query: Query, pairs: &Pairs, set: usize, nulls: Nulls) -> Query {
        let names =
            Vec::from_iter(query.selects().into_iter().take(1).flat_map(|it| &it.items).map(|it| it.name.clone()));
        let (rows, columns) = as_table(query);
        let own = &self.sets[set].table.columns;
        let values = pairs.iter().map(|&(at, column)| (columns[at].clone(), column));
        let values = Vec::from_iter(values.filter(|(value, column)| value.collation() == own[*column].collation));
        let items = names.into_iter().zip(columns).map(|(name, value)| Item { name, value }).collect();
        Select { items, from: rows.alone(), filter: vec![self.is_in_set(&values, set, nulls)], ..Select::default() }
            .into_query()
    }

    /// Keeps only the rows of `FROM` whose values the set has. A derived table that gives such a value is restricted too.
    pub(super) fn narrow(
        &mut self,
        select: &mut Select,
        values: &[(Value, usize)],
        set: usize,
        nulls: Nulls,
    ) -> Followed<()> {
        let inner = select.from.iter().flat_map(|from| &from.joins).filter(|join| join.kind == JoinKind::Inner);
        let certain = Vec::from_iter(inner.flat_map(|join| &join.condition).chain(&select.filter).cloned());
        select.filter.push(self.is_in_set(values, set, nulls));
        let Some(from) = &mut select.from else { return Ok(()) };
        let joins = from.joins.iter_mut().map(|join| (&mut join.source, join.kind, join.condition.as_slice()));
        for (source, kind, on) in [(&mut from.first, JoinKind::Inner, &[][..])].into_iter().chain(joins) {
            // The rows that an outer join no longer finds would come back as NULLs, unless its own `ON` ties them to the set.
            let is_optional = !matches!(kind, JoinKind::Inner | JoinKind::Cross);
            let conditions =
                Vec::from_iter(if is_optional { on } else { &certain }.iter().flat_map(Condition::conjuncts));
            let mut pairs = Vec::new();
            for (at, (name, _)) in self.columns_of(source).into_iter().enumerate() {
                let is_own = |it: &Value| matches!(&it.kind, ValueKind::Column(it) if it.source == source.alias && it.name == name);
                let equates = |condition: &&Condition, value: &Value| match condition {
                    Condition::Compare { left, operator: Comparison::Equal, right } => {
                        [(left, right), (right, left)].iter().any(|(own, other)| {
                            is_own(own) && *other == value && own.ty == value.ty && own.collation() == value.collation()
                        })
                    }
                    _ => false,
                };
                let is_tied = |value: &Value| match is_own(value) {
                    true => !is_optional,
                    false => {
                        conditions.iter().any(|condition| equates(condition, value))
                            && !value.aliases_read().contains(&source.alias)
                    }
                };
                pairs.extend(values.iter().filter(|(value, _)| is_tied(value)).map(|(_, column)| (at, *column)));
            }
            if let SourceKind::Derived(query) = &mut source.kind
                && !pairs.is_empty()
                && query.aliases_read().is_empty()
                && let Some(restricted) = self.restricted(query, &pairs, set, nulls)?
            {
                *query = restricted;
            }
        }
        Ok(())
    }
}
