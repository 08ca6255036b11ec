//! Standard statements that put the rows on which they act in a temporary table.
//!
//! T-SQL has a clause for that. Elsewhere one query first works out each row's change in a work table, and simple
//! statements then make those changes.

use super::Writer;
use crate::dialect::{all_of, indented, lines, where_clause, wrapped};
use crate::model::{Effect, Name};
use crate::typed::{
    Action, Branch, BranchAction, Capture, Captured, Matching, Need, Picked, Setting, Source, Standard, Value,
};

/// The rows that one branch of a statement acts on. An `UPDATE` or a `DELETE` has just one.
struct Part<'a> {
    effect: Effect,
    matching: Matching,
    /// This is what follows `FROM`, with its `WHERE`.
    rows: String,
    /// Each column that is written has its value, unless that is its default.
    values: Vec<(&'a Name, Option<&'a Value>)>,
}

impl Writer {
    pub(super) fn top_clause(&mut self, statement: &Standard) -> String {
        statement.limit.as_ref().map(|count| format!(" TOP ({})", self.value(count))).unwrap_or_default()
    }

    pub(super) fn output_clause(&mut self, statement: &Standard) -> String {
        let Some(capture) = &statement.capture else { return String::new() };
        let is_merge = matches!(statement.action, Action::Merge { .. });
        // A `MERGE` is counted by its captured actions.
        if capture.need == Need::Limit && !is_merge {
            return String::new();
        }
        let mut items = vec![if is_merge { "$action" } else { "N''" }.to_owned()];
        for (_, captured) in &capture.columns {
            items.push(match captured {
                Captured::Inserted(column) => format!("inserted.{}", self.dialect.quote(column)),
                Captured::Deleted(column) => format!("deleted.{}", self.dialect.quote(column)),
                Captured::Source(value) => self.value(value).to_string(),
            });
        }
        format!("\nOUTPUT {}\nINTO {}", wrapped(items), self.capture_heading(capture))
    }

    /// Returns the statement that counts the captured rows of each of these effects.
    pub(super) fn count_actions(&self, capture: &Capture, effects: &[Effect]) -> String {
        let (count, action) = (self.dialect.count(), self.dialect.quote(&Name::new(Capture::ACTION)));
        let counts =
            effects.iter().map(|effect| format!("{count}(CASE WHEN {action} = '{}' THEN 1 END)", effect.word()));
        format!("SELECT {} FROM {};", wrapped(counts), self.dialect.table(&capture.table))
    }

    fn capture_heading(&self, capture: &Capture) -> String {
        let action = Name::new(Capture::ACTION);
        let names = [&action].into_iter().chain(capture.columns.iter().map(|(name, _)| name));
        format!("{} ({})", self.dialect.table(&capture.table), self.dialect.names(names))
    }

    pub(super) fn apply_through_work_table(&mut self, statement: &Standard) -> String {
        let Some(capture) = &statement.capture else { return String::new() };
        let (table, overriding) = (self.dialect.table(&statement.target.name), self.overriding(statement));
        let (parts, effects) = match &statement.action {
            Action::InsertRows(insertion) => {
                let rows = self.inserted_rows(insertion, overriding);
                return self.captured_insert(capture, &format!("INSERT INTO {table} {rows}"));
            }
            Action::InsertQuery(columns, query) => {
                let (columns, query) = (self.dialect.names(columns), self.inserted(query));
                return self.captured_insert(capture, &format!("INSERT INTO {table} ({columns}){overriding}\n{query}"));
            }
            Action::Update(rows, settings) => {
                (vec![self.picked_part(Effect::Update, rows, settings)], &[Effect::Update][..])
            }
            Action::Delete(rows) => (vec![self.picked_part(Effect::Delete, rows, &[])], &[Effect::Delete][..]),
            Action::Merge { source, on, branches } => {
                let on = all_of(&self.conjuncts(on));
                (self.merge_parts(statement, source, &on, branches), &Effect::ALL[..])
            }
            Action::Truncate => return String::new(),
        };
        let mut written: Vec<&Name> = Vec::new();
        for (column, _) in parts.iter().flat_map(|part| &part.values).filter(|(_, value)| value.is_some()) {
            written.extend((!written.contains(column)).then_some(*column));
        }
        let changes = Changes { statement, capture, name: self.dialect.work_table_name("crono_changes"), written };
        let mut batch = vec![self.work_out(&changes, &parts)];
        batch.extend(parts.iter().enumerate().map(|(number, part)| self.make_changes(&changes, number, part)));
        batch.extend([format!("DROP TABLE {};", changes.name), self.count_actions(capture, effects)]);
        self.fillings.extend(self.syntax.hold_rows(&table));
        self.finish(&batch.join("\n"))
    }

