//! Picking a version of each key of a history table: `CURRENT` and `AS OF`.

mod current;

use super::Checker;
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Family, Index, Name, SqlType, TableName};
use crate::syntax::{Expression, NamedTable, Version};
use crate::typed::{Comparison, Condition, Item, Select, Shape, Sort, Source, SourceKind, Value, ValueKind};
use current::Period;

/// What `AS OF` needs of a history table's rows.
pub struct Versions {
    instant: Expression,
    /// Each version's start, its end, and its number among its key's versions.
    pub columns: [Value; 3],
    pub span: Span,
}

/// A join on a history table's key, which draws a warning unless the query goes on to use a period.
pub struct UnversionedJoin {
    alias: Name,
    periods: Vec<Name>,
    warning: Diagnostic,
}

impl UnversionedJoin {
    pub fn is_settled_by(&self, alias: &Name, column: &Name) -> bool {
        self.alias == *alias && self.periods.contains(column)
    }
}

impl<'a> Checker<'a> {
    /// Narrows `select` to current versions, or numbers its versions for `AS OF`.
    pub(super) fn version(
        &mut self,
        table: &Relation,
        select: &mut Select,
        version: &Version,
        span: Span,
    ) -> Option<Option<Versions>> {
        let validity =
            table.table.as_ref().map_or_else(|| self.tables.config().audit.validity(), |it| self.tables.validity(it));
        let [Some(from), Some(to)] =
            [&validity.from, &validity.to].map(|name| table.column(name).map(|column| column.value.clone()))
        else {
            let error = Diagnostic::error(
                span,
                format!("{} keeps no history, so it has no versions to pick from", table.description()),
            );
            return table
                .is_complete
                .then(|| self.fail(error.help("remove this, or load that table with `MERGE HISTORY`")))?;
        };
        let Version::AsOf(instant) = version else {
            self.keep_current(table, select, Period { from, to }, &validity, span)?;
            return Some(None);
        };
        let Some(key) = table.table.as_ref().and_then(|name| self.history_key(name)) else {
            let error = Diagnostic::error(
                span,
                format!("the key of {} is not known, so neither is each key's first version", table.description()),
            );
            return self
                .fail(error.help(format!("in the snapshot, make its key and `{}` unique together", validity.from)));
        };
        let index = table.table.as_ref().and_then(|name| self.index_of_versions(name));
        let own = [&key[..], std::slice::from_ref(&validity.from)].concat();
        // A version that a correction has emptied is no first version.
        let has_held = (validity.may_be_empty() || index.is_some_and(|index| !index.is_on(&own))).then(|| {
            let is_endless = Condition::IsNull { value: to.clone(), negated: false };
            Condition::Or(vec![
                Condition::Compare { left: from.clone(), operator: Comparison::NotEqual, right: to.clone() },
                is_endless,
                Condition::IsNull { value: from.clone(), negated: false },
            ])
        });
        if let Some(index) = index {
            self.rely_on_key(table, if has_held.is_some() { index.columns.clone() } else { own });
        }
        let number = number_versions(table, select, &key, Sort { value: from.clone(), descending: false }, has_held)?;
        let columns = [from, to, number];
        Some(Some(Versions { instant: instant.clone(), columns, span }))
    }

    /// The business key of a table that keeps history.
    fn history_key(&self, name: &TableName) -> Option<Vec<Name>> {
        let known = self.tables.known_target(name).map(|known| &known.target);
        if let Some(target) = known.filter(|target| target.history().is_some() && !target.key.is_empty()) {
            return Some(target.key.clone());
        }
        let (start, identity) = (self.tables.validity(name).from, self.tables.get(name)?.identity());
        let is_of_key = |column: &&Name| **column != start && identity.is_none_or(|identity| identity.name != **column);
        Some(self.index_of_versions(name)?.columns.iter().filter(is_of_key).cloned().collect())
            .filter(|key: &Vec<Name>| !key.is_empty())
    }

