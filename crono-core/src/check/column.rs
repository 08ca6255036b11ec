//! Finding what a name in an expression means: a table's column, or an earlier item's alias.

use super::Checker;
use super::scope::{Alias, Relation, RelationColumn, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::EXPANSION;
use crate::model::{Index, IndexKind, Name, Table, TableName, nearest};
use crate::syntax::Identifier;
use crate::typed::{Value, ValueKind};

impl Checker<'_> {
    pub(super) fn column(
        &mut self,
        scope: &Scope,
        qualifiers: &[Identifier],
        name: &Identifier,
        span: Span,
    ) -> Option<Value> {
        self.note_reach(scope, qualifiers, name);
        self.search(scope.levels().map(|level| level.relations.len()).sum())?;
        let (Some(first), Some(last)) = (qualifiers.first(), qualifiers.last()) else {
            return self.bare_column(scope, name);
        };
        for (depth, level) in scope.levels().enumerate() {
            if let Some(relation) = level.relations.iter().find(|relation| relation.answers_to(qualifiers)) {
                scope.mark_correlated(depth);
                return self.column_of(relation, name).map(|value| Value { span, ..value });
            }
        }
        self.fail(scope.unknown_relation(qualifiers, first.span.to(last.span)))
    }

    pub(super) fn column_of(&mut self, relation: &Relation, name: &Identifier) -> Option<Value> {
        self.search(relation.columns.len())?;
        match relation.column(&name.name) {
            Some(column) => self.read(relation, column, name.span),
            None if relation.is_complete => self.fail(relation.missing_column(name)),
            None => None,
        }
    }

    pub(super) fn read(&mut self, relation: &Relation, column: &RelationColumn, span: Span) -> Option<Value> {
        self.require_type(&column.value, span)?;
        self.require_portable(&column.value, span)?;
        if relation.table.is_some() && relation.table == self.target && !self.read_columns.contains(&column.name) {
            self.read_columns.push(column.name.clone());
        }
        let stored_columns = if relation.table.is_some() { relation.columns.len() } else { 0 };
        self.search(stored_columns + self.sources.len() + self.unversioned_joins.len())?;
        self.rely_on(relation, &column.name);
        self.unversioned_joins.retain(|join| !join.is_settled_by(&relation.alias, &column.name));
        self.expansion(&column.value, span)
    }

    /// Table upkeep answers for the load's own target, and an import for its table. The catalog does not list its own views.
    fn rely_on(&mut self, relation: &Relation, name: &Name) {
        let is_own = |table: &&TableName| {
            self.load_targets.contains(*table) || self.is_imported(table) || table.schema.is("sys")
        };
        let entry = relation.table.as_ref().filter(|table| !is_own(table)).and_then(|table| self.tables.get(table));
        let Some((entry, column)) = entry.and_then(|entry| Some((entry, entry.column(name)?))) else { return };
        match self.sources.iter_mut().find(|source| source.name == entry.name) {
            Some(source) if source.column(name).is_some() => {}
            Some(source) => source.columns.push(column.clone()),
            None => self.sources.push(Table::new(entry.name.clone(), vec![column.clone()])),
        }
    }

    /// `key` is unique in the relation's table, and the generated SQL counts on that.
    pub(super) fn rely_on_key(&mut self, relation: &Relation, key: Vec<Name>) {
        key.iter().for_each(|name| self.rely_on(relation, name));
        if let Some(source) = self.sources.iter_mut().find(|source| Some(&source.name) == relation.table.as_ref()) {
            let key = Index { kind: IndexKind::Unique, columns: key };
            source.indexes.extend((!source.has_index(&key)).then_some(key));
        }
    }

    /// What a run compares with the live catalog: other loads' targets, and the snapshot's tables.
    pub(super) fn relied_on(&self) -> (Vec<Table>, Vec<Table>) {
        let mut sources = self.sources.clone();
        for column in sources.iter_mut().flat_map(|source| &mut source.columns) {
            column.nullable |= !self.relies_on_not_null;
        }
        sources.into_iter().partition(|source| self.tables.known_target(&source.name).is_some())
    }

    pub(super) fn expansion(&mut self, value: &Value, span: Span) -> Option<Value> {
        let size = value.size();
        self.spend(size)?;
        if size > EXPANSION {
            let error =
                Diagnostic::error(span, format!("this name stands for an expression of more than {EXPANSION} parts"));
            return self.fail(error.help("compute the earlier aliases in a `SELECT` of their own, below this one"));
        }
        Some(Value { span, ..value.clone() })
    }

    /// A name that fits exactly one source column means that column, as in T-SQL.
    fn bare_column(&mut self, scope: &Scope, name: &Identifier) -> Option<Value> {
        let columns: usize = scope.all_relations().map(|relation| relation.columns.len()).sum();
        self.search(columns + scope.levels().map(|level| level.aliases.len()).sum::<usize>())?;
        let aliased = scope.levels().enumerate().find_map(|(depth, level)| {
            Some((depth, level, level.aliases.iter().find(|alias| alias.name == name.name)?))
        });
        for (depth, level) in scope.levels().enumerate() {
            let owners: Vec<&Relation> =
                level.relations.iter().filter(|relation| relation.column(&name.name).is_some()).collect();
            match owners[..] {
                [] if level.relations.iter().all(|relation| relation.is_complete) => {}
                [] => return None,
                [owner] => {
                    scope.mark_correlated(depth);
                    let value = self.column_of(owner, name)?;
                    if let Some((0, _, alias)) = aliased {
                        self.warn_of_hidden_alias(scope, alias, owner, &value);
                    }
                    return Some(value);
                }
                _ if aliased.is_some_and(|(alias_depth, ..)| alias_depth <= depth) => break,
                _ => {
                    let choice = |owner: &&Relation| match owner.name.as_str() {
                        "" => "another name in `CALCULATE`".to_owned(),
                        table => format!("`{table}.{}`", name.name),
                    };
                    let choices: Vec<String> = owners.iter().map(choice).collect();
                    let error = Diagnostic::error(name.span, format!("column `{}` is ambiguous", name.name));
                    return self.fail(error.help(format!("write {}", choices.join(" or "))));
                }
            }
        }
        let Some((depth, level, alias)) = aliased else { return self.fail(self.unknown_column(scope, name)) };
        scope.mark_correlated(depth);
        let value = alias.value.as_ref()?;
        let Some((what, way_out)) = misplaced(value, if depth == 0 { *level } else { level.inside("") }) else {
            return self.expansion(value, name.span);
        };
        let place = if depth == 0 { level.place } else { "a subquery" };
        self.fail(
            Diagnostic::error(name.span, format!("`{}` holds {what}, which cannot stand in {place}", name.name))
                .help(way_out),
        )
    }

    fn warn_of_hidden_alias(&mut self, scope: &Scope, alias: &Alias, owner: &Relation, column: &Value) {
        let Some(mut value) = alias.value.as_ref() else { return };
        while let ValueKind::Convert { value: inner, .. } = &value.kind {
            value = inner;
        }
        // Where the alias could not stand anyway, there is no doubt.
        if value == column || misplaced(value, *scope).is_some() {
            return;
        }
        let name = &alias.name;
        let message =
            format!("`{name}` here is the column of {}, not the select item of that name", owner.description());
        let help = match owner.name.as_str() {
            "" => "give the item another name".to_owned(),
            table => format!("write `{table}.{name}` for the column, or give the item another name to use it"),
        };
        self.report(Diagnostic::warning(column.span, message).help(help));
    }

    fn unknown_column(&self, scope: &Scope, name: &Identifier) -> Diagnostic {
        let error = Diagnostic::error(name.span, format!("unknown column `{}`", name.name));
        let columns = scope.all_relations().flat_map(|relation| &relation.columns).map(|column| column.name.as_str());
        let aliases = scope.aliases.iter().map(|alias| alias.name.as_str());
        if self.variables.iter().any(|variable| variable.name == name.name) {
            error.help(format!("did you mean `@{}`?", name.name))
        } else if let Some(column) = nearest(name.name.as_str(), columns.chain(aliases)) {
            error.help(format!("did you mean `{column}`?"))
        } else if name.name.is("true") || name.name.is("false") {
            error.help("a `bit` is written 1 or 0")
        } else if let [only] = scope.relations {
            only.missing_column(name)
        } else if scope.all_relations().next().is_none() {
            error.help("there is no `FROM` clause to take it from")
        } else {
            error.help("none of this query's tables has it in the snapshot")
        }
    }
}

/// What a value holds that the scope does not allow, and the way out.
fn misplaced(value: &Value, scope: Scope) -> Option<(&'static str, &'static str)> {
    if !scope.allows_windows && value.find(&Value::is_window).is_some() {
        Some(("a window function", "use it in a `SELECT` stacked above this one"))
    } else if !scope.allows_aggregates && value.find(&Value::is_aggregate).is_some() {
        Some(("an aggregate", "filter on it in `HAVING`, or use it in a `SELECT` stacked above this one"))
    } else {
        None
    }
}
