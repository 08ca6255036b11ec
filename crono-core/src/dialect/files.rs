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

    /// Takes a target's name without and with its schema, and one of its loads. The record has no schemas, so the
    /// control table tells which other loads fill this very table.
    pub fn forget_files_of_target(&self, control_table: &TableName) -> String {
        let (files, log) = (self.table(&file_table(control_table).name), self.table(control_table));
        let [table, target, load] = [1, 2, 3].map(|position| self.bound(position, NAME));
        format!(
            "DELETE FROM {files}\nWHERE target_table = {table}\n    \
             AND (load_name = {load} OR load_name IN (SELECT l.load_name FROM {log} AS l WHERE lower(l.target) = lower({target})));"
        )
    }

    /// Takes a load's name. Returns the table that it wrote when it last succeeded.
    pub fn last_target(&self, control_table: &TableName) -> String {
        let (log, load) = (self.table(control_table), self.bound(1, NAME));
        self.select_first(
            1,
            &format!("target FROM {log}\nWHERE load_name = {load} AND status = 'ok'\nORDER BY id DESC"),
        ) + ";"
    }
}
