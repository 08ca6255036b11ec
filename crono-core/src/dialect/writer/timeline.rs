//! The statements that work out a key's versions from its events, and bring the target's in line with them.
//!
//! Every version starts at an event, so each comparison of two periods is an equality between the times of events.
//! No statement pairs each version of a key with each of its events.
//!
//! | Column | In the timeline | Among the versions |
//! |---|---|---|
//! | `crono_place` | The event's place among those of its key | |
//! | `crono_rank` | 1 for the key's latest event that gives values | |
//! | `crono_is_pinned` | 1 if the target starts a version here for a reason that the load cannot see | |
//! | `crono_old_start` | The start of the target's latest version that has started by then | The start of the target's version that this continues |
//! | `crono_change` | | Whether it follows another version at once |
//! | `crono_edit` | | Whether it is to be inserted, moved or emptied |

use super::Writer;
use super::diff::Work;
use crate::dialect::versions::FirstEnd;
use crate::dialect::{all_of, indented, lines, wrapped};
use crate::model::{Change, Column, DiffTable, Events, LiveSql, Name, Sql, Validity, WorkTable};
use crate::plan::{Timeline, TimelineOperation};

const INSERTED: Change = Change::New;
const MOVED: Change = Change::Rewritten;
const EMPTIED: Change = Change::Absent;

/// The parts from which most of the statements are made. `t` is a version of the target.
struct Parts<'a> {
    work: &'a Work<'a>,
    timeline: &'a Timeline,
    validity: &'a Validity,
    target: String,
    key: Vec<Name>,
    same_key: String,
    from: String,
    to: String,
    has_held: String,
}

impl Parts<'_> {
    /// The conditions under which `t` is the version of the key of `s` that starts at this time.
    fn starts_at(&self, time: &str) -> Vec<String> {
        vec![self.same_key.clone(), format!("t.{} = {time}", self.from), self.has_held.clone()]
    }

    fn is_edited(&self, edit: Change) -> Vec<String> {
        [self.starts_at("s.crono_old_start"), vec![format!("s.crono_edit = {}", edit.mark())]].concat()
    }

    /// Returns the rows that hold each key's latest values.
    fn latest_events(&self) -> String {
        format!("(SELECT * FROM {} WHERE crono_rank = 1 AND crono_deletes = 0)", self.work.timeline)
    }
}

