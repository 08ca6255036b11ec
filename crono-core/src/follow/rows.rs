//! The rows of a `FROM` clause on which a change bears.
//!
//! The old and the present evaluation of a row agree until one of them meets a changed row. So each mention of a table has
//! a term, in which the tables before it are as they are now. Those after it are read once as they are, and once as they were.

use std::collections::{BTreeSet, HashSet};

use super::results::{Precision, any_of};
use super::sets::{columns_of, equality, exists, select_of};
use super::units::{Units, is_plain};
use super::{Followed, Follower};
use crate::model::{Name, TableName};
use crate::typed::{
    Condition, From, Join, JoinKind, Needs, Nulls, Query, Select, Source, SourceKind, Term, Value, ValueKind,
};

/// A `SELECT`, with what is wanted of its changed rows.
#[derive(Clone, Copy)]
struct Block<'a> {
    select: &'a Select,
    wanted: Wanted<'a>,
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Values(&'a [Value]),
    /// The `SELECT` is a subquery, and it only matters whether the outer row has a changed one.
    Existence,
}

/// A condition that holds for each outer row whose subquery may give another result.
type Signal = (Condition, Needs);

/// How a term picks its rows at one position of `FROM`.
enum Cause {
    /// The source there gives way to its changed rows.
    Rows(Box<Source>),
    /// The condition picks among the rows of the sources before it.
    Picks(Box<Condition>),
}

fn plain_conjuncts<'c>(conditions: impl IntoIterator<Item = &'c Condition>) -> Vec<Condition> {
    let is_simple = |it: &&Condition| it.subqueries().is_empty() && it.operands().into_iter().all(is_plain);
    conditions.into_iter().flat_map(Condition::conjuncts).filter(is_simple).cloned().collect()
}

/// Stands in for a source whose columns are still to be chosen.
fn placeholder(alias: &Name) -> Source {
    Source::table(&TableName::temporary(0, alias.clone()), alias.clone())
}

