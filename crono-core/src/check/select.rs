//! One `SELECT`: its items and its clauses.

use super::Checker;
use super::from::CheckedFrom;
use super::query::{CheckedQuery, Output, Role};
use super::scope::{Alias, Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::LIST;
use crate::model::Name;
use crate::syntax::{self, ExpressionKind, Grouping, Identifier, SelectItem, ValueItem};
use crate::typed::{Item, Query, Select, Shape, Value, ValueKind};

/// A checked select list, with `*` expanded.
#[derive(Default)]
pub struct SelectList {
    pub outputs: Vec<Output>,
    pub values: Vec<Option<Value>>,
    pub aliases: Vec<Alias>,
    pub is_complete: bool,
}

impl SelectList {
    pub fn items(&self) -> Option<Vec<Item>> {
        let item = |(output, value): (&Output, &Option<Value>)| {
            Some(Item { name: output.name.as_ref().map(|name| name.name.clone()), value: value.clone()? })
        };
        self.outputs.iter().zip(&self.values).map(item).collect::<Option<_>>().filter(|_| self.is_complete)
    }

    fn push(&mut self, output: Output, value: Option<Value>) {
        self.outputs.push(Output { shape: value.as_ref().map(Shape::of).or(output.shape.clone()), ..output });
        self.values.push(value);
    }
}

impl Checker<'_> {
    /// `whole` is the query of which it is the body, and has its order.
    pub(super) fn select(
        &mut self,
        outer: Option<&Scope>,
        written: &syntax::Select,
        whole: &syntax::Query,
        role: Role,
    ) -> CheckedQuery {
        if let Some(table) = &written.into {
            let error =
                Diagnostic::error(table.span, "`INTO` belongs only to a `SELECT` that is a whole statement of a load");
            self.report(error.help("fill the table in a statement of its own, before this one"));
        }
        let everything = [SelectItem::All { qualifiers: Vec::new(), span: written.span }];
        let written_items = if written.items.is_empty() { &everything[..] } else { &written.items };
        let passes_all_on = matches!(written_items, [SelectItem::All { .. }]);
        let pending_joins = self.unversioned_joins.len();
        let (mut from, below) = self.select_source(outer, written, if passes_all_on { role } else { Role::Inner });
        // A total has NULL in the columns that it is taken over.
        if let Grouping::Sets(..) = written.grouping {
            from.relations.iter_mut().for_each(Relation::make_optional);
        }

        let scope = Scope {
            allows_aggregates: true,
            allows_windows: true,
            ..Scope::new(&from.relations, outer, "the select list")
        };
        // A `SELECT *` above another passes on the items that the options have added there.
        let has_event_items =
            role != Role::Inner && !self.event_items.is_empty() && (!passes_all_on || written.below.is_none());
        let mut list = match has_event_items {
            true => self.select_list(&scope, &[written_items, &self.event_items].concat(), role),
            false => self.select_list(&scope, written_items, role),
        };
        for (output, below) in list.outputs.iter_mut().zip(below).filter(|_| passes_all_on) {
            *output = Output { shape: output.shape.take(), ..below };
        }
        let scope = Scope { aliases: &list.aliases, ..scope };
        let filter = self
            .optional(written.filter.as_ref(), |checker, filter| checker.condition(&scope.inside("`WHERE`"), filter));
        let groups = self.written_groups(&scope.inside("`GROUP BY`"), &written.grouping);
        let having = self.optional(written.having.as_ref(), |checker, having| {
            checker.condition(&scope.without_windows("`HAVING`"), having)
        });
        let picking = self.picking(&scope, &list, written, whole);
        self.warn_of_unversioned_joins(pending_joins);

        let assemble = || {
            let mut select = Select {
                distinct: written.distinct,
                items: list.items()?,
                from: if from.relations.is_empty() { None } else { Some(from.from.clone()?) },
                filter: from.filters.iter().cloned().chain(filter?).collect(),
                groups: groups?,
                having: having?,
                ..Select::default()
            };
            let mut picking = picking?;
            self.group(&mut select, &written.grouping, &picking.values(), &from.relations)?;
            if written.distinct {
                self.each(&select.items, |checker, item| checker.require_comparable(&item.value))?;
            }
            self.refuse_idle_stack(&select, written)?;
            let select = self.without_percentiles(select, &mut picking)?;
            Some(self.pick(select, picking)?.into_query())
        };
        let query = assemble();
        let items = query.iter().flat_map(Query::selects).flat_map(|select| &select.items);
        for (shape, item) in list.outputs.iter_mut().filter_map(|output| output.shape.as_mut()).zip(items) {
            shape.nullable |= item.value.nullable;
        }
        CheckedQuery { query, outputs: list.outputs, is_complete: list.is_complete }
    }

    /// T-SQL would take the two queries for two statements, and a stack would repeat the first for each row of the second.
    fn refuse_idle_stack(&mut self, select: &Select, written: &syntax::Select) -> Option<()> {
        let Some((below, from)) = written.below.as_ref().zip(select.from.as_ref()).filter(|_| self.is_script) else {
            return Some(());
        };
        let mut open: Vec<(&Value, bool)> = select.items.iter().map(|item| (&item.value, true)).collect();
        while let Some((value, is_own)) = open.pop() {
            let is_column = matches!(&value.kind, ValueKind::Column(column) if column.source == from.first.alias);
            if is_column || is_own && (value.is_aggregate() || value.is_window()) {
                return Some(());
            }
            open.extend(value.parts().into_iter().map(|part| (part, is_own && value.subqueries().is_empty())));
        }
        let error = Diagnostic::error(below.span, "this query follows a `SELECT` with no `FROM`, which would read it");
        self.fail(error.help("end the statement before it with `;`"))
    }

    /// What a `SELECT` reads, and the columns of the query stacked below it if that is its source.
    fn select_source(
        &mut self,
        outer: Option<&Scope>,
        written: &syntax::Select,
        role_below: Role,
    ) -> (CheckedFrom, Vec<Output>) {
        match (&written.from, &written.below) {
            (Some(from), _) => (self.from(outer, from), Vec::new()),
            (None, Some(below)) => {
                let checked = self.query(outer, below, role_below);
                let outputs = checked.outputs.clone();
                let (relation, source) = self.derived_table(checked, Name::new(""), None);
                (CheckedFrom::of(relation, source), outputs)
            }
            (None, None) => (CheckedFrom::default(), Vec::new()),
        }
    }

    pub(super) fn select_list(&mut self, scope: &Scope, written: &[SelectItem], role: Role) -> SelectList {
        let mut list = SelectList { is_complete: true, ..SelectList::default() };
        for item in written {
            if self.has_stopped() {
                list.is_complete = false;
                break;
            }
            match item {
                SelectItem::All { qualifiers, span } => self.all_columns(scope, qualifiers, *span, &mut list),
                SelectItem::Value(item) => {
                    self.refuse_options(item, role);
                    let value = self.item_value(&Scope { aliases: &list.aliases, ..*scope }, item);
                    self.agree_on_collation(&value);
                    let name = item_name(item, value.as_ref());
                    list.aliases
                        .extend(name.iter().map(|name| Alias { name: name.name.clone(), value: value.clone() }));
                    let (options, has_declared_type) = (item.options.clone(), item.ty.is_some());
                    // A value that reads the load's own target has no type until this column has defined that table.
                    let declared = item.ty.as_ref().filter(|_| value.is_none()).and_then(|ty| ty.resolve(1).ok());
                    let shape = declared.map(|ty| Shape { ty, nullable: true, origin: None, collation: None });
                    list.push(Output { name, shape, options, has_declared_type, span: item.span }, value);
                }
            }
        }
        list
    }

    fn all_columns(&mut self, scope: &Scope, qualifiers: &[Identifier], span: Span, list: &mut SelectList) {
        let relations: Vec<&Relation> = scope
            .relations
            .iter()
            .filter(|relation| qualifiers.is_empty() || relation.answers_to(qualifiers))
            .collect();
        if relations.is_empty() {
            list.is_complete = false;
            return self.report(match (qualifiers.first(), qualifiers.last()) {
                (Some(first), Some(last)) => {
                    Scope { outer: None, ..*scope }.unknown_relation(qualifiers, first.span.to(last.span))
                }
                _ => Diagnostic::error(span, "`*` has no table to take columns from").help("add a `FROM` clause"),
            });
        }
        if list.outputs.len() + relations.iter().map(|relation| relation.columns.len()).sum::<usize>() > LIST {
            list.is_complete = false;
            let error = Diagnostic::error(span, format!("this `*` makes a list of more than {LIST} columns"));
            return self.report(error.help("name the columns that are needed"));
        }
        for relation in relations {
            list.is_complete &= relation.is_complete;
            for column in self.visible_columns(relation) {
                let value = self.read(relation, column, span);
                list.push(Output::new(Some(Identifier { name: column.name.clone(), span }), None, span), value);
            }
        }
    }

    fn item_value(&mut self, scope: &Scope, item: &ValueItem) -> Option<Value> {
        match &item.ty {
            Some(ty) => {
                let column = item_name(item, None).map(|name| name.name);
                self.with_declared_type(scope, &item.value, ty, column.as_ref())
            }
            None => self.value(scope, &item.value),
        }
    }

    fn refuse_options(&mut self, item: &ValueItem, role: Role) {
        let (span, help) = match role {
            Role::Target => return,
            Role::Follower => (item.options.first, "move it to the first `SELECT`"),
            Role::Inner => (item.options.key.or(item.options.first), "move it to the outermost select list of a load"),
        };
        if let Some(span) = span {
            self.report(
                Diagnostic::error(span, "this describes a column of a load's target, and cannot stand here").help(help),
            );
        }
    }
}

/// An item's alias, or else the name of the column that it is, as its source spells it.
/// A source with no capitals may have lost them to its engine, so there the item's own stay.
fn item_name(item: &ValueItem, value: Option<&Value>) -> Option<Identifier> {
    item.alias.clone().or_else(|| {
        let ExpressionKind::Column { name, .. } = &item.value.kind else { return None };
        let spelling = value.and_then(|value| {
            value.find(&|part| matches!(&part.kind, ValueKind::Column(column) if column.name == name.name))
        });
        let folded = name.name.as_str().to_ascii_lowercase();
        Some(match spelling.map(|column| &column.kind) {
            Some(ValueKind::Column(column)) if column.name.as_str() != folded => {
                Identifier { name: column.name.clone(), span: name.span }
            }
            _ => name.clone(),
        })
    })
}