impl Writer {
    /// Returns None where the load leaves the statement nothing to do.
    pub(super) fn timeline_operation(&mut self, work: &Work, operation: TimelineOperation) -> Option<Sql> {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (validity, live) = (&table.target.validity, |sql| Sql::Live(plan.output, sql));
        let parts = Parts {
            work,
            timeline: plan.timeline.as_ref()?,
            validity,
            target: dialect.table(plan.target()),
            key: table.key_names(),
            same_key: all_of(&self.same_key(plan)),
            from: dialect.quote(&validity.from),
            to: dialect.quote(&validity.to),
            has_held: dialect.has_held("t", validity),
        };
        let (memory, horizon) = (dialect.table(&table.memory()?.table), dialect.instant(validity.horizon()));
        let edits = DiffTable { name: work.versions.clone(), change: Name::new("crono_edit") };
        Some(match operation {
            TimelineOperation::CreateTimeline => {
                live(LiveSql::CreateWorkTable(WorkTable::Timeline(work.timeline.clone())))
            }
            TimelineOperation::CreateVersions => {
                live(LiveSql::CreateWorkTable(WorkTable::Timeline(work.versions.clone())))
            }
            TimelineOperation::Endless => {
                dialect.sample_keys(&work.staged, &table.key, &format!("\nWHERE t.crono_time >= {horizon}"), "").into()
            }
            TimelineOperation::UnfitPeriods => {
                let (from, to) = (&parts.from, format!("t.{}", parts.to));
                let is_unfit = format!(
                    "t.{from} IS NULL OR ({to} >= {horizon} OR {to} IS NULL) AND {}",
                    fails(&dialect.is_current(validity))
                );
                let filter = format!("\nWHERE ({is_unfit})\n    AND {}", dialect.has_key(&work.staged, &table.key));
                dialect.sample_keys(&parts.target, &table.key, &filter, "").into()
            }
            TimelineOperation::RememberVersions => live(LiveSql::RememberVersions(work.staged.clone())),
            TimelineOperation::DropKnown => {
                let is_same = fails(&self.are_different_events(plan, plan.reduction.as_ref()?));
                dialect.delete_matching(&work.source, &memory, &[self.same_place(plan), vec![is_same]].concat()).into()
            }
            TimelineOperation::FindVersions => {
                let flags = dialect.set_flags(&work.versions, &Events::end(), validity);
                Sql::Batches(
                    [
                        vec![self.list_events(&parts, &memory), self.pin_starts(&parts), self.list_versions(&parts)],
                        flags,
                    ]
                    .concat(),
                )
            }
            TimelineOperation::MatchVersions => {
                Sql::Batches(vec![self.pair_versions(&parts), self.find_moved(&parts), self.find_emptied(&parts)])
            }
            TimelineOperation::FillDiff => Sql::Batches(self.list_changes(&parts)),
            TimelineOperation::CountEdits => {
                let count =
                    |edit: Change| format!("{}(CASE WHEN crono_edit = {} THEN 1 END)", dialect.count(), edit.mark());
                format!("SELECT\n{}\nFROM {};", lines([EMPTIED, MOVED, INSERTED].map(count)), work.versions).into()
            }
            TimelineOperation::Empty => {
                let mut settings = vec![format!("{} = t.{}", parts.to, parts.from)];
                settings.extend(
                    validity
                        .flag
                        .iter()
                        .map(|it| format!("{} = {}", dialect.quote(&it.column), dialect.flag(&it.ended))),
                );
                settings.extend(
                    table.audit.iter().map(|audit| format!("{} = {}", dialect.quote(&audit.deleted), self.stamp())),
                );
                self.update_versions(&parts, settings, &work.versions, &parts.is_edited(EMPTIED))
            }
            TimelineOperation::Move => {
                let mut settings =
                    vec![format!("{} = s.crono_time", parts.from), format!("{} = s.crono_end", parts.to)];
                let flag = validity.flag.iter().map(|flag| &flag.column);
                settings.extend(self.copies(parts.timeline.untracked.iter().map(|column| &column.name).chain(flag)));
                self.update_versions(&parts, settings, &work.versions, &parts.is_edited(MOVED))
            }
            TimelineOperation::Overwrite => {
                let conditions =
                    [parts.same_key.clone(), format!("({})", self.differs(plan, &parts.timeline.overwritten)?)];
                let settings = self.copies(parts.timeline.overwritten.iter().map(|column| &column.name));
                self.update_versions(&parts, settings, &parts.latest_events(), &conditions)
            }
            TimelineOperation::InsertNext => live(LiveSql::InsertNextVersions(edits)),
            TimelineOperation::InsertFirst => dialect.insert_first_versions(table, &edits, FirstEnd::Open).into(),
            TimelineOperation::CountInserted => {
                let (count, on) = (dialect.count(), all_of(&parts.starts_at("s.crono_time")));
                format!(
                    "SELECT {count}(*)\nFROM {} AS t\nJOIN {} AS s ON {on}\nWHERE s.crono_edit = {};",
                    parts.target,
                    work.versions,
                    INSERTED.mark()
                )
                .into()
            }
        })
    }

