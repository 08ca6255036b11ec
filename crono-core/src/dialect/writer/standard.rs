//! Standard statements, each as the engine's own statement of that kind.

use super::{Affected, SelfMatch, Writer};
use crate::dialect::{SAMPLES, all_of, indented, lines, where_clause, wrapped};
use crate::model::{Construct, Effect, Name, Sql};
use crate::plan::StandardOperation;
use crate::typed::{
    Action, Branch, BranchAction, Condition, Insertion, Item, Matching, Picked, Setting, Source, Standard, Value,
};

impl Writer {
    pub(super) fn standard(&mut self, statement: &Standard, operation: StandardOperation) -> Sql {
        let (name, identity) = (&statement.target.name, statement.given_identity());
        let table = self.dialect.table(name);
        let batch = match operation {
            StandardOperation::MatchedTwice => {
                return statement
                    .updated_rows()
                    .map(|rows| self.matched_twice(statement, rows))
                    .unwrap_or_default()
                    .into();
            }
            StandardOperation::CountInserted => return self.count_inserted(&statement.action).into(),
            StandardOperation::AdvanceIdentity => {
                return Sql::Batches(
                    identity.and_then(|it| self.syntax.advance_identity(name, it)).into_iter().collect(),
                );
            }
            StandardOperation::DeleteAll => format!("DELETE FROM {table};{}", self.syntax.row_count()),
            StandardOperation::Apply => self.apply(statement),
            StandardOperation::ApplyThroughWorkTable => self.apply_through_work_table(statement),
        };
        if identity.is_some() { self.syntax.with_given_identities(&table, batch) } else { batch }.into()
    }

