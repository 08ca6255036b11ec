//! Each operation of a load as SQL.

use super::Writer;
use super::diff::Work;
use super::writes::takes_part;
use crate::dialect::versions::FirstEnd;
use crate::dialect::{indented, lines, where_clause};
use crate::model::{Change, Effect, Family, LiveSql, Name, Sql, SqlType, WantedKey, WorkTable};
use crate::plan::{LoadOperation, Reading, keys_of_tables};
use crate::typed::{Marks, Query, Select, Value, ValueKind};

impl Writer {
    pub(super) fn load_operation(&mut self, work: &Work, operation: LoadOperation) -> Sql {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (target, key, live) = (dialect.table(plan.target()), &table.key, |sql| Sql::Live(plan.output, sql));
        // The planner asks only for what a load has, so a part that it lacks gives no SQL.
        let optional = |sql: Option<String>| Sql::Batches(sql.into_iter().collect());
        let (prune, diff) = (plan.prune.as_ref(), plan.diff.as_ref());
        let first_end = if plan.load.marks == Marks::LeavesAndInsertsAbsent { FirstEnd::Bound } else { FirstEnd::Open };
        match operation {
            LoadOperation::CreateSource => live(LiveSql::CreateWorkTable(WorkTable::Source(work.source.clone()))),
            LoadOperation::CreateDiff => live(LiveSql::CreateWorkTable(WorkTable::Diff(work.diff_table()))),
            LoadOperation::EmptyWorkTables => {
                Sql::Batches(work.tables().map(|it| format!("DELETE FROM {it};")).collect())
            }
            LoadOperation::Stage => self.stage(work, &plan.load.query).into(),
            LoadOperation::CountStaged => dialect.count_rows(&work.staged).into(),
            LoadOperation::DropOutdated => optional(prune.and_then(|prune| self.drop_outdated(work, prune))),
            LoadOperation::DropUnmoved => optional(prune.map(|prune| self.drop_unmoved(work, prune))),
            LoadOperation::DropHeld => optional(prune.map(|prune| self.drop_held(work, prune))),
            LoadOperation::NullKeys(reading) => optional(dialect.null_keys(&self.rows(work, reading), key)),
            LoadOperation::RepeatedKeys(reading) => dialect.duplicate_keys(&self.rows(work, reading), key, None).into(),
            LoadOperation::CountNulls(reading) => {
                dialect.count_nulls(&self.rows(work, reading), &table.required_columns).into()
            }
            LoadOperation::RepeatedValues(at) => dialect.duplicate_keys(&work.source, &plan.unique[at], None).into(),
            LoadOperation::CountStrays => optional(self.count_strays(work)),
            LoadOperation::CountValues => dialect.count_values(table, None).into(),
            LoadOperation::CountValuesOfStaged => dialect.count_values(table, Some(&work.source)).into(),
            LoadOperation::FillAddedColumns => live(LiveSql::FillAddedColumns(work.source.clone())),
            LoadOperation::FillEmptyColumns => live(LiveSql::FillEmptyColumns(work.source.clone())),
            LoadOperation::FillDiff => {
                Sql::Batches(diff.map(|diff| self.fill_diff(work, diff, None)).unwrap_or_default())
            }
            LoadOperation::FillDiffInPlace => optional(self.fill_diff_in_place(work, &[])),
            LoadOperation::FillDiffUnlessRepeats => {
                optional(keys_of_tables(plan).and_then(|keys| self.fill_diff_in_place(work, &keys)))
            }
            LoadOperation::RepeatsInTable(at) => {
                let key = keys_of_tables(plan).and_then(|keys| keys.into_iter().nth(at));
                optional(key.map(|key| format!("SELECT 1 WHERE {};", self.has_repeats(work, &key))))
            }
            LoadOperation::CountInPlace => match self.syntax.row_counter().and_then(|counter| counter.result) {
                Some(result) => result.to_owned().into(),
                None => dialect.count_rows(&format!("{} AS s", self.rows(work, Reading::InPlace))).into(),
            },
            LoadOperation::CountDiff => self.count_diff(work).into(),
            LoadOperation::VersionsWithoutEnd(reading) => {
                dialect.versions_without_end(table, &self.rows(work, reading)).into()
            }
            LoadOperation::OtherPadding(reading) => {
                dialect.keys_with_other_padding(table, &self.rows(work, reading), &plan.padded_key()).into()
            }
            LoadOperation::CountCleared => {
                let conditions = self.is_cleared(work);
                self.count_where(&target, &conditions).into()
            }
            LoadOperation::CountRemovable => {
                let mut conditions = self.in_partition(plan);
                let deletable = plan.reduction.as_ref().and_then(|reduction| reduction.deletable.as_ref());
                conditions.extend(diff.and_then(|diff| self.is_among(diff.absent.as_ref().or(deletable)?)));
                self.count_where(&target, &conditions).into()
            }
            LoadOperation::LatestBoundaries => self.latest_boundaries(work, &table.target.validity).into(),
            LoadOperation::Merge => optional(self.merge_diff(work)),
            LoadOperation::Write(at) => self.write(work, &plan.writes[at]).into(),
            LoadOperation::CountVersions(at) => self.count_versions(work, &plan.writes[at]).into(),
            LoadOperation::Replace(at) => optional(self.replace(work, &plan.writes[at])),
            LoadOperation::InsertAll(reading) => {
                let rows = self.rows(work, reading);
                optional(self.insert_all(plan, &rows))
            }
            LoadOperation::CountTarget => dialect.count_rows(&target).into(),
            LoadOperation::RepeatedKeysOfTarget => dialect.duplicate_keys(&target, key, table.target.history()).into(),
            LoadOperation::InsertNextVersions => live(LiveSql::InsertNextVersions(work.diff_table())),
            LoadOperation::InsertFirstVersions => {
                dialect.insert_first_versions(table, &work.diff_table(), first_end).into()
            }
            LoadOperation::CountNewVersions => dialect.count_new_versions(table, &work.diff_table(), first_end).into(),
            LoadOperation::FirstKeys(effect) => self.first_keys(work, effect).into(),
            LoadOperation::DeleteAbsent => {
                let conditions = [dialect.same_key(key), vec![takes_part(work, &[Change::Absent])]].concat();
                dialect.delete_matching(&target, &work.diff, &conditions).into()
            }
            LoadOperation::WrongFlags => optional(dialect.wrong_flags(table, &work.staged)),
            LoadOperation::CountPlaceholders => live(LiveSql::CountPlaceholders(self.filling(work))),
            LoadOperation::ListPlaceholders => live(LiveSql::ListPlaceholders(self.filling(work), work.diff_table())),
            LoadOperation::FillPlaceholders => live(LiveSql::FillPlaceholders(self.filling(work))),
            LoadOperation::SparePlaceholders => live(LiveSql::SparePlaceholders(work.diff_table())),
            LoadOperation::CountRestated => optional(self.count_restated(work)),
            LoadOperation::Restate => optional(self.restate(work)),
            LoadOperation::CompareColumns => live(LiveSql::CompareColumns(work.source.clone())),
            LoadOperation::Pairing(operation) => self.pairing_operation(work, operation).into(),
            LoadOperation::Member(operation) => optional(self.member_operation(work, operation)),
            LoadOperation::Events(operation) => self.event_operation(work, operation).unwrap_or_else(|| optional(None)),
            LoadOperation::KeysToWrite => self.keys_to_write(work).into(),
            LoadOperation::KeysOfPlaceholders => live(LiveSql::KeysOfPlaceholders(self.filling(work))),
            LoadOperation::Following(operation) => {
                Sql::Batches(self.following_operation(work, operation).unwrap_or_default())
            }
            LoadOperation::Timeline(operation) => {
                self.timeline_operation(work, operation).unwrap_or_else(|| optional(None))
            }
        }
    }