    fn copies<'n>(&self, names: impl Iterator<Item = &'n Name>) -> Vec<String> {
        names.map(|name| format!("{0} = s.{0}", self.dialect.quote(name))).collect()
    }

    fn update_versions(
        &mut self,
        parts: &Parts,
        mut settings: Vec<String>,
        source: &str,
        conditions: &[String],
    ) -> Sql {
        let audit = parts.work.plan.table.audit.iter();
        settings.extend(audit.map(|audit| format!("{} = {}", self.dialect.quote(&audit.updated), self.stamp())));
        (self.finish(&self.dialect.update_from(&parts.target, settings, source, conditions)) + self.syntax.row_count())
            .into()
    }

    /// The condition under which `s` and `t` differ in a tracked column.
    fn is_changed(&self, parts: &Parts) -> String {
        self.differs(parts.work.plan, &parts.timeline.tracked).unwrap_or_else(|| "1 = 0".to_owned())
    }

    fn analyzed(&self, parts: &Parts, table: &str) -> String {
        self.syntax.after_filling(table, &Vec::from_iter(parts.key.iter().chain([&Events::time()])))
    }

    fn list_events(&self, parts: &Parts, memory: &str) -> String {
        let (work, columns) = (parts.work, &parts.work.plan.table.loaded_columns);
        let by_key = format!("PARTITION BY {} ORDER BY", self.of_alias("s", &parts.key));
        let items = [
            self.of_alias("s", columns),
            "s.crono_time, s.crono_deletes".to_owned(),
            format!("ROW_NUMBER() OVER ({by_key} s.crono_time)"),
            format!("ROW_NUMBER() OVER ({by_key} s.crono_deletes, s.crono_time DESC)"),
            format!("MAX(t.{}) OVER ({by_key} s.crono_time ROWS UNBOUNDED PRECEDING)", parts.from),
        ];
        format!(
            "INSERT INTO {} ({}, crono_time, crono_deletes, crono_place, crono_rank, crono_old_start)\nSELECT\n{}\n\
             FROM (SELECT * FROM {memory} AS t WHERE {}) AS s\nLEFT JOIN {} AS t ON {};",
            work.timeline,
            self.dialect.names(columns),
            lines(items),
            self.dialect.has_key(&work.source, &work.plan.table.key),
            parts.target,
            all_of(&parts.starts_at("s.crono_time")),
        ) + &self.analyzed(parts, &work.timeline)
    }

    /// Two versions may differ only in a column that the load does not track, or no longer has. They stay two.
    fn pin_starts(&self, parts: &Parts) -> String {
        let (Parts { work, target, from, to, .. }, key) = (parts, self.of_alias("s", &parts.key));
        let follows = [
            parts.same_key.clone(),
            format!("t.{to} = s.{from}"),
            parts.has_held.clone(),
            self.dialect.has_held("s", parts.validity),
            fails(&self.is_changed(parts)),
        ];
        let starts = format!(
            "SELECT DISTINCT {key}, s.{from} AS crono_time\nFROM (SELECT * FROM {target} AS t WHERE {}) AS s\nJOIN {target} AS t ON {}",
            self.dialect.has_key(&work.source, &work.plan.table.key),
            all_of(&follows),
        );
        let (settings, same_slot) =
            (vec!["crono_is_pinned = 1".to_owned()], self.dialect.same_key(&work.plan.table.slot()));
        self.dialect.update_from(&work.timeline, settings, &enclosed(&starts), &same_slot)
    }

    /// A row is listed for each event that starts a version, and for each deletion that ends one.
    fn list_versions(&self, parts: &Parts) -> String {
        let (dialect, work @ Work { plan, timeline, .. }) = (self.dialect, parts.work);
        let value = |column: &Column| {
            self.qualified(if parts.timeline.overwritten.contains(column) { "o" } else { "s" }, &column.name)
        };
        let next =
            format!("LEAD(s.crono_time) OVER (PARTITION BY {} ORDER BY s.crono_time)", self.of_alias("s", &parts.key));
        let items = [
            wrapped(plan.columns.iter().map(value)),
            "s.crono_time, s.crono_deletes".to_owned(),
            format!("COALESCE({next}, {})", dialect.open_end(parts.validity)),
            format!("CASE WHEN t.crono_deletes = 0 THEN {} ELSE {} END", Change::Changed.mark(), Change::New.mark()),
            format!("CASE WHEN s.crono_deletes = 0 THEN {} END", INSERTED.mark()),
        ];
        let latest = format!(
            "\nJOIN {} AS o ON {}",
            parts.latest_events(),
            all_of(&dialect.same_key_of(["o", "s"], &plan.table.key))
        );
        format!(
            "INSERT INTO {} ({}, crono_time, crono_deletes, crono_end, crono_change, crono_edit)\nSELECT\n{}\nFROM {timeline} AS s{}\n\
             LEFT JOIN {timeline} AS t ON {}\n    AND t.crono_place = s.crono_place - 1\n\
             WHERE s.crono_deletes <> COALESCE(t.crono_deletes, 1)\n    OR s.crono_deletes = 0 AND (s.crono_is_pinned = 1 OR {});",
            work.versions,
            dialect.names(&plan.table.loaded_columns),
            lines(items),
            if parts.timeline.overwritten.is_empty() { "" } else { &latest },
            parts.same_key,
            self.is_changed(parts),
        ) + &self.analyzed(parts, &work.versions)
    }

    /// An old version goes on as the first new one that has its values and shares an event with it. If several would go on as
    /// the same one, the earliest does.
    fn pair_versions(&self, parts: &Parts) -> String {
        let (work, key) = (parts.work, self.of_alias("s", &parts.key));
        let same_slot = self.dialect.same_key(&work.plan.table.slot());
        let events = format!(
            "SELECT s.*, MAX(t.crono_time) OVER (PARTITION BY {key} ORDER BY s.crono_time ROWS UNBOUNDED PRECEDING) AS crono_start\n\
             FROM {} AS s\nLEFT JOIN {} AS t ON {}",
            work.timeline,
            work.versions,
            all_of(&same_slot),
        );
        let shared = format!(
            "SELECT {key}, s.crono_old_start, MIN(s.crono_start) AS crono_start\nFROM {} AS s\nJOIN {} AS t ON {}\nWHERE {}\nGROUP BY {key}, s.crono_old_start",
            enclosed(&events),
            parts.target,
            all_of(&parts.starts_at("s.crono_old_start")),
            all_of(&[
                "s.crono_deletes = 0".to_owned(),
                format!("(s.crono_time < t.{0} OR t.{0} IS NULL)", parts.to),
                fails(&self.is_changed(parts))
            ]),
        );
        let pairs = format!(
            "SELECT {key}, s.crono_start AS crono_time, MIN(s.crono_old_start) AS crono_old_start\nFROM {} AS s\nGROUP BY {key}, s.crono_start",
            enclosed(&shared)
        );
        let settings = ["crono_old_start = s.crono_old_start", "crono_edit = NULL"].map(str::to_owned);
        self.dialect.update_from(&work.versions, settings.into(), &enclosed(&pairs), &same_slot)
    }

    /// Here `t` is the new version, and `s` the old one that it continues.
    fn find_moved(&self, parts: &Parts) -> String {
        let same_end = self.dialect.null_safe_equal("t.crono_end", &format!("s.{}", parts.to));
        let values = self.differs(parts.work.plan, &parts.timeline.untracked).map(|differs| format!(" OR {differs}"));
        let conditions = [
            parts.same_key.clone(),
            format!("s.{} = t.crono_old_start", parts.from),
            self.dialect.has_held("s", parts.validity),
            format!("(t.crono_time <> t.crono_old_start OR {}{})", fails(&same_end), values.unwrap_or_default()),
        ];
        self.dialect.update_from(
            &parts.work.versions,
            vec![format!("crono_edit = {}", MOVED.mark())],
            &parts.target,
            &conditions,
        )
    }

    fn find_emptied(&self, parts: &Parts) -> String {
        let Work { timeline, versions, .. } = parts.work;
        format!(
            "INSERT INTO {versions} ({}, crono_old_start, crono_edit)\nSELECT {}, s.crono_time, {}\nFROM {timeline} AS s\n\
             WHERE s.crono_old_start = s.crono_time\n    \
             AND NOT EXISTS (SELECT 1 FROM {versions} AS t WHERE {} AND t.crono_old_start = s.crono_time);",
            self.dialect.names(&parts.key),
            self.of_alias("s", &parts.key),
            EMPTIED.mark(),
            parts.same_key,
        )
    }

    /// Lists the events that start a version, then those that end one, and then the keys that change in any other way.
    fn list_changes(&self, parts: &Parts) -> Vec<String> {
        let (dialect, work, plan) = (self.dialect, parts.work, parts.work.plan);
        let (slot, key) = (plan.table.slot(), self.of_alias("s", &parts.key));
        let insert = format!("INSERT INTO {} ({}, {})", work.diff, work.change, dialect.names(&parts.key));
        let exists = |table: &str, conditions: Vec<String>| {
            format!("EXISTS (SELECT 1 FROM {table} AS t WHERE {})", conditions.join(" AND "))
        };
        let (is_new, is_listed) =
            (exists(&work.source, dialect.same_key(&slot)), exists(&work.diff, self.same_key(plan)));
        let had_ended = exists(
            &parts.target,
            [parts.starts_at("s.crono_old_start"), vec![format!("t.{} = s.crono_time", parts.to)]].concat(),
        );
        let [inserted, changed, absent, rewritten] =
            [INSERTED, Change::Changed, Change::Absent, Change::Rewritten].map(Change::mark);
        let mut batches = vec![
            format!(
                "{insert}\nSELECT CASE WHEN s.crono_edit = {inserted} THEN s.crono_change ELSE {changed} END, {key}\nFROM {} AS s\n\
                 WHERE (s.crono_edit = {inserted} OR s.crono_old_start <> s.crono_time)\n    AND {is_new};",
                work.versions,
            ),
            format!(
                "{insert}\nSELECT {absent}, {key}\nFROM {} AS s\nLEFT JOIN {} AS v ON {}\nWHERE s.crono_deletes = 1\n    AND {is_new}\n    \
                 AND (s.crono_old_start = s.crono_time OR v.crono_deletes = 1)\n    AND (s.crono_old_start = s.crono_time OR NOT {had_ended});",
                work.timeline,
                work.versions,
                all_of(&dialect.same_key_of(["v", "s"], &slot)),
            ),
            format!(
                "{insert}\nSELECT DISTINCT {changed}, {key}\nFROM {} AS s\nWHERE s.crono_edit IS NOT NULL AND NOT {is_listed};",
                work.versions
            ),
        ];
        batches.extend(self.differs(plan, &parts.timeline.overwritten).map(|differs| {
            let is_rewritten = exists(&parts.target, [self.same_key(plan), vec![format!("({differs})")]].concat());
            format!(
                "{insert}\nSELECT {rewritten}, {key}\nFROM {} AS s\nWHERE NOT {is_listed}\n    AND {is_rewritten};",
                parts.latest_events()
            )
        }));
        batches
    }
}

/// Unlike `NOT`, this also holds where the condition is unknown.
fn fails(condition: &str) -> String {
    format!("CASE WHEN {condition} THEN 1 ELSE 0 END = 0")
}

fn enclosed(query: &str) -> String {
    format!("(\n{}\n)", indented(query))
}
