//! A stored table in `FROM`, with its `COLUMNS`, `FILTER` and `MATERIALIZE`.

use super::Checker;
use super::from::CheckedFrom;
use super::query::{CheckedQuery, Role};
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Name, Table, TableName};
use crate::syntax::{Course, NamedTable, TablePath};
use crate::typed::{Hint, Item, Select, Shape, Source, SourceKind};

impl<'a> Checker<'a> {
    /// The table's name, and its description unless it is the target and not yet defined.
    pub(super) fn table(&mut self, path: &TablePath) -> Option<(TableName, Option<&'a Table>)> {
        if let Some(name) = self.name_in_definition(path) {
            return self.table_in_definition(&name).map(|table| (table.name.clone(), Some(table)));
        }
        let found = if path.is_temporary() { self.temporary(path) } else { self.permanent_table(path) }?;
        self.progress.start.tables.push(found.0.clone());
        Some(found)
    }

    fn permanent_table(&mut self, path: &TablePath) -> Option<(TableName, Option<&'a Table>)> {
        self.search(if path.schema.is_none() { self.tables.project.catalog.table_names().len() } else { 0 })?;
        let name = self.accept(self.tables.resolve(path, self.target.as_ref()))?;
        self.refuse_other_database(&name, path.span);
        if let Some(Ok(function)) = self.tables.project.catalog.function(&name) {
            let error = Diagnostic::error(path.span, format!("`{}` is a function", function.name));
            return self.fail(error.help("write its arguments in parentheses after it"));
        }
        self.require_readable(&name, path.span)?;
        self.tables.get(&name).into_iter().for_each(|table| self.import(table, path.span));
        if name.schema.is("sys") && self.tables.get(&name).is_some() {
            self.require_server(&format!("`{name}`"), path.span)?;
        }
        if self.progress.course() == Course::Recovery && self.is_imported(&name) {
            let error =
                Diagnostic::error(path.span, format!("a `CATCH` block cannot read `{name}`, which is in a source"));
            return self.fail(error.help("keep what this block needs in variables"));
        }
        let is_target = self.load_targets.contains(&name);
        self.reads_target |= is_target;
        match self.tables.get(&name) {
            None if !is_target => {
                self.fail(self.tables.unknown(path, &name).suggest(name.table.as_str(), self.common_table_names()))
            }
            table => Some((name, table)),
        }
    }

    pub(super) fn refuse_other_database(&mut self, name: &TableName, span: Span) {
        if self.tables.config().provider(name).is_some() {
            return;
        }
        if let Some(variable) = name.database.as_ref().filter(|database| database.as_str().contains("$(")) {
            let error =
                Diagnostic::error(span, format!("`{name}` is in a database that the snapshot calls `{variable}`"));
            return self.report(error.help("give the variable its value with a `:setvar` line in the snapshot"));
        }
        let engines = self.engines();
        let confined = engines.iter().find(|engine| !engine.capabilities().reads_across_databases());
        if let Some((database, engine)) = name.database.as_ref().zip(confined) {
            let error =
                Diagnostic::error(span, format!("{engine} cannot reach `{name}`, which is in another database"));
            self.report(error.help(format!(
                "if the load connects to that one, set `database = \"{database}\"` in crono.toml; otherwise copy it into this one, or take \"{}\" out of `engines`",
                engine.key()
            )));
        }
    }

    pub(super) fn named_table(&mut self, outer: &Scope, written: &NamedTable) -> CheckedFrom {
        let exposed = &written.alias.as_ref().unwrap_or(&written.table.table).name;
        let (mut hints, imported) = (self.hints(&written.hints), self.imports.len());
        hints.iter_mut().for_each(|hints| hints.extend(written.new_files.map(|_| Hint::NEW_FILES)));
        let (mut relation, source) = self
            .common_table(&written.table, exposed)
            .unwrap_or_else(|| self.stored_table(&written.table, exposed, hints));
        let source = match &written.system_time {
            Some(clause) => source.and_then(|source| self.versions_in(clause, source, &relation)),
            None => source,
        };
        if source.is_some() && relation.is_complete {
            self.choose_files(relation.table.as_ref(), written, imported);
        }
        if written.columns.is_none() && written.filter.is_none() && written.version.is_none() && !written.materialize {
            relation.answers_to_table = written.alias.is_none();
            return CheckedFrom::of(relation, source);
        }
        // A table's clauses stand before its alias, so they may use its name, unless an outer table has that name.
        let own_name = std::slice::from_ref(&written.table.table);
        relation.answers_to_table =
            written.alias.is_none() || !outer.all_relations().any(|outer| outer.answers_to(own_name));
        self.narrowed(Some(outer).filter(|_| !written.materialize), relation, source, written)
    }

