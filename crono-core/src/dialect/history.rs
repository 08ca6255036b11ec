//! Reading the control table and the table of runs.

use super::Dialect;
use crate::model::{Length, Name, SqlType, TableName, listed, run_table};

const NAME: SqlType = SqlType::NVarChar(Length::Of(400));

/// What `history` returns, in order.
pub const HISTORY_COLUMNS: [&str; 15] = [
    "run_id",
    "load_name",
    "target",
    "strategy",
    "status",
    "started_at",
    "finished_at",
    "source_rows",
    "inserted",
    "updated",
    "deleted",
    "unchanged",
    "skipped",
    "target_rows",
    "error",
];

impl dyn Dialect + '_ {
    /// Returns the newest rows. Takes the names of this many loads, or none for all loads.
    pub fn history(&self, control_table: &TableName, loads: usize, rows: usize) -> String {
        let names = listed((1..=loads).map(|position| self.bound(position, NAME)));
        let filter = if loads == 0 { String::new() } else { format!("\nWHERE load_name IN ({names})") };
        let (columns, table) = (self.names(&HISTORY_COLUMNS.map(Name::new)), self.table(control_table));
        self.select_first(rows, &format!("{columns}\nFROM {table}{filter}\nORDER BY started_at DESC, id DESC")) + ";"
    }

    /// Takes a run's identifier. Returns the name and the status of each load that has ended in it.
    pub fn loads_ended(&self, control_table: &TableName) -> String {
        let (table, run) = (self.table(control_table), self.bound(1, SqlType::UniqueIdentifier));
        format!("SELECT load_name, status FROM {table} WHERE run_id = {run};")
    }

    /// Takes a run's identifier and a load's name. Returns a row if another attempt of the run has
    /// loaded it. For a run that was never resumed, the engine need not read the control table.
    pub fn loaded_meanwhile(&self, control_table: &TableName) -> String {
        let (log, runs) = (self.table(control_table), self.table(&run_table(control_table).name));
        let (run, load) = (self.bound(1, SqlType::UniqueIdentifier), self.bound(2, NAME));
        format!(
            "SELECT 1 FROM {log}\nWHERE (SELECT count(*) FROM {runs} WHERE run_id = {run}) > 1\n    \
             AND run_id = {run} AND load_name = {load} AND status = 'ok';"
        )
    }

    /// Takes a load's name and its target's. Returns the hash of its definition when it last succeeded.
    pub fn last_definition(&self, control_table: &TableName) -> String {
        let ([load, target], table) = ([1, 2].map(|position| self.bound(position, NAME)), self.table(control_table));
        let rest = format!(
            "definition_hash FROM {table}\nWHERE load_name = {load} AND target = {target} AND status = 'ok'\nORDER BY id DESC"
        );
        self.select_first(1, &rest) + ";"
    }

    /// Takes a load's name. Returns this column of the row in which it last succeeded.
    pub fn of_last_success(&self, control_table: &TableName, column: &str) -> String {
        let (log, load) = (self.table(control_table), self.bound(1, NAME));
        self.select_first(
            1,
            &format!("{column} FROM {log}\nWHERE load_name = {load} AND status = 'ok'\nORDER BY id DESC"),
        ) + ";"
    }

    /// Takes the hash of a part. Returns the hash of the definition that last loaded it.
    pub fn definition_of_part(&self, part_table: &TableName) -> String {
        format!("SELECT definition_hash FROM {} WHERE part = {};", self.table(part_table), self.bound(1, NAME))
    }

    /// Takes the hash of a part, and then that of the definition that has loaded it.
    pub fn redefine_part(&self, part_table: &TableName) -> String {
        let [part, definition] = [1, 2].map(|position| self.bound(position, NAME));
        format!("UPDATE {} SET definition_hash = {definition} WHERE part = {part};", self.table(part_table))
    }

    /// Takes a pipeline's name. Returns the identifier and the request of each attempt, oldest first.
    pub fn runs(&self, run_table: &TableName) -> String {
        let (table, pipeline) = (self.table(run_table), self.bound(1, NAME));
        format!("SELECT run_id, request FROM {table} WHERE pipeline = {pipeline} ORDER BY id;")
    }
}