    /// Returns the unique key that has a version's start.
    fn index_of_versions(&self, name: &TableName) -> Option<&'a Index> {
        let validity = self.tables.validity(name);
        let table = self.tables.get(name).filter(|table| table.column(&validity.to).is_some())?;
        table.indexes.iter().find(|index| index.is_key() && index.columns.contains(&validity.from))
    }

    /// The conditions under which a version is the one in force. The first also serves before it.
    pub(super) fn in_force(&mut self, scope: &Scope, versions: Versions) -> Option<[Condition; 2]> {
        let Versions { instant, columns: [from, to, number], span } = versions;
        let mut instant = self.value(scope, &instant)?;
        if instant.ty.is_text() {
            instant = self.convert(instant, SqlType::DateTime2(7), true)?;
        } else if instant.ty.family() != Family::Date {
            let error = Diagnostic::error(
                instant.span,
                format!("`AS OF` takes a date or a date and time, not `{}`", instant.ty),
            );
            return self.fail(error.help("give it the moment of the fact, such as an order's date"));
        }
        let [instant, from, to] = self.comparable(vec![instant, from, to], span)?.try_into().ok()?;
        let is_first = Condition::Compare { left: number, operator: Comparison::Equal, right: Value::integer(1) };
        let has_started =
            Condition::Compare { left: instant.clone(), operator: Comparison::GreaterOrEqual, right: from };
        // An instant that is NULL is in no period, not even one without an end.
        let is_endless = Condition::And(vec![
            Condition::IsNull { value: to.clone(), negated: false },
            Condition::IsNull { value: instant.clone(), negated: true },
        ]);
        let ends_later = Condition::Compare { left: instant, operator: Comparison::Less, right: to };
        Some([Condition::Or(vec![has_started, is_first]), Condition::Or(vec![ends_later, is_endless])])
    }

    pub(super) fn note_unversioned_join(
        &mut self,
        written: &NamedTable,
        joined: &Relation,
        source: &Source,
        condition: &Condition,
    ) {
        // After `COLUMNS`, only the columns tell which table this is.
        let origin = joined.columns.iter().find_map(|column| Shape::of(&column.value).origin);
        let Some((table, key)) = origin
            .filter(|_| written.version.is_none())
            .and_then(|table| Some((table.clone(), self.history_key(&table)?)))
        else {
            return;
        };
        let narrowing = match &source.kind {
            SourceKind::Table(..) => Vec::new(),
            SourceKind::Derived(query) => query.selects(),
            SourceKind::Materialized(table) => table.query.selects(),
            _ => return,
        };
        let conditions = narrowing.into_iter().flat_map(|select| &select.filter).chain([condition]);
        let operands: Vec<&Value> = conditions.flat_map(Condition::operands).collect();
        let uses = |name: &Name| {
            let is_it = |part: &Value| match &part.kind {
                ValueKind::Column(column) => column.source == joined.alias && column.name == *name,
                _ => false,
            };
            operands.iter().any(|operand| operand.find(&is_it).is_some())
        };
        let periods: Vec<Name> = self.tables.validity(&table).columns().cloned().collect();
        if key.iter().all(uses) && !periods.iter().any(uses) {
            let message = format!("`{table}` keeps history, so this join finds every version of a key");
            let warning = Diagnostic::warning(written.table.span, message)
                .help("write `CURRENT` or `AS OF (instant)` after the table and its alias");
            self.unversioned_joins.push(UnversionedJoin { alias: joined.alias.clone(), periods, warning });
        }
    }

    /// Reports the warning of each join that was noted since the list of them had the length `since`.
    pub(super) fn warn_of_unversioned_joins(&mut self, since: usize) {
        for join in self.unversioned_joins.split_off(since.min(self.unversioned_joins.len())) {
            self.report(join.warning);
        }
    }
}

/// Makes `select` read the versions that pass `filter`, and returns each one's number among those of its key.
fn number_versions(
    table: &Relation,
    select: &mut Select,
    key: &[Name],
    order: Sort,
    filter: Option<Condition>,
) -> Option<Value> {
    let partition = key.iter().filter_map(|name| Some(table.column(name)?.value.clone())).collect();
    let number = Value::numbering(partition, vec![order], false);
    let name = Name::unused("crono_version", |name| table.column(name).is_some());
    let reference = table.reference(name.clone(), Shape::of(&number));
    let numbered = Select {
        all_of: Some(table.alias.clone()),
        items: vec![Item { name: Some(name), value: number }],
        from: Some(select.from.take()?),
        filter: filter.into_iter().collect(),
        ..Select::default()
    };
    select.from = Source { kind: SourceKind::Derived(numbered.into_query()), alias: table.alias.clone() }.alone();
    Some(reference)
}