impl Follower<'_> {
    /// Returns terms that give these values of each row of `FROM` that has come or gone, or whose subqueries have changed.
    pub(super) fn changed_rows(&mut self, select: &Select, values: &[Value]) -> Followed<Vec<Term>> {
        self.terms(Block { select, wanted: Wanted::Values(values) })
    }

    fn terms(&mut self, block: Block) -> Followed<Vec<Term>> {
        let (select, mut terms) = (block.select, Vec::new());
        let sources = Vec::from_iter(select.from.iter().flat_map(From::sources));
        for (position, source) in sources.iter().enumerate() {
            let join = select.from.as_ref().and_then(|from| from.joins.get(position.checked_sub(1)?));
            for (cause, needs) in self.causes(block, position, source, join)? {
                terms.extend(self.with_cause(block, position, cause, needs)?);
            }
        }
        let mut signals = Vec::new();
        for condition in &select.filter {
            signals.extend(self.signals_of_condition(condition, Nulls::Ignored)?);
        }
        let results = select.results().into_iter().flat_map(Value::all_subqueries);
        for query in results.chain(select.having.iter().flat_map(Condition::all_subqueries)) {
            signals.extend(self.signals(query)?);
        }
        for (condition, needs) in signals {
            terms.extend(self.with_cause(block, sources.len(), Cause::Picks(Box::new(condition)), needs)?);
        }
        Ok(terms)
    }

    fn causes(
        &mut self,
        block: Block,
        position: usize,
        source: &Source,
        join: Option<&Join>,
    ) -> Followed<Vec<(Cause, Needs)>> {
        let on = join.and_then(|join| join.condition.as_ref());
        let matching = |source: Source, more: Option<Condition>| {
            exists(source, plain_conjuncts(on).into_iter().chain(more).collect())
        };
        let cause = |changed: Source| match join.map_or(JoinKind::Inner, |join| join.kind) {
            JoinKind::Inner | JoinKind::Cross => Cause::Rows(Box::new(changed)),
            _ => Cause::Picks(Box::new(matching(changed, None))),
        };
        let (mut causes, mut inner) =
            (Vec::new(), Vec::from_iter(source.values().into_iter().flat_map(Value::all_subqueries)));
        match (&source.kind, self.input_of(source)) {
            (_, Some(at)) => {
                causes.push((
                    cause(Source::table(&self.inputs[at].changes, source.alias.clone())),
                    vec![BTreeSet::from([at])],
                ));
            }
            (SourceKind::Derived(query), _) if query.aliases_read().is_empty() => {
                let reader = match cause(placeholder(&source.alias)) {
                    Cause::Picks(condition) => Select { filter: vec![*condition], ..Select::default() },
                    rows => self.skeleton(block, position, rows).0,
                };
                causes
                    .extend(self.changes_of_derived(source, query, &reader)?.map(|(rows, needs)| (cause(rows), needs)));
            }
            (SourceKind::Derived(query), _) => inner.push(query),
            _ => {}
        }
        for query in inner {
            causes.extend(
                self.signals(query)?.into_iter().map(|(condition, needs)| (Cause::Picks(Box::new(condition)), needs)),
            );
        }
        for query in on.into_iter().flat_map(Condition::all_subqueries) {
            let signals = self.signals(query)?.into_iter();
            causes
                .extend(signals.map(|(it, needs)| (Cause::Picks(Box::new(matching(source.clone(), Some(it)))), needs)));
        }
        Ok(causes)
    }

    /// Returns a set of the derived table's changed rows, with the columns that `reader` names, unless it cannot change.
    fn changes_of_derived(
        &mut self,
        source: &Source,
        query: &Query,
        reader: &Select,
    ) -> Followed<Option<(Source, Needs)>> {
        let parts = Vec::from_iter(reader.all_selects().into_iter().flat_map(Select::own_parts));
        let is_read = |name: &Name| {
            parts.iter().any(
                |part| matches!(&part.kind, ValueKind::Column(it) if it.source == source.alias && it.name == *name),
            )
        };
        let (all, one) = (self.columns_of(source), Value::integer(1));
        let read = Vec::from_iter((0..all.len()).filter(|&at| is_read(&all[at].0)));
        let terms = self.changed_results(query, &read, Precision::Identical)?;
        if terms.is_empty() {
            return Ok(None);
        }
        let mut columns = Vec::from_iter(read.iter().map(|&at| (all[at].0.clone(), &all[at].1)));
        columns.extend(read.is_empty().then(|| (Name::new("one"), &one)));
        let needs = any_of(&terms);
        let set = self.new_set("rows", columns, terms)?;
        Ok(Some((self.set_as(set, &source.alias), needs)))
    }

    fn with_cause(&mut self, block: Block, position: usize, cause: Cause, needs: Needs) -> Followed<Vec<Term>> {
        let is_local = |alias: &&Name| block.select.sources().iter().any(|source| source.alias == **alias);
        match (&cause, block.wanted) {
            // An aggregate gives a row even if its `FROM` has none.
            (Cause::Picks(condition), Wanted::Existence)
                if position == 0
                    || position == block.select.sources().len() && !condition.aliases_read().iter().any(is_local) =>
            {
                return Ok(vec![Term {
                    select: Select { filter: vec![(**condition).clone()], ..select_of(Vec::new()) },
                    needs,
                }]);
            }
            (Cause::Picks(_), Wanted::Values(_)) if position == 0 && block.select.from.is_some() => {
                return Err(self.error(self.span, "a subquery in the first table of `FROM`", "join that table later"));
            }
            _ => {}
        }
        let (present, earlier) = self.skeleton(block, position, cause);
        self.spend(present.clone().into_query().size())?;
        let mut old = present.clone();
        let joins = old.from.as_mut().map(|from| from.joins.split_off(earlier)).unwrap_or_default();
        let from = Some(From { first: placeholder(&Name::new("")), joins });
        let mut later = Select { items: std::mem::take(&mut old.items), from, ..Select::default() };
        let read = self.turn_back(&mut later);
        old.items = later.items;
        old.from.iter_mut().zip(later.from).for_each(|(from, later)| from.joins.extend(later.joins));
        let old = (!read.is_empty()).then(|| Term { select: old, needs: [needs.clone(), vec![read]].concat() });
        Ok([Term { select: present, needs }].into_iter().chain(old).collect())
    }

    /// Returns the term for the present tables, and how many of its joins come before the position.
    fn skeleton(&self, Block { select, wanted }: Block, position: usize, cause: Cause) -> (Select, usize) {
        let mut term = select_of(if let Wanted::Values(values) = wanted { values.to_vec() } else { Vec::new() });
        let changed = match cause {
            Cause::Rows(source) => Some(*source),
            Cause::Picks(condition) => {
                term.filter.push(*condition);
                None
            }
        };
        let Some(mut from) = select.from.clone() else { return (term, 0) };
        let mut needed: HashSet<Name> = term.clone().into_query().aliases_read().into_iter().cloned().collect();
        if let Some(changed) = changed {
            needed.insert(changed.alias.clone());
            match position.checked_sub(1).map(|at| &mut from.joins[at]) {
                Some(join) => {
                    let on = plain_conjuncts(&join.condition);
                    (join.source, join.condition) = (changed, (!on.is_empty()).then_some(Condition::And(on)));
                }
                None => from.first = changed,
            }
        }
        // Without a join the term has more rows, never fewer. Only `WHERE` ties a cross join or an outer row to the others.
        let keeps_all =
            matches!(wanted, Wanted::Existence) || from.joins.iter().any(|join| join.kind == JoinKind::Cross);
        let (mut dropped, mut earlier) = (HashSet::new(), 0);
        for at in (0..from.joins.len()).rev() {
            let join = &from.joins[at];
            if keeps_all || needed.contains(&join.source.alias) {
                let read = join.condition.iter().flat_map(Condition::aliases_read).chain(join.source.aliases_read());
                needed.extend(read.cloned());
                earlier += usize::from(at + 1 < position);
            } else {
                dropped.insert(from.joins.remove(at).source.alias);
            }
        }
        // A condition on a derived table would have its aggregates and windows computed twice more.
        let derived = select.sources().into_iter().filter(|it| !keeps_all && matches!(it.kind, SourceKind::Derived(_)));
        dropped.extend(derived.map(|source| source.alias.clone()));
        let is_usable = |condition: &Condition| condition.aliases_read().iter().all(|alias| !dropped.contains(*alias));
        term.filter.extend(plain_conjuncts(&select.filter).into_iter().filter(is_usable));
        (Select { from: Some(from), ..term }, earlier)
    }

    fn signals(&mut self, query: &Query) -> Followed<Vec<Signal>> {
        let mut signals = Vec::new();
        for select in query.selects() {
            let terms = self.terms(Block { select, wanted: Wanted::Existence })?;
            signals.extend(
                terms.into_iter().map(|term| (Condition::Exists(Box::new(term.select.into_query())), term.needs)),
            );
        }
        Ok(signals)
    }

    /// `nulls` says whether it matters if the condition is unknown and not false, as it does under `NOT`.
    fn signals_of_condition(&mut self, condition: &Condition, nulls: Nulls) -> Followed<Vec<Signal>> {
        let mut signals = Vec::new();
        match condition {
            Condition::And(parts) | Condition::Or(parts) => {
                for part in parts {
                    signals.extend(self.signals_of_condition(part, nulls)?);
                }
            }
            Condition::Not(part) => return self.signals_of_condition(part, Nulls::Matched),
            Condition::InQuery { value, query, negated } if is_simple_list(value, query) => {
                return self.signals_of_list(value, query, if *negated { Nulls::Matched } else { nulls });
            }
            _ => {
                for query in condition.all_subqueries() {
                    signals.extend(self.signals(query)?);
                }
            }
        }
        Ok(signals)
    }

    /// `IN` changes only for the values that have entered or left its list, unless NULL is on either side.
    fn signals_of_list(&mut self, value: &Value, query: &Query, nulls: Nulls) -> Followed<Vec<Signal>> {
        let (listed, terms) = (columns_of(query), self.changed_results(query, &[0], Precision::Identical)?);
        let needs = any_of(&terms);
        let set = self.lookup_set(&listed, terms)?;
        let (source, column) = self.set_column(set, 0, &listed[0]);
        let is_null = |value: &Value| Condition::IsNull { value: value.clone(), negated: false };
        let mut conditions =
            vec![exists(source.clone(), vec![equality(column.clone(), value.clone(), Nulls::Ignored)])];
        if nulls == Nulls::Matched {
            conditions.extend(listed[0].nullable.then(|| exists(source.clone(), vec![is_null(&column)])));
            conditions.extend(value.nullable.then(|| Condition::And(vec![is_null(value), exists(source, Vec::new())])));
        }
        Ok(conditions.into_iter().map(|condition| (condition, needs.clone())).collect())
    }
}

/// Whether the list is the same for every outer row, and its changed values can be compared as its own are.
fn is_simple_list(value: &Value, query: &Query) -> bool {
    let fits = |select: &&Select| {
        let item = &select.items[0].value;
        item.collation() == value.collation() && Units::of(select).keep_equal(item) && !select.is_limited()
    };
    is_plain(value) && query.aliases_read().is_empty() && query.selects().iter().all(fits)
}