    pub(super) fn stored_table(
        &mut self,
        path: &TablePath,
        exposed: &Name,
        hints: Option<Vec<Hint>>,
    ) -> (Relation, Option<Source>) {
        let (name, table) = self.table(path).unzip();
        let table = table.flatten().filter(|table| self.spend(table.columns.len()).is_some());
        let alias = self.new_alias(exposed.as_str());
        let source = name
            .clone()
            .zip(hints)
            .map(|(name, hints)| Source { kind: SourceKind::Table(name, hints), alias: alias.clone() });
        let relation = match table {
            Some(table) => Relation {
                is_complete: self.tables.is_complete(&table.name),
                ..Relation::of_table(exposed.clone(), alias, table)
            },
            None => Relation { table: name, is_complete: false, ..Relation::new(exposed.clone(), alias) },
        };
        (relation, source)
    }

    /// The subquery that a table's clauses stand for. It keeps the table's alias, inside and out.
    fn narrowed(
        &mut self,
        outer: Option<&Scope>,
        table: Relation,
        source: Option<Source>,
        written: &NamedTable,
    ) -> CheckedFrom {
        let scope = Scope::new(std::slice::from_ref(&table), outer, "`COLUMNS`");
        let list = written.columns.as_ref().map(|items| self.select_list(&scope, items, Role::Inner));
        let aliases = list.as_ref().map_or(&[][..], |list| &list.aliases);
        let filter = self.optional(written.filter.as_ref(), |checker, filter| {
            checker.condition(&Scope { aliases, place: "`FILTER`", ..scope }, filter)
        });
        let mut select = Select {
            from: source.and_then(Source::alone),
            filter: filter.clone().flatten().into_iter().collect(),
            ..Select::default()
        };
        let version = self.optional(written.version.as_ref(), |checker, (version, span)| {
            checker.version(&table, &mut select, version, *span)
        });

        let mut relation = Relation { answers_to_table: written.alias.is_none(), ..table.clone() };
        match list {
            Some(list) => {
                select.items = list.items().unwrap_or_default();
                let named = self.named_query(
                    CheckedQuery { outputs: list.outputs, is_complete: list.is_complete, query: None },
                    None,
                );
                relation = Relation {
                    is_complete: named.is_complete,
                    ..Relation::new(table.name.clone(), table.alias.clone())
                };
                named.columns.into_iter().for_each(|(name, shape)| relation.add(name, shape));
            }
            // In the generated SQL, too, `*` would leave the hidden columns out.
            None if written.materialize || self.visible_columns(&table).len() < table.columns.len() => {
                for column in table.columns.iter().filter(|_| written.materialize) {
                    self.require_type(&column.value, written.table.span)
                        .and_then(|()| self.require_portable(&column.value, written.table.span));
                }
                select.items = table
                    .columns
                    .iter()
                    .map(|column| Item { name: Some(column.name.clone()), value: column.value.clone() })
                    .collect();
            }
            None => select.all_of = Some(table.alias.clone()),
        }
        let is_valid = select.from.is_some() && filter.is_some() && version.is_some() && relation.is_complete;
        let mut versions = version.flatten().flatten();
        for value in versions.iter_mut().flat_map(|versions| &mut versions.columns).filter(|_| select.all_of.is_none())
        {
            let name =
                Name::unused("crono_period", |name| select.items.iter().any(|item| item.name.as_ref() == Some(name)));
            let inner = std::mem::replace(value, relation.reference(name.clone(), Shape::of(value)));
            select.items.push(Item { name: Some(name), value: inner });
        }
        let columns: Vec<(Name, Shape)> =
            select.items.iter().filter_map(|item| Some((item.name.clone()?, Shape::of(&item.value)))).collect();
        let source = Source { kind: SourceKind::Derived(select.into_query()), alias: table.alias.clone() };
        let source = if written.materialize { self.materialized(source, columns) } else { source };
        CheckedFrom { versions, ..CheckedFrom::of(relation, is_valid.then_some(source)) }
    }
}
