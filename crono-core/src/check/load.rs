//! A load: its target, its key, its partition and its query.

use super::Checker;
use super::events::{event_items, time_label};
use super::query::{CheckedQuery, Output, Role};
use super::scope::{Relation, Scope};
use crate::diagnostic::Diagnostic;
use crate::model::{Design, KeyColumn, Name, Table, TableName, Validity, listed};
use crate::strategy::{Reads, Strategy};
use crate::syntax::{self, Expression, Identifier, TableSource};
use crate::typed::{Condition, Item, Load, Marks, Outline, Placeholders, Query, Refresh, Select, Shape};

impl Checker<'_> {
    pub(super) fn load(&mut self, written: &syntax::Load) -> (Option<Outline>, Option<Load>) {
        self.event_items = event_items(&written.events, Strategy::of(written, true));
        let mut checked = self.query(None, &written.query, Role::Target);
        let event_columns = self.event_columns(written, &mut checked);
        self.mark_listed_key(written, &mut checked);
        let strategy = self.check_options(written, &checked);
        self.refuse_positional_insert(written, &checked);
        if strategy.only_deletes() {
            checked = self.key_alone(checked);
        }
        if strategy.reads != Reads::States {
            self.refuse_own_names(&checked.outputs);
        }
        let validity = self.validity(written, strategy);
        let columns = self.output_columns(written, &checked.outputs, &validity);
        self.check_former_columns(written, &columns);
        let former_name = self.former_name(written);
        let partition = self
            .optional(written.partition.as_ref(), |checker, predicate| checker.partition(written, predicate, &checked));
        let group = self.group_columns(written, &checked);
        let is_sound = event_columns.is_some() && group.is_some();

        let mut outline = self.target.clone().map(|target| Outline {
            strategy,
            spelling: written.spelling.clone(),
            verb_span: written.verb_span,
            target_span: written.target.span,
            former_name,
            surrogate: written.surrogate.clone(),
            is_complete: checked.is_complete && columns.len() == checked.outputs.len(),
            columns,
            event_columns: event_columns.unwrap_or_default(),
            time_label: time_label(&written.events),
            group: group.unwrap_or_default(),
            keeps_history: match strategy.reads {
                Reads::Mentions => self.tables.get(&target).is_some_and(|table| table.column(&validity.to).is_some()),
                _ => strategy.keeps_history(),
            },
            member: written.member.as_ref().map(|member| (member.surrogate, member.span)),
            no_alter: written.no_alter,
            changes_only: written.changes_only,
            is_columnstore: written.columnstore.is_some(),
            is_audited: written.no_audit.is_none() && !self.lacks_audit(&target, strategy, &validity),
            validity,
            target,
        });
        let member =
            self.optional(written.member.as_ref(), |checker, member| checker.member(member, outline.as_ref()?));
        let query = match outline.as_mut().filter(|_| strategy.reads == Reads::Mentions) {
            Some(outline) => self.with_fillers(checked, outline),
            None => checked.query.filter(|_| is_sound),
        };
        let load = query.zip(partition.zip(member)).map(|(query, (partition, member))| Load {
            max_delete: written.max_delete.map(|(limit, _)| limit),
            partition,
            query: query.unordered(),
            member,
            stored_sequence: Vec::new(),
            placeholders: Placeholders::Fills,
            read_columns: self.read_columns.clone(),
            watermark_columns: Vec::new(),
            has_pinned_watermark: false,
            picking_parameters: Vec::new(),
            reread: None,
            refresh: Refresh::AsItIs,
            obstacle_to_refresh: None,
            cursor_formulas: Vec::new(),
            marks: Marks::Clears,
            witnesses: Vec::new(),
            reloading: None,
            following: None,
        });
        (outline, load)
    }

    /// A load that takes its table as it is fills audit columns only where the table has them.
    fn lacks_audit(&self, target: &TableName, strategy: Strategy, validity: &Validity) -> bool {
        let has_audit =
            |table: &Table| self.tables.config().audit.column_names()[..3].iter().all(|it| table.column(it).is_some());
        (strategy.reads == Reads::Mentions || validity.design == Design::Adopted)
            && !self.tables.get(target).is_some_and(has_audit)
    }

    fn group_columns(&mut self, load: &syntax::Load, query: &CheckedQuery) -> Option<Vec<KeyColumn>> {
        self.each(load.group.iter().flat_map(|(names, _)| names), |checker, Identifier { name, span }| {
            let Some(output) = query.outputs.iter().find(|output| is_named(output, name)) else {
                let known = query.outputs.iter().filter_map(|output| Some(output.name.as_ref()?.name.as_str()));
                let error = Diagnostic::error(*span, format!("the query has no column `{name}`"));
                let error = error.help("this `GROUP BY` lists columns of the query, by their aliases");
                return query.is_complete.then(|| checker.fail(error.suggest(name.as_str(), known)))?;
            };
            let Shape { ty, nullable, .. } = *output.shape.as_ref()?;
            if !ty.can_be_indexed() {
                let error = Diagnostic::error(*span, format!("`{name}` is of type `{ty}`, which cannot be indexed"));
                return checker.fail(error.help("write a type with a length after its name, such as `nvarchar(200)`"));
            }
            checker.relies_on_not_null |= !nullable;
            let nullable = output.options.nullable.map_or(nullable && output.options.key.is_none(), |(it, _)| it);
            Some(KeyColumn {
                name: checker.target_column_name(&output.name.as_ref()?.name),
                ty,
                nullable,
                folding: None,
            })
        })
    }

    pub(super) fn target_name(&mut self, load: &syntax::Load) -> Option<TableName> {
        if load.target.is_temporary() {
            let error = Diagnostic::error(load.target.span, "Crono's own loads keep a permanent table");
            return self.fail(error.help("fill a temporary one with `SELECT ... INTO`, or with a standard statement"));
        }
        let name = self.accept(self.tables.resolve(&load.target, None))?;
        self.require_in_warehouse(&name, "write", load.target.span)?;
        self.refuse_view_as_target(&name, load.target.span)?;
        let config = self.tables.config();
        let error = |message: String| Diagnostic::error(load.target.span, message);
        if let Some(database) = &name.database {
            let error = error(format!("a load writes to the database that it connects to, not to `{database}`"));
            return self
                .fail(error.help(format!("if they are the same, set `database = \"{database}\"` in crono.toml")));
        }
        if name == config.audit.log.0 {
            return self.fail(error(format!("`{name}` is the control table")).help("give the target another name"));
        }
        // `MERGE Product SELECT ... FROM staging.Product` surely means a new table.
        let is_inferred =
            load.target.schema.is_none() && load.target.alias.is_none() && name.schema != config.default_schema.0;
        let source = match load.query.first_select().and_then(|select| select.from.as_ref()).map(|from| &from.first) {
            Some(TableSource::Named(source)) => self.tables.resolve(&source.table, None).ok(),
            _ => None,
        };
        if is_inferred && source.as_ref() == Some(&name) {
            let error = error(format!("without a schema this is `{name}`, the table that the load reads"));
            return self.fail(
                error.help(format!("write the target's schema, as in `{}.{}`", config.default_schema.0, name.table)),
            );
        }
        Some(name)
    }

    /// `KEY (a, b)` is another way to write `#a, #b`.
    fn mark_listed_key(&mut self, load: &syntax::Load, query: &mut CheckedQuery) {
        let Some((names, _)) = &load.key else { return };
        let is_listed = |output: &Output| names.iter().any(|listed| is_named(output, &listed.name));
        if let Some(mark) =
            query.outputs.iter().filter(|output| !is_listed(output)).find_map(|output| output.options.key)
        {
            let error = Diagnostic::error(mark, "this column is marked `#`, and the `KEY` list does not have it");
            self.report(error.help("give the key in one way: with `KEY`, or with `#`"));
        }
        for (at, Identifier { name, span }) in names.iter().enumerate() {
            if names[..at].iter().any(|earlier| earlier.name == *name) {
                self.report(Diagnostic::error(*span, format!("the key has `{name}` twice")).help("remove one"));
            } else if let Some(output) = query.outputs.iter_mut().find(|output| is_named(output, name)) {
                output.options.key = Some(*span);
            } else if query.is_complete {
                let known = query.outputs.iter().filter_map(|output| Some(output.name.as_ref()?.name.as_str()));
                let error = Diagnostic::error(*span, format!("the query has no column `{name}`"));
                self.report(
                    error.help("`KEY` lists columns of the query, by their aliases").suggest(name.as_str(), known),
                );
            }
        }
    }

    /// T-SQL would fill the table's columns in order, and a load fills those of the same names.
    fn refuse_positional_insert(&mut self, load: &syntax::Load, query: &CheckedQuery) {
        let is_also_standard = load.spelling == "INSERT"
            && query.is_complete
            && query.outputs.iter().all(|output| output.options.key.is_none());
        let entry = self.target.as_ref().and_then(|target| self.tables.project.catalog.table(target));
        let Some(entry) = entry.filter(|_| is_also_standard) else { return };
        let names: Vec<&Name> =
            entry.columns.iter().filter(|column| column.is_writable()).map(|column| &column.name).collect();
        let misfit = query.outputs.iter().zip(&names).find(|(output, name)| !is_named(output, name));
        if let Some((output, name)) = misfit.filter(|_| names.len() == query.outputs.len()) {
            let message = format!("T-SQL would put this in `{}.{name}`, but a load maps columns by name", entry.name);
            self.report(Diagnostic::error(output.span, message).help(format!(
                "to map by position, write `({})` after the table; to map by name, write `INSERT ALL`",
                listed(&names)
            )));
        }
    }

    /// `DELETE` has no use for the other columns, and must not add them to its table.
    fn key_alone(&mut self, CheckedQuery { mut outputs, is_complete, query }: CheckedQuery) -> CheckedQuery {
        let is_key = |output: &Output| output.options.key.is_some();
        let shapes: Option<Vec<Shape>> = outputs.iter().map(|output| output.shape.clone()).collect();
        let query = query.zip(shapes).map(|(query, shapes)| -> Query {
            if outputs.iter().all(is_key) {
                return query;
            }
            let (source, values) = self.derive(query, &shapes);
            let key = outputs.iter().zip(values).filter(|(output, _)| is_key(output));
            let items = key.map(|(_, value)| Item { name: None, value }).collect();
            Select { items, from: source.alone(), ..Select::default() }.into_query()
        });
        outputs.retain(is_key);
        CheckedQuery { outputs, is_complete, query }
    }

    fn partition(&mut self, load: &syntax::Load, predicate: &Expression, query: &CheckedQuery) -> Option<Condition> {
        self.reads_target = true;
        let table = self.tables.get(self.target.as_ref()?)?;
        // No table of a subquery may take the row's name.
        let alias = Name::new(Load::ROW);
        self.aliases.insert(alias.clone());
        let row = Relation {
            is_complete: self.tables.is_complete(&table.name),
            answers_to_table: true,
            ..Relation::of_table(table.name.table.clone(), alias, table)
        };
        let read_before = std::mem::take(&mut self.read_columns);
        let condition = self.condition(&Scope::new(std::slice::from_ref(&row), None, "`PARTITION`"), predicate);
        let unloaded = self.read_columns.iter().find(|name| !query.outputs.iter().any(|output| is_named(output, name)));
        if let Some(name) = unloaded.filter(|_| Strategy::of(load, true).inserts() && query.is_complete) {
            let message =
                format!("the query has no column `{name}`, so its rows cannot be tested against the partition");
            self.report(Diagnostic::error(predicate.span, message).help(format!("add `{name}` to the select list")));
        }
        self.read_columns.retain(|name| !read_before.contains(name));
        self.read_columns.splice(0..0, read_before);
        condition
    }
}

fn is_named(output: &Output, name: &Name) -> bool {
    output.name.as_ref().is_some_and(|own| own.name == *name)
}
