//! The versions that a key's events give.

use super::{INSERTED, Parts, enclosed, fails};
use crate::dialect::writer::Writer;
use crate::dialect::writer::diff::Work;
use crate::dialect::{all_of, lines, where_clause, wrapped};
use crate::model::{Change, Column, Name};

impl Writer {
    /// The start of a version that a run has dated says when it was loaded, so a later change may well be dated before it.
    pub(super) fn overtaken_keys(&self, parts: &Parts, memory: &str) -> Option<String> {
        let (dialect, Parts { work, from, same_key, .. }, table) = (self.dialect, parts, parts.work.plan.table);
        let inserted = self.qualified("t", &table.audit.as_ref()?.inserted);
        let latest = format!(
            "SELECT s.*, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY s.crono_time DESC) AS crono_place FROM {} AS s",
            self.by_key("s.", parts),
            work.source
        );
        let conditions = [
            dialect.is_current(parts.validity),
            format!("t.{from} = {inserted}"),
            format!(
                "EXISTS (SELECT 1 FROM ({latest}) AS s WHERE {same_key} AND s.crono_place = 1 AND s.crono_time < t.{from}\n        \
                 AND (s.crono_deletes = 1 OR {}))",
                self.is_changed(parts)
            ),
            format!(
                "EXISTS (SELECT 1 FROM {memory} AS s WHERE {same_key} AND s.crono_time = t.{from} AND s.crono_is_assumed = 1)"
            ),
            format!("NOT EXISTS (SELECT 1 FROM {memory} AS s WHERE {same_key} AND s.crono_time > t.{from})"),
        ];
        Some(dialect.sample_keys(&parts.target, &table.key, &where_clause(&conditions), ""))
    }

    pub(super) fn overlapping_keys(&self, parts: &Parts) -> String {
        let (Parts { work, target, from, to, has_held, .. }, key) = (parts, self.of_alias("t", &parts.key));
        let versions = format!(
            "SELECT {key}, t.{to} AS crono_end, LEAD(t.{from}) OVER (PARTITION BY {} ORDER BY t.{from}) AS crono_next\n\
             FROM {target} AS t\nWHERE {has_held}\n    AND {}",
            self.by_key("t.", parts),
            self.dialect.has_key(&work.staged, &work.plan.table.key)
        );
        let filter = "\nWHERE t.crono_next < t.crono_end OR t.crono_next IS NOT NULL AND t.crono_end IS NULL";
        self.dialect.sample_keys(&enclosed(&versions), &work.plan.table.key, filter, "")
    }

    pub(super) fn list_events(&self, parts: &Parts, memory: &str) -> String {
        let (work, columns) = (parts.work, &parts.work.plan.table.loaded_columns);
        let by_key = format!("PARTITION BY {} ORDER BY", self.by_key("s.", parts));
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
        ) + &self.after_filling_events(work.plan, &work.timeline)
            + &self
                .syntax
                .index_work_table(&work.timeline, &[parts.key.clone(), vec![Name::new("crono_place")]].concat())
    }

    /// Two versions may differ only in a column that the load does not track, or no longer has. They stay two.
    pub(super) fn pin_starts(&self, parts: &Parts) -> String {
        let (Parts { work, target, from, to, .. }, key) = (parts, self.of_alias("s", &parts.key));
        let follows = [
            parts.same_key.clone(),
            // No index has a version's end, so that alone could compare each version of a key with every other.
            format!("t.{from} = s.crono_previous"),
            format!("t.{to} = s.{from}"),
            parts.has_held.clone(),
            fails(&self.is_changed(parts)),
        ];
        let versions = format!(
            "SELECT t.*, LAG(t.{from}) OVER (PARTITION BY {} ORDER BY t.{from}) AS crono_previous\nFROM {target} AS t\nWHERE {}",
            self.by_key("t.", parts),
            all_of(&[parts.has_held.clone(), self.dialect.has_key(&work.source, &work.plan.table.key)]),
        );
        let starts = format!(
            "SELECT DISTINCT {key}, s.{from} AS crono_time\nFROM {} AS s\nJOIN {target} AS t ON {}",
            enclosed(&versions),
            all_of(&follows),
        );
        let (settings, same_slot) =
            (vec!["crono_is_pinned = 1".to_owned()], self.dialect.same_key(&work.plan.table.slot()));
        self.dialect.update_from(&work.timeline, settings, &enclosed(&starts), &same_slot)
    }

    /// A row is listed for each event that starts a version, and for each deletion that ends one.
    pub(super) fn list_versions(&self, parts: &Parts) -> String {
        let (dialect, work @ Work { plan, timeline, .. }) = (self.dialect, parts.work);
        let value = |column: &Column| {
            self.qualified(if parts.timeline.overwritten.contains(column) { "o" } else { "s" }, &column.name)
        };
        let next = format!("LEAD(s.crono_time) OVER (PARTITION BY {} ORDER BY s.crono_time)", self.by_key("s.", parts));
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
        ) + &self.after_filling_events(plan, &work.versions)
    }
}