    fn captured_insert(&mut self, capture: &Capture, insert: &str) -> String {
        let items = self.captured_values(capture, Effect::Insert, &|_| None);
        let with = self.with_clause(&[format!("crono_i AS MATERIALIZED (\n{}\n    RETURNING *\n)", indented(insert))]);
        self.finish(&format!("{with}INSERT INTO {}\nSELECT {items}\nFROM crono_i AS i;", self.capture_heading(capture)))
    }

    /// Returns the items of a captured row. The inserted row is `i`, and the row of the work table is `s`.
    fn captured_values(
        &self,
        capture: &Capture,
        effect: Effect,
        new_value: &dyn Fn(&Name) -> Option<String>,
    ) -> String {
        let values = capture.columns.iter().map(|(name, captured)| {
            let kept = || format!("s.{}", self.dialect.quote(name));
            match (captured, effect) {
                (Captured::Inserted(column), Effect::Insert) => format!("i.{}", self.dialect.quote(column)),
                (Captured::Inserted(column), Effect::Update) => new_value(column).unwrap_or_else(kept),
                (Captured::Inserted(_), Effect::Delete) | (Captured::Deleted(_), Effect::Insert) => "NULL".to_owned(),
                (Captured::Deleted(_) | Captured::Source(_), _) => kept(),
            }
        });
        wrapped([format!("'{}'", effect.word())].into_iter().chain(values))
    }

