//! Reading and changing the record of loaded files.

use super::Dialect;
use crate::model::{Length, SqlType, TableName, file_table};

const NAME: SqlType = SqlType::NVarChar(Length::Of(400));

impl dyn Dialect + '_ {
    /// Takes the names of a load, of a source's table and of a target. Returns the name and the hash of each file.
    pub fn loaded_files(&self, control_table: &TableName) -> String {
        format!("SELECT file_name, content_hash {};", self.files_of_load(control_table))
    }

    fn files_of_load(&self, control_table: &TableName) -> String {
        let files = self.table(&file_table(control_table).name);
        let [load, source, target] = [1, 2, 3].map(|position| self.bound(position, NAME));
        format!("FROM {files}\nWHERE load_name = {load} AND source_table = {source} AND target_table = {target}")
    }

    /// Takes the names of a source's table and of a target. Returns the loads that have put files of the one in the other.
    pub fn loaders_of_files(&self, control_table: &TableName) -> String {
        let (files, [source, target]) =
            (self.table(&file_table(control_table).name), [1, 2].map(|position| self.bound(position, NAME)));
        format!("SELECT DISTINCT load_name FROM {files} WHERE source_table = {source} AND target_table = {target};")
    }

    /// Takes the names of a load, of a source's table and of a target, and then the key of a file.
    pub fn forget_file(&self, control_table: &TableName) -> String {
        format!("DELETE {} AND file_key = {};", self.files_of_load(control_table), self.bound(4, NAME))
    }

    /// Takes a target's name without and with its schema, and one of its loads.
    pub fn forget_files_of_target(&self, control_table: &TableName) -> String {
        let files = self.table(&file_table(control_table).name);
        format!("DELETE FROM {files}\nWHERE {};", self.is_file_of_target(control_table))
    }

    /// Takes a target's old name without and with its schema, one of its loads, and its new name.
    pub fn rename_target_of_files(&self, control_table: &TableName) -> String {
        let (files, name) = (self.table(&file_table(control_table).name), self.bound(4, NAME));
        format!("UPDATE {files} SET target_table = {name}\nWHERE {};", self.is_file_of_target(control_table))
    }

    /// The record has no schemas, so the control table tells which other loads fill this very table.
    fn is_file_of_target(&self, control_table: &TableName) -> String {
        let (log, [table, target, load]) = (self.table(control_table), [1, 2, 3].map(|at| self.bound(at, NAME)));
        format!(
            "target_table = {table}\n    \
             AND (load_name = {load} OR load_name IN (SELECT l.load_name FROM {log} AS l WHERE lower(l.target) = lower({target})))"
        )
    }

    /// Takes a target's name without its schema, and one of its loads. Another load that has succeeded may have filled
    /// a table of that name in another schema, so it keeps its files.
    pub fn forget_copied_files(&self, control_table: &TableName) -> String {
        let (files, log) = (self.table(&file_table(control_table).name), self.table(control_table));
        let [table, load] = [1, 2].map(|position| self.bound(position, NAME));
        format!(
            "DELETE FROM {files}\nWHERE target_table = {table}\n    \
             AND (load_name = {load} OR load_name NOT IN (SELECT l.load_name FROM {log} AS l WHERE l.status = 'ok'));"
        )
    }

    /// Takes the names of a copy and of its original, without their schemas. It passes over each load that has a record.
    pub fn copy_files_of_target(&self, [from, to]: [&TableName; 2]) -> String {
        let [from, to] = [from, to].map(|control_table| self.table(&file_table(control_table).name));
        let [copy, original] = [1, 2].map(|position| self.bound(position, NAME));
        let columns = "load_name, source_table, file_key, file_name, content_hash, file_rows, run_id, loaded_at";
        format!(
            "INSERT INTO {to} (target_table, {columns})\nSELECT {copy}, {columns} FROM {from}\n\
             WHERE target_table = {original} AND load_name NOT IN (SELECT c.load_name FROM {to} AS c WHERE c.target_table = {copy});"
        )
    }
}
