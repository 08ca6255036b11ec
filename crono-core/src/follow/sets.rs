//! The work tables that hold what has been found, and the small queries that read them.

use super::{Followed, Follower};
use crate::diagnostic::Span;
use crate::model::{Column, Name, SqlType, Table, TableName};
use crate::typed::{
    Collation, ColumnReference, Comparison, Condition, Nulls, Query, RowSet, Select, Shape, Source, SourceKind, Term,
    Value, ValueKind,
};

const ALIAS: &str = "crono_set";

pub fn reference(alias: &Name, name: &Name, Shape { ty, nullable, origin, collation }: Shape) -> Value {
    let column = ColumnReference { source: alias.clone(), name: name.clone(), origin, collation };
    Value { kind: ValueKind::Column(column), ty, nullable, span: Span::default() }
}

pub fn numbered(position: usize) -> Name {
    Name::new(format!("column_{}", position + 1))
}

/// Returns values that read the query's columns by their numbered names, and that compare as those do.
pub fn columns_of(query: &Query) -> Vec<Value> {
    let (selects, alias) = (query.selects(), Name::new("crono_rows"));
    let column = |at: usize| {
        let values = || selects.iter().map(move |select| &select.items[at].value);
        let is_stored = |part: &Value| Shape::of(part).origin.is_some() && part.collation().is_some();
        let shape = Shape {
            ty: selects[0].items[at].value.ty,
            nullable: values().any(|value| value.nullable),
            origin: values().find_map(|value| Shape::of(value.find(&is_stored)?).origin),
            collation: Collation::shared_by(values()).name(),
        };
        reference(&alias, &numbered(at), shape)
    };
    (0..selects.first().map_or(0, |select| select.items.len())).map(column).collect()
}

pub fn equality(left: Value, right: Value, nulls: Nulls) -> Condition {
    match nulls {
        Nulls::Matched if right.nullable => Condition::NullSafeEqual(left, right),
        Nulls::Matched | Nulls::Ignored => Condition::Compare { left, operator: Comparison::Equal, right },
    }
}

pub fn exists(source: Source, filter: Vec<Condition>) -> Condition {
    Condition::Exists(Box::new(Select { from: source.alone(), filter, ..Select::of([Value::integer(1)]) }.into_query()))
}

impl Follower<'_> {
    /// Returns the position of a new set, whose columns have these names and hold such values.
    pub(super) fn new_set(&mut self, label: &str, columns: Vec<(Name, &Value)>, terms: Vec<Term>) -> Followed<usize> {
        self.spend(terms.iter().map(|term| term.select.clone().into_query().size()).sum())?;
        let column = |(name, value): (Name, &Value)| {
            let ty = if value.ty == SqlType::RowVersion { SqlType::Binary(8) } else { value.ty };
            Column { collation: value.collation(), ..Column::new(name, ty, true) }
        };
        let name = TableName::temporary(self.inputs.len() + self.sets.len(), Name::new(format!("#{label}")));
        self.sets.push(RowSet { table: Table::new(name, columns.into_iter().map(column).collect()), terms });
        Ok(self.sets.len() - 1)
    }

    /// Returns a set that is only ever asked whether it has such values. One with the same terms is used again.
    pub(super) fn lookup_set(&mut self, values: &[Value], terms: Vec<Term>) -> Followed<usize> {
        match self.sets.iter().position(|set| set.terms == terms && !terms.is_empty()) {
            Some(known) => Ok(known),
            None => {
                self.new_set("values", values.iter().enumerate().map(|(at, it)| (numbered(at), it)).collect(), terms)
            }
        }
    }

    pub(super) fn set_as(&self, set: usize, alias: &Name) -> Source {
        Source::table(&self.sets[set].table.name, alias.clone())
    }

    /// Returns the set as a source, and the value that reads its column for a comparison with `other`.
    pub(super) fn set_column(&self, set: usize, column: usize, other: &Value) -> (Source, Value) {
        let (alias, column) = (Name::new(ALIAS), &self.sets[set].table.columns[column]);
        let origin = columns_of(&Select::of([other.clone()]).into_query()).first().and_then(|it| Shape::of(it).origin);
        let shape = Shape { ty: column.ty, nullable: true, origin, collation: column.collation.clone() };
        (self.set_as(set, &alias), reference(&alias, &column.name, shape))
    }

    /// Holds if some row of the set has each of these values in the column at its position.
    pub(super) fn is_in_set(&self, values: &[(Value, usize)], set: usize, nulls: Nulls) -> Condition {
        let same =
            |(value, column): &(Value, usize)| equality(self.set_column(set, *column, value).1, value.clone(), nulls);
        exists(self.set_as(set, &Name::new(ALIAS)), values.iter().map(same).collect())
    }
}

/// Returns the query as a derived table, and the values that read its columns.
pub fn as_table(query: Query) -> (Source, Vec<Value>) {
    let columns = columns_of(&query);
    let names: Vec<Name> = (0..columns.len()).map(numbered).collect();
    (Source { kind: SourceKind::Derived(query.renamed(&names)), alias: Name::new("crono_rows") }, columns)
}

/// Returns a `SELECT` of these values. SQL has none without an item, so a constant then stands in.
pub fn select_of(values: Vec<Value>) -> Select {
    Select::of(if values.is_empty() { vec![Value::integer(1)] } else { values })
}