    fn picked_part<'a>(&mut self, effect: Effect, picked: &Picked, settings: &'a [Setting]) -> Part<'a> {
        let from = self.joined(&picked.from, &picked.filter.iter().collect::<Vec<_>>());
        let conditions: Vec<String> = picked.filter.iter().flat_map(|condition| self.conjuncts(condition)).collect();
        let values = settings.iter().map(|(column, value)| (column, value.as_ref())).collect();
        Part { effect, matching: Matching::Both, rows: format!("{from}{}", where_clause(&conditions)), values }
    }

    /// The parts come in the order in which they are made: deletions, updates and then insertions.
    fn merge_parts<'a>(
        &mut self,
        statement: &Standard,
        source: &Source,
        on: &str,
        branches: &'a [Branch],
    ) -> Vec<Part<'a>> {
        let target =
            format!("{} AS {}", self.dialect.table(&statement.target.name), self.dialect.quote(&statement.alias));
        let (source, mut parts) = (self.source(source), Vec::new());
        let lacks = |other: &str| vec![format!("NOT EXISTS (SELECT 1 FROM {other} WHERE {on})")];
        for (position, branch) in branches.iter().enumerate() {
            let (from, mut conditions) = match branch.matching {
                Matching::Both => (format!("{target}\nJOIN {source} ON {on}"), Vec::new()),
                Matching::SourceOnly => (source.clone(), lacks(&target)),
                Matching::TargetOnly => (target.clone(), lacks(&source)),
            };
            let earlier = branches[..position].iter().filter(|earlier| earlier.matching == branch.matching);
            conditions.extend(
                earlier
                    .flat_map(|it| &it.condition)
                    .map(|it| format!("({}) IS NOT TRUE", self.condition(it)))
                    .collect::<Vec<_>>(),
            );
            conditions.extend(branch.condition.iter().flat_map(|condition| self.conjuncts(condition)));
            let values = match &branch.action {
                BranchAction::Insert(it) => {
                    it.columns.iter().zip(it.rows.iter().flatten().map(Option::as_ref)).collect()
                }
                BranchAction::Update(settings) => {
                    settings.iter().map(|(column, value)| (column, value.as_ref())).collect()
                }
                BranchAction::Delete => Vec::new(),
            };
            let rows = format!("{from}{}", where_clause(&conditions));
            parts.push(Part { effect: branch.action.effect(), matching: branch.matching, rows, values });
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part.effect as usize));
        parts
    }

    /// Returns the statement that fills the work table. It is one query, so that every part sees the same source.
    fn work_out(&mut self, changes: &Changes, parts: &[Part]) -> String {
        let selects: Vec<String> =
            parts.iter().enumerate().map(|(number, part)| self.part_rows(changes, number, part)).collect();
        let limit = changes.statement.limit.as_ref().map(|count| format!("\nLIMIT {}", self.value(count)));
        // An outer join gives rows that have no row of the target.
        let is_real = parts.iter().enumerate().filter(|(_, part)| part.effect == Effect::Insert);
        let is_real =
            is_real.map(|(number, _)| format!("crono_part = {number}")).chain(["crono_row_1 IS NOT NULL".to_owned()]);
        format!(
            "CREATE TEMP TABLE {} AS\n{}SELECT row_number() OVER () AS crono_number, *\nFROM (\n{}\n) AS s\nWHERE {}{};",
            changes.name,
            self.with_clause(&[]),
            indented(&selects.join("\nUNION ALL\n")),
            is_real.collect::<Vec<_>>().join(" OR "),
            limit.unwrap_or_default(),
        )
    }

    fn part_rows(
        &mut self,
        Changes { statement, capture, written, .. }: &Changes,
        number: usize,
        part: &Part,
    ) -> String {
        let (dialect, syntax, has_row) = (self.dialect, self.syntax, part.matching != Matching::SourceOnly);
        let alias = dialect.quote(&statement.alias);
        let null = |column: &Name| {
            statement.target.column(column).map_or_else(|| "NULL".to_owned(), |it| syntax.null(it.ty, true))
        };
        let identity: Vec<String> = syntax.row_identity().iter().map(|column| format!("{alias}.{column}")).collect();
        let mut items = vec![format!("{number} AS crono_part")];
        items.extend(
            (1..).zip(&identity).map(|(at, it)| format!("{} AS crono_row_{at}", if has_row { it } else { "NULL" })),
        );
        for (at, column) in (1..).zip(written) {
            let value = part
                .values
                .iter()
                .find(|(name, _)| name == column)
                .and_then(|(_, value)| value.filter(|it| !it.is_null()));
            items.push(format!("{} AS crono_new_{at}", self.given(value).unwrap_or_else(|| null(column))));
        }
        for (name, captured) in &capture.columns {
            let value = match captured {
                Captured::Inserted(column) | Captured::Deleted(column) if has_row => {
                    format!("{alias}.{}", dialect.quote(column))
                }
                Captured::Inserted(column) | Captured::Deleted(column) => null(column),
                Captured::Source(value) if part.matching == Matching::TargetOnly => syntax.null(value.ty, true),
                Captured::Source(value) => self.value(value).to_string(),
            };
            items.push(format!("{value} AS {}", dialect.quote(name)));
        }
        // A row is deleted once, however many rows of a join it has.
        let once = if part.effect == Effect::Delete {
            format!(" DISTINCT ON ({})", identity.join(", "))
        } else {
            String::new()
        };
        format!("(SELECT{once}\n{}\nFROM {})", lines(items), part.rows)
    }

    fn make_changes(&self, changes: &Changes, number: usize, part: &Part) -> String {
        let Changes { statement, capture, name, written } = changes;
        let (dialect, table, heading) =
            (self.dialect, self.dialect.table(&statement.target.name), self.capture_heading(capture));
        let new_value = |column: &Name| {
            part.values.iter().find(|(name, value)| *name == column && value.is_some())?;
            Some(format!("s.crono_new_{}", written.iter().position(|name| *name == column)? + 1))
        };
        let (is_own, items) =
            (format!("s.crono_part = {number}"), self.captured_values(capture, part.effect, &new_value));
        let same_row =
            (1..).zip(self.syntax.row_identity()).map(|(at, column)| format!("t.{column} = s.crono_row_{at}"));
        let conditions: Vec<String> = [is_own.clone()].into_iter().chain(same_row).collect();
        let change = match part.effect {
            Effect::Delete => dialect.delete_matching(&table, name, &conditions),
            Effect::Update => {
                let setting = |(column, _): &(&Name, _)| {
                    format!("{} = {}", dialect.quote(column), new_value(column).unwrap_or_else(|| "DEFAULT".to_owned()))
                };
                dialect.update_from(&table, part.values.iter().map(setting).collect(), name, &conditions)
            }
            // The rows come back in the order in which they went in, which pairs each with its source.
            Effect::Insert => {
                let (columns, values): (Vec<&Name>, Vec<String>) =
                    part.values.iter().filter_map(|(it, _)| Some((*it, new_value(it)?))).unzip();
                return format!(
                    "WITH crono_i AS MATERIALIZED (\n    INSERT INTO {table} ({}){}\n    SELECT {} FROM {name} AS s WHERE {is_own} ORDER BY s.crono_number\n    RETURNING *\n)\n\
                     INSERT INTO {heading}\nSELECT {items}\n\
                     FROM (SELECT row_number() OVER () AS crono_place, * FROM crono_i) AS i\n\
                     JOIN (SELECT row_number() OVER (ORDER BY crono_number) AS crono_place, * FROM {name} AS s WHERE {is_own}) AS s USING (crono_place);",
                    dialect.names(columns),
                    self.overriding(statement),
                    wrapped(values),
                );
            }
        };
        format!("{change}\nINSERT INTO {heading}\nSELECT {items}\nFROM {name} AS s\nWHERE {is_own};")
    }
}

/// The work table of one statement's changes.
struct Changes<'a> {
    statement: &'a Standard,
    capture: &'a Capture,
    name: String,
    /// Some part gives each of these columns a value, which the work table holds at the same position.
    written: Vec<&'a Name>,
}