    pub(super) fn stage(&mut self, work: &Work, query: &Query) -> String {
        let (plan, query) = (work.plan, self.inserted(query));
        let events = plan.reduction.iter().flat_map(|reduction| &reduction.event_columns);
        let columns = self.dialect.names(plan.columns.iter().chain(events).map(|column| &column.name));
        let after = match plan.table.events {
            Some(_) => self.after_filling_events(plan, &work.staged),
            None => {
                self.syntax.after_filling(&work.staged, &Vec::from_iter(plan.key.iter().map(|column| &column.name)))
            }
        };
        self.finish_query(&format!("INSERT INTO {} ({columns})\n{query}", work.staged)) + &after
    }

    /// Returns what follows `FROM` to read the query's rows, but for an alias.
    fn rows(&mut self, work: &Work, reading: Reading) -> String {
        match reading {
            Reading::Staged if work.plan.timeline.is_some() => {
                format!("(SELECT * FROM {} WHERE crono_deletes = 0)", work.source)
            }
            Reading::Staged => work.source.clone(),
            Reading::InPlace => self.query_in_place(work, ""),
            Reading::Differing => {
                format!("(SELECT * FROM {} WHERE {} <> {})", work.diff, work.change, Change::Absent.mark())
            }
        }
    }

    /// Converts the query's values as the work table would. A cast to a length would cut a text.
    fn query_in_place(&mut self, work: &Work, end: &str) -> String {
        let plan = work.plan;
        let items = lines(plan.columns.iter().map(|column| {
            let ty = self.dialect.type_name(if column.ty.is_text() { SqlType::LONG_TEXT } else { column.ty });
            format!("CAST({} AS {ty}) AS {}", self.qualified("s", &column.name), self.dialect.quote(&column.name))
        }));
        let query = work.query.get_or_init(|| {
            let names: Vec<Name> = plan.columns.iter().map(|column| column.name.clone()).collect();
            self.subquery(&plan.load.query.clone().renamed(&names))
        });
        format!("(\n{}\n)", indented(&format!("SELECT\n{items}\nFROM {query} AS s{end}")))
    }

