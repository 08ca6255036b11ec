//! Keeping a memory of events in step with a target that other hands may have changed.

use super::{Dialect, all_of, indented, wrapped};
use crate::model::{MaintainedTable, Name, Table, TableName};

impl dyn Dialect + '_ {
    pub fn drop_table(&self, table: &TableName) -> String {
        format!("DROP TABLE {};", self.table(table))
    }

    pub fn drop_column(&self, table: &TableName, column: &Name) -> String {
        format!("ALTER TABLE {} DROP COLUMN {};", self.table(table), self.quote(column))
    }

    /// Gives the remembered events, in columns that their memory has just gained, the values of the versions that they fall in.
    pub fn fill_memory(&self, table: &MaintainedTable, memory: &TableName, columns: &[Name]) -> String {
        let [from, to] = [&table.target.validity.from, &table.target.validity.to].map(|name| self.quote(name));
        let mut conditions = self.same_key(&table.key);
        conditions.push(format!("s.{from} <= t.crono_time AND (t.crono_time < s.{to} OR s.{to} IS NULL)"));
        let settings = self.copies(columns);
        self.update_from(&self.table(memory), settings, &self.table(&table.target.table.name), &conditions)
    }

    /// Forgets the events that gave a key its row, or one of its versions, where the target no longer has that.
    pub(super) fn forget_removed(
        &self,
        table: &MaintainedTable,
        live: &Table,
        events: &str,
        compared: &[Name],
    ) -> Option<String> {
        let (memory, target) = (self.table(&table.memory()?.table), self.table(&table.target.table.name));
        let (is_staged, names) = (self.has_key(events, &table.key), self.names(&table.key_names()));
        if !table.is_dated_by_events() {
            let mut row = self.same_key_of(["r", "t"], &table.key);
            row.extend(table.mark_of_placeholders(live).map(|mark| format!("r.{} IS NULL", self.quote(mark))));
            let values = compared.iter().filter(|name| table.key.iter().all(|key| key.name != **name));
            row.extend(values.map(|name| format!("(r.{0} = t.{0} OR t.{0} IS NULL)", self.quote(name))));
            let is_lost =
                format!("t.crono_deletes = 0 AND NOT EXISTS (SELECT 1 FROM {target} AS r WHERE {})", row.join(" AND "));
            let keys = format!("(SELECT DISTINCT {names} FROM {events} AS e)");
            return Some(self.delete_matching(&memory, &keys, &[self.same_key(&table.key), vec![is_lost]].concat()));
        }
        // A running sum over the starts and ends tells whether a version holds, without pairing each event with each version.
        let validity = &table.target.validity;
        let [from, to] = [&validity.from, &validity.to].map(|name| self.quote(name));
        let held = all_of(&Vec::from_iter(
            [is_staged.clone(), self.has_held("t", validity)].into_iter().chain(self.is_real(table, live)),
        ));
        let steps = format!(
            "SELECT {names}, {from} AS crono_time, 1 AS crono_step FROM {target} AS t\nWHERE {held}\nUNION ALL\n\
             SELECT {names}, {to}, -1 FROM {target} AS t\nWHERE {held}\n    AND {}\nUNION ALL\n\
             SELECT {names}, crono_time, 0 FROM {memory} AS t\nWHERE {is_staged}\n    AND t.crono_deletes = 0",
            self.is_closed(&to, validity),
        );
        let sums = format!(
            "SELECT s.*, SUM(crono_step) OVER (PARTITION BY {} ORDER BY crono_time, ABS(crono_step) DESC ROWS UNBOUNDED PRECEDING) AS crono_open\n\
             FROM (\n{}\n) AS s",
            self.identities("", &table.key),
            indented(&steps)
        );
        let is_lost = vec!["s.crono_step = 0 AND s.crono_open = 0".to_owned()];
        Some(self.delete_matching(
            &memory,
            &format!("(\n{}\n)", indented(&sums)),
            &[self.same_key(&table.slot()), is_lost].concat(),
        ))
    }

    /// A version's start is an event with its values. Its end is a deletion, unless another version has started by then.
    pub(super) fn remember_versions(&self, table: &MaintainedTable, live: &Table, events: &str) -> Option<String> {
        let (validity, memory) = (&table.target.validity, self.table(&table.memory()?.table));
        let [from, to] = [&validity.from, &validity.to].map(|name| format!("t.{}", self.quote(name)));
        let own = |names: &[Name]| wrapped(names.iter().map(|name| format!("t.{}", self.quote(name))));
        let is_unknown = |time: &str| {
            format!(
                "NOT EXISTS (SELECT 1 FROM {memory} AS s WHERE {} AND s.crono_time = {time})",
                self.same_key(&table.key).join(" AND ")
            )
        };
        let mut conditions = vec![self.has_key(events, &table.key), self.has_held("t", validity)];
        conditions.extend(self.is_real(table, live));
        let versions = format!("FROM {} AS t\nWHERE {}", self.table(&table.target.table.name), all_of(&conditions));
        let (key, columns) = (table.key_names(), &table.loaded_columns);
        let ends = format!(
            "SELECT {}, {to}, LEAD({from}) OVER (PARTITION BY {} ORDER BY {from}) AS crono_next\n{versions}",
            own(&key),
            self.identities("t.", &table.key)
        );
        Some(format!(
            "INSERT INTO {memory} ({}, crono_time, crono_deletes, crono_is_assumed)\nSELECT {}, {from}, 0, 1\n{versions}\n    AND {};\n\
             INSERT INTO {memory} ({}, crono_time, crono_deletes)\nSELECT {}, {to}, 1\nFROM (\n{}\n) AS t\nWHERE {};",
            self.names(columns),
            own(columns),
            is_unknown(&from),
            self.names(&key),
            own(&key),
            indented(&ends),
            all_of(&[
                self.is_closed(&to, validity),
                format!("({to} < t.crono_next OR t.crono_next IS NULL)"),
                is_unknown(&to)
            ]),
        ))
    }
}