    /// Returns what follows the columns of the statement's `INSERT`.
    pub(super) fn overriding(&self, statement: &Standard) -> &'static str {
        statement.given_identity().map_or("", |_| self.syntax.overrides_identity())
    }

    fn apply(&mut self, statement: &Standard) -> String {
        let table = self.dialect.table(&statement.target.name);
        let hinted = format!("{table}{}", self.syntax.table_hints(&statement.hints));
        let sql = match &statement.action {
            Action::Merge { source, on, branches } => {
                return self.standard_merge(statement, &hinted, source, on, branches);
            }
            Action::InsertRows(insertion) => {
                let clauses = format!("{}{}", self.overriding(statement), self.output_clause(statement));
                let rows = self.inserted_rows(insertion, &clauses);
                self.finish(&format!("INSERT INTO {hinted} {rows};"))
            }
            Action::InsertQuery(columns, query) => {
                let (columns, query) = (self.dialect.names(columns), self.inserted(query));
                let clauses = format!("{}{}", self.overriding(statement), self.output_clause(statement));
                self.finish_query(&format!("INSERT INTO {hinted} ({columns}){clauses}\n{query}"))
            }
            Action::Update(rows, settings) => {
                let rows = self.deciding(|this| this.affected(statement, rows));
                let settings = if rows.is_joined {
                    self.deciding(|this| this.settings(settings))
                } else {
                    self.settings(settings)
                };
                self.fillings.extend(self.syntax.hold_rows(&table).filter(|_| rows.is_joined));
                self.finish_query(&self.syntax.update(&rows, &settings))
            }
            Action::Delete(rows) => {
                let rows = self.deciding(|this| this.affected(statement, rows));
                self.fillings.extend(self.syntax.hold_rows(&table).filter(|_| rows.is_joined));
                self.finish_query(&self.syntax.delete(&rows))
            }
            Action::Truncate => return self.syntax.truncate(&table),
        };
        sql + self.syntax.row_count()
    }

    /// Writes a part that must treat equal rows alike on an engine that cannot tell them apart.
    fn deciding<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (before, written) = (self.random_calls, write(self));
        if self.random_calls > before {
            self.require(Construct::RandomChange);
        }
        written
    }

    fn count_inserted(&mut self, action: &Action) -> String {
        match action {
            Action::InsertRows(insertion) => format!("SELECT {};", insertion.rows.len().max(1)),
            Action::InsertQuery(columns, query) => {
                // A run sends either this or the `INSERT`, so each fills the `MATERIALIZE`d tables itself.
                let materialized = self.materialized.clone();
                // T-SQL allows no idle `ORDER BY` in a derived table.
                let (columns, rows) = (self.dialect.names(columns), self.inserted(&query.clone().unordered()));
                self.materialized = materialized;
                self.finish_query(&format!(
                    "SELECT {}(*)\nFROM (\n{rows}\n) AS crono_rows ({columns})",
                    self.dialect.count()
                ))
            }
            Action::Merge { .. } | Action::Update(..) | Action::Delete(_) | Action::Truncate => String::new(),
        }
    }

    fn standard_merge(
        &mut self,
        statement: &Standard,
        table: &str,
        source: &Source,
        on: &Condition,
        branches: &[Branch],
    ) -> String {
        let (alias, source) = (self.dialect.quote(&statement.alias), self.source(source));
        if branches.iter().any(|branch| branch.matching != Matching::Both) {
            self.check_outer_join(Some(on));
        }
        let has_subquery = has_subquery(on) || branches.iter().any(branch_has_subquery);
        let self_match = self.syntax.self_match(&alias, has_subquery).filter(|self_match| {
            branches.iter().any(|branch| branch.matching == Matching::TargetOnly)
                && self_match.row_identity.iter().all(|name| statement.target.column(&Name::new(*name)).is_none())
        });
        let (on, top, overriding) =
            (self.deciding(|this| this.conjuncts(on)), self.top_clause(statement), self.overriding(statement));
        let head = match &self_match {
            None => format!("MERGE{top} INTO {table} AS {alias}\nUSING {source}\nON {}", all_of(&on)),
            Some(SelfMatch { row_identity, found, condition }) => {
                let on = all_of(&[on, condition.iter().cloned().collect()].concat());
                let sides =
                    format!("{table} AS {alias}\nFULL JOIN ({source} CROSS JOIN ({found}) AS crono_match) ON {on}");
                let same: Vec<String> =
                    row_identity.iter().map(|name| format!("crono_target.{name} = {alias}.{name}")).collect();
                format!("MERGE INTO {table} AS crono_target\nUSING (\n{}\n)\nON {}", indented(&sides), all_of(&same))
            }
        };
        let (branches, checks) = self.defer_fit_checks(branches);
        let branches: Vec<String> =
            branches.iter().map(|branch| self.branch(branch, self_match.is_some(), overriding)).collect();
        self.fillings.extend(self.syntax.hold_rows(table));
        let Some(capture) = &statement.capture else { return self.finish_merge(&head, &branches, &checks) };
        let output = self.output_clause(statement);
        let merge = self.finish_query(&format!("{head}\n{}{output}", branches.join("\n")));
        format!("{merge}\n{}", self.count_actions(capture, &Effect::ALL))
    }

    fn affected<'a>(&mut self, statement: &'a Standard, rows: &Picked) -> Affected<'a> {
        Affected {
            table: self.dialect.table(&statement.target.name),
            alias: self.dialect.quote(&statement.alias),
            from: Some(self.joined(&rows.from, &rows.filter.iter().collect::<Vec<_>>())),
            is_joined: rows.from.is_joined(),
            conditions: rows.filter.iter().flat_map(|condition| self.conjuncts(condition)).collect(),
            columns: &statement.target.columns,
            top: self.top_clause(statement),
            output: self.output_clause(statement),
        }
    }

    pub(super) fn given(&mut self, value: Option<&Value>) -> Option<String> {
        value.map(|value| self.syntax.stored(self.value(value), value.ty).to_string())
    }

    fn settings<'a>(&mut self, settings: &'a [Setting]) -> Vec<(&'a Name, Option<String>)> {
        settings.iter().map(|(column, value)| (column, self.given(value.as_ref()))).collect()
    }

    /// `clauses` follow the list of columns.
    pub(super) fn inserted_rows(&mut self, Insertion { columns, rows }: &Insertion, clauses: &str) -> String {
        if columns.is_empty() {
            return format!("{clauses} DEFAULT VALUES").trim_start().to_owned();
        }
        let rows: Vec<String> = (rows.iter())
            .map(|row| format!("({})", wrapped(row.iter().map(|value| or_default(self.given(value.as_ref()))))))
            .collect();
        format!("({}){clauses}\nVALUES {}", self.dialect.names(columns), rows.join(",\n    "))
    }

    fn branch(&mut self, branch: &Branch, matches_itself: bool, overriding: &str) -> String {
        let (when, side) = match branch.matching {
            Matching::Both if matches_itself => ("WHEN MATCHED", Some("crono_match.found IS NOT NULL")),
            Matching::TargetOnly if matches_itself => ("WHEN MATCHED", Some("crono_match.found IS NULL")),
            matching => (matching.words(), None),
        };
        let own = branch.condition.iter().flat_map(|condition| self.deciding(|this| this.conjuncts(condition)));
        let conditions = side.map(str::to_owned).into_iter().chain(own).collect();
        let conditions = self.syntax.branch_conditions(conditions, branch.action.effect());
        let head = all_of(&[when.to_owned()].into_iter().chain(conditions).collect::<Vec<_>>());
        match &branch.action {
            BranchAction::Insert(insertion) => {
                format!("{head} THEN\n{}", indented(&format!("INSERT {}", self.inserted_rows(insertion, overriding))))
            }
            BranchAction::Update(settings) => {
                let settings = self.settings(settings).into_iter();
                let settings =
                    settings.map(|(column, value)| format!("{} = {}", self.dialect.quote(column), or_default(value)));
                format!("{head} THEN UPDATE SET\n{}", lines(settings))
            }
            BranchAction::Delete => format!("{head} THEN DELETE"),
        }
    }

    /// Tells the target's rows apart by a key that is never NULL, or else numbers them.
    fn matched_twice(&mut self, statement: &Standard, mut rows: Picked) -> String {
        let Standard { target, alias, .. } = statement;
        let key = statement.row_key();
        let mut identity = key.clone();
        if let Some(source) = rows.from.source_mut(alias).filter(|_| key.is_empty()) {
            let number = Name::unused("crono_row", |name| target.column(name).is_some());
            let items =
                vec![Item { name: Some(number.clone()), value: Value::numbering(Vec::new(), Vec::new(), false) }];
            source.enclose(items);
            identity.push(number);
        }
        let (alias, from) =
            (self.dialect.quote(alias), self.joined(&rows.from, &rows.filter.iter().collect::<Vec<_>>()));
        let mut conditions: Vec<String> = rows.filter.iter().flat_map(|condition| self.conjuncts(condition)).collect();
        let columns: Vec<String> = identity.iter().map(|column| self.qualified(&alias, column)).collect();
        // An outer join gives rows that have no target row.
        conditions.extend(columns.first().map(|column| format!("{column} IS NOT NULL")));
        let (count, columns) = (self.dialect.count(), wrapped(columns));
        let rest = format!(
            "{count}(*) OVER (), {count}(*), {columns}\nFROM {}{}\nGROUP BY {columns}\nHAVING {count}(*) > 1\nORDER BY {columns}",
            from,
            where_clause(&conditions),
        );
        self.finish_query(&self.dialect.select_first(SAMPLES, &rest))
    }
}

fn or_default(value: Option<String>) -> String {
    value.unwrap_or_else(|| "DEFAULT".to_owned())
}

fn has_subquery(condition: &Condition) -> bool {
    !condition.subqueries().is_empty() || condition.operands().into_iter().any(Value::has_subquery)
}

fn branch_has_subquery(branch: &Branch) -> bool {
    branch.condition.iter().any(has_subquery)
        || match &branch.action {
            BranchAction::Insert(insertion) => insertion.rows.iter().flatten().flatten().any(Value::has_subquery),
            BranchAction::Update(settings) => settings.iter().flat_map(|(_, value)| value).any(Value::has_subquery),
            BranchAction::Delete => false,
        }
}
