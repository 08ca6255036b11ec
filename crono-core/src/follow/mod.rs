//! The stage that works out, for a `CHANGES ONLY` load, which keys the changes of its inputs can affect.
//!
//! It does no arithmetic on old results. It only finds keys, for which the load's own query then runs. A spare key costs
//! time and changes no result, so wherever precision is hard, more keys are taken.

mod inputs;
mod obstacles;
mod restriction;
mod results;
mod rows;
mod sets;
mod snowflakes;
mod ties;
mod units;

use crate::check::Tables;
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::FOLLOWED_PARTS;
use crate::model::Allowance;
use crate::typed::{
    Body, Collation, Following, Input, Load, Nulls, Outline, Query, RowSet, Select, Snowflake, Statement, Value,
    ValueKind,
};
use results::Precision;

type Followed<T> = Result<T, Diagnostic>;

struct Follower<'a> {
    tables: Tables<'a>,
    /// The option stands here. An error points to it if the culprit has no place of its own.
    span: Span,
    inputs: Vec<Input>,
    sets: Vec<RowSet>,
    /// The parts of the queries that have been copied or made so far.
    parts: usize,
}

/// Gives the body's load its [`Following`] if it asks for one, and returns what stands against that.
pub fn follow(body: &mut Body, outlines: &[Outline], tables: Tables) -> Vec<Diagnostic> {
    let Some((outline, span)) = outlines.iter().find_map(|it| Some((it, it.changes_only?))) else { return Vec::new() };
    let Some(load) = body.loads().next() else { return Vec::new() };
    let follower = Follower { tables, span, inputs: Vec::new(), sets: Vec::new(), parts: 0 };
    match follower.follow(body, outline, load) {
        Ok((following, mut warnings)) => {
            warnings.retain(|_| !body.allowed.contains(&Allowance::Volatile));
            body.loads_mut().take(1).for_each(|load| load.following = Some(following.clone()));
            warnings
        }
        Err(error) => vec![error],
    }
}

impl Follower<'_> {
    fn follow(mut self, body: &Body, outline: &Outline, load: &Load) -> Followed<(Following, Vec<Diagnostic>)> {
        self.refuse_load(body, outline, load)?;
        let mut query = load.query.clone();
        self.inline(&mut query)?;
        let selects: Vec<&Select> = query.selects().into_iter().flat_map(Select::all_selects).collect();
        // A check of other joins belongs to an `ASSERT`, which runs as in a full load.
        let is_own = |snowflake: &&Snowflake| {
            selects.iter().flat_map(|it| &it.from).any(|from| from.first.alias == snowflake.from.first.alias)
        };
        let checks =
            body.statements.iter().filter_map(|it| if let Statement::CheckJoins(it) = it { Some(it) } else { None });
        let snowflakes: Vec<&Snowflake> = checks.filter(is_own).collect();
        let partition = Select { filter: load.partition.iter().cloned().collect(), ..Select::default() };
        selects.iter().copied().chain([&partition]).try_for_each(|select| self.refuse_select(select))?;
        self.find_inputs(&selects, &snowflakes, outline)?;
        let (variables, warnings) =
            (variables(selects.iter().copied().chain([&partition])), self.warn_of_ties(&selects));
        self.name_columns(&mut query);

        let (scope, key) = self.scope(&query, outline)?;
        let [ignoring, matching] = Nulls::ALL.map(|nulls| self.restricted(&query, &key, scope, nulls));
        let queries = ignoring?.zip(matching?).ok_or_else(|| self.no_scope())?.into();
        let mut checks = Vec::new();
        for snowflake in snowflakes {
            checks.extend(self.affected_joins(snowflake, &query)?);
        }
        let (rows, _) = sets::as_table(query);
        let has_rows = sets::exists(rows, Vec::new());
        let Self { inputs, sets, .. } = self;
        Ok((Following { inputs, sets, scope, queries, has_rows, snowflakes: checks, variables }, warnings))
    }

    /// Returns the set of the affected keys, and the position of each of its columns among the query's.
    fn scope(&mut self, query: &Query, outline: &Outline) -> Followed<(usize, Vec<(usize, usize)>)> {
        let (target, columns) = (self.tables.get(&outline.target), sets::columns_of(query));
        // The source and the target must take the same keys for equal, or a row could seem absent.
        let compares_alike = |&at: &usize| {
            let stored = target.and_then(|table| table.column(&outline.columns[at].column.name));
            stored.is_some_and(|stored| !stored.ty.is_text() || stored.collation == columns[at].collation())
        };
        let key: Vec<usize> =
            (0..outline.columns.len()).filter(|&at| outline.columns[at].is_key).filter(compares_alike).collect();
        if key.is_empty() {
            let help = "write `COLLATE` and the table's collation after the key's value";
            return Err(self.error(self.span, "a key that has another collation in its table than in the query", help));
        }
        let is_usual = |value: &Value| matches!(Collation::of(value), Collation::Coercible | Collation::OfColumn(None));
        let has_usual_collation =
            query.selects().iter().all(|select| key.iter().all(|&at| is_usual(&select.items[at].value)));
        let precision = if has_usual_collation { Precision::Equal } else { Precision::Identical };
        let mut terms = self.changed_results(query, &key, precision)?;
        terms.iter_mut().for_each(|term| term.select.distinct = has_usual_collation);
        let named = key.iter().map(|&at| (outline.columns[at].column.name.clone(), &columns[at]));
        let scope = self.new_set("scope", named.collect(), terms)?;
        Ok((scope, key.into_iter().zip(0..).collect()))
    }

    fn spend(&mut self, parts: usize) -> Followed<()> {
        self.parts += parts;
        if self.parts <= FOLLOWED_PARTS {
            return Ok(());
        }
        Err(self.error(self.span, "so many nested queries", "split the load in two, each with `CHANGES ONLY`"))
    }

    fn error(&self, span: Span, culprit: &str, help: &str) -> Diagnostic {
        let error = Diagnostic::error(self.place(span), format!("`CHANGES ONLY` cannot follow {culprit}"));
        error.help(format!("{help}, or remove the option"))
    }

    fn place(&self, span: Span) -> Span {
        if span.end > span.start { span } else { self.span }
    }

    fn no_scope(&self) -> Diagnostic {
        let culprit = "a query whose rows for one key may depend on all the others";
        self.error(self.span, culprit, "make a column of the key one by which each `GROUP BY` groups")
    }
}

/// Returns a query of the variables that these read, in types that arrive whole.
fn variables<'s>(selects: impl Iterator<Item = &'s Select>) -> Option<Query> {
    let mut found: Vec<&Value> = Vec::new();
    for part in selects.flat_map(Select::own_parts).filter(|part| matches!(part.kind, ValueKind::Variable(_))) {
        found.extend((!found.contains(&part)).then_some(part));
    }
    let values = found.iter().map(|&value| value.clone().converted(value.ty.arrives_as(), true));
    (!found.is_empty()).then(|| Select::of(values).into_query())
}