    fn has_repeats(&self, work: &Work, WantedKey { table, among }: &WantedKey) -> String {
        let is_integer = |part: &Value| {
            let is_key = matches!(&part.kind, ValueKind::Column(it) if it.origin.as_ref() == Some(table) && among[..] == [it.name.clone()]);
            is_key && part.ty.family() == Family::Integer && part.ty != SqlType::Bit
        };
        let has_integers = work.plan.load.query.selects().into_iter().flat_map(Select::own_parts).any(is_integer);
        let (table, columns) = (self.dialect.table(table), self.dialect.names(among));
        let query = self.syntax.repeated_integers(&table, &columns).filter(|_| has_integers).unwrap_or_else(|| {
            format!("SELECT 1 FROM {table} GROUP BY {columns} HAVING {}(*) > 1", self.dialect.count())
        });
        format!("EXISTS ({query})")
    }

    /// The source has no rows if a table repeats one of these keys.
    fn fill_diff_in_place(&mut self, work: &Work, keys: &[WantedKey]) -> Option<String> {
        let (counter, diff) = (self.syntax.row_counter()?, work.plan.diff.as_ref()?);
        let mut selects = work.plan.load.query.selects().into_iter();
        let has_joins = selects.any(|select| select.from.iter().any(|from| !from.joins.is_empty()));
        let guard =
            where_clause(&Vec::from_iter(keys.iter().map(|key| format!("NOT {}", self.has_repeats(work, key)))));
        let source = self.query_in_place(work, &(guard + if has_joins { counter.fence } else { "" }));
        Some(format!("{}{}", counter.before, self.whole_diff(work, &source, diff, counter.test)))
    }

    /// Only events can put a key in a work table twice.
    fn keys_to_write(&self, work: &Work) -> String {
        let (dialect, plan, key) = (self.dialect, work.plan, &work.plan.table.key);
        let rows = if plan.timeline.is_some() { &work.source } else { &work.diff };
        match plan.reduction {
            Some(_) => format!(
                "SELECT {}\nFROM {rows} AS s\nGROUP BY {};",
                dialect.spellings("s", key),
                dialect.identities("s.", key)
            ),
            None => format!("SELECT {} FROM {rows};", dialect.names(&plan.table.key_names())),
        }
    }

    fn count_strays(&mut self, work: &Work) -> Option<String> {
        // `NOT` would let through the rows for which the predicate is unknown.
        let is_outside =
            format!("CASE WHEN {} THEN 1 ELSE 0 END = 0", self.condition(work.plan.load.partition.as_ref()?));
        Some(self.count_where(&work.source, &[is_outside]))
    }

    fn first_keys(&mut self, work: &Work, effect: Effect) -> String {
        let (dialect, plan, key) = (self.dialect, work.plan, &work.plan.table.key);
        let changes: &[Change] = match effect {
            Effect::Insert => &[Change::New],
            Effect::Update => &[Change::Changed, Change::Rewritten],
            Effect::Delete => &[Change::Absent],
        };
        match (&plan.diff, effect) {
            (Some(_), _) => dialect.first_keys(&work.diff, key, Some((&work.change, changes))),
            (None, Effect::Insert | Effect::Update) => dialect.first_keys(&work.source, key, None),
            (None, Effect::Delete) => {
                let filter = where_clause(&self.is_cleared(work));
                self.finish_query(
                    dialect.sample_keys(&dialect.table(plan.target()), key, &filter, "").trim_end_matches(';'),
                )
            }
        }
    }
}
