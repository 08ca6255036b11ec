//! Pairing the versions that events give with those of the target, so that each surrogate stays with its values.

use super::{EMPTIED, INSERTED, MOVED, Parts, enclosed, fails};
use crate::dialect::all_of;
use crate::dialect::writer::Writer;
use crate::dialect::writer::diff::Work;
use crate::model::{Change, Name};

impl Writer {
    /// An old version goes on as the first new one that has its values and shares an event with it. If several would go on as
    /// the same one, the earliest does.
    pub(super) fn pair_versions(&self, parts: &Parts) -> String {
        let (work, key) = (parts.work, self.by_key("s.", parts));
        let spelled = self.dialect.spellings("s", &work.plan.table.key);
        let same_slot = self.dialect.same_key(&work.plan.table.slot());
        let events = format!(
            "SELECT s.*, MAX(t.crono_time) OVER (PARTITION BY {key} ORDER BY s.crono_time ROWS UNBOUNDED PRECEDING) AS crono_start\n\
             FROM {} AS s\nLEFT JOIN {} AS t ON {}",
            work.timeline,
            work.versions,
            all_of(&same_slot),
        );
        let shared = format!(
            "SELECT {spelled}, s.crono_old_start, MIN(s.crono_start) AS crono_start\nFROM {} AS s\nJOIN {} AS t ON {}\nWHERE {}\nGROUP BY {key}, s.crono_old_start",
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
            "SELECT {spelled}, s.crono_start AS crono_time, MIN(s.crono_old_start) AS crono_old_start\nFROM {} AS s\nGROUP BY {key}, s.crono_start",
            enclosed(&shared)
        );
        let settings = ["crono_old_start = s.crono_old_start", "crono_edit = NULL"].map(str::to_owned);
        self.dialect.update_from(&work.versions, settings.into(), &enclosed(&pairs), &same_slot)
            + &self
                .syntax
                .index_work_table(&work.versions, &[parts.key.clone(), vec![Name::new("crono_old_start")]].concat())
            + &self.syntax.after_filling(&work.versions, &[])
    }

    /// Here `t` is the new version, and `s` the old one that it continues.
    pub(super) fn find_moved(&self, parts: &Parts) -> String {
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

    pub(super) fn find_emptied(&self, parts: &Parts) -> String {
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
    pub(super) fn list_changes(&self, parts: &Parts) -> Vec<String> {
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
            ) + &self.syntax.index_work_table(&work.diff, &parts.key),
            format!(
                "{insert}\nSELECT {changed}, {}\nFROM {} AS s\nWHERE s.crono_edit IS NOT NULL AND NOT {is_listed}\nGROUP BY {};",
                dialect.spellings("s", &plan.table.key),
                work.versions,
                self.by_key("s.", parts)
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
