//! The statements by which a `CHANGES ONLY` load reads its inputs' logs, and then just its affected keys.

use super::Writer;
use super::diff::Work;
use crate::dialect::{all_of, indented, where_clause};
use crate::model::{ChangeLog, Column, FollowedTable, KeyColumn, Name, SqlType, Table};
use crate::plan::FollowingOperation;
use crate::typed::{Following, Input, Nulls};

/// Returns the work table of an input's changes.
fn changes_of(input: &Input) -> Table {
    let side = Column::new(Name::new(Input::SIDE), SqlType::Int, true);
    Table::new(input.changes.clone(), [side].into_iter().chain(ChangeLog::columns(&input.table.columns)).collect())
}

impl Writer {
    /// Returns None for a load without the option.
    pub(super) fn following_operation(&mut self, work: &Work, operation: FollowingOperation) -> Option<Vec<String>> {
        let (dialect, plan, following) = (self.dialect, work.plan, work.plan.load.following.as_ref()?);
        let tables =
            || following.inputs.iter().map(changes_of).chain(following.sets.iter().map(|set| set.table.clone()));
        let (name, input) =
            (|table: &Table| dialect.table(&table.name), |at: usize| (&following.inputs[at], &plan.table.follows[at]));
        let batch = match operation {
            FollowingOperation::CreateWorkTables => {
                Vec::from_iter(tables().map(|table| dialect.create_work_table(&name(&table), &table.columns)))
                    .join("\n")
            }
            FollowingOperation::DropWorkTables => {
                return Some(
                    self.syntax.clean_up(tables().map(|table| format!("DROP TABLE {};", name(&table))).collect(), &[]),
                );
            }
            FollowingOperation::ReadLog(at) => self.read_log(input(at)),
            FollowingOperation::ReadPresentRows(at) => self.read_present_rows(input(at)),
            FollowingOperation::CountChanges(at) => dialect.count_rows(&dialect.table(&following.inputs[at].changes)),
            FollowingOperation::FillSet(set, term) => {
                let (set, select) = (&following.sets[set], self.select(&following.sets[set].terms[term].select, None));
                let columns = dialect.names(set.table.columns.iter().map(|column| &column.name));
                self.finish_query(&format!("INSERT INTO {} ({columns})\n{select}", name(&set.table)))
            }
            FollowingOperation::AfterFilling(set) => self.syntax.after_filling(&name(&following.sets[set].table), &[]),
            FollowingOperation::CountScope => self.count_scope(work, following),
            FollowingOperation::Stage(nulls) => self.stage(work, &following.queries[nulls as usize]),
            FollowingOperation::FillDiff(nulls) => {
                return Some(self.fill_diff(work, plan.diff.as_ref()?, Some(self.is_in_scope(work, following, nulls))));
            }
            FollowingOperation::RepeatedValues(at) => {
                let (columns, target) =
                    (dialect.names(plan.unique[at].iter().map(|it| &it.name)), dialect.table(plan.target()));
                let stays = [self.is_in_scope(work, following, Nulls::Matched), self.in_source(work)]
                    .map(|it| format!("NOT {it}"));
                let filter =
                    where_clause(&Vec::from_iter(stays.into_iter().chain(self.is_among(&plan.diff.as_ref()?.matches))));
                let rows = format!(
                    "SELECT {columns} FROM {}\nUNION ALL\nSELECT {columns} FROM {target} AS t{filter}",
                    work.source
                );
                dialect.duplicate_keys(&format!("(\n{}\n)", indented(&rows)), &plan.unique[at], None)
            }
        };
        Some(Vec::from_iter(Some(batch.trim_start().to_owned()).filter(|batch| !batch.is_empty())))
    }

    fn read_log(&self, (input, FollowedTable { key, log, .. }): (&Input, &FollowedTable)) -> String {
        let (dialect, version) = (self.dialect, ChangeLog::VERSION);
        let columns = dialect.names(input.table.columns.iter().map(|column| &column.name));
        let entries = format!(
            "SELECT s.*, RANK() OVER (PARTITION BY {} ORDER BY s.{version}) AS crono_place\nFROM {} AS s\nWHERE s.{version} > {}",
            dialect.identities("s.", key),
            dialect.table(log),
            dialect.bound(1, SqlType::BigInt),
        );
        format!(
            "INSERT INTO {} ({}, {columns})\nSELECT {}, {columns}\nFROM (\n{}\n) AS s\nWHERE s.crono_place = 1;",
            dialect.table(&input.changes),
            dialect.quote(&Name::new(Input::SIDE)),
            ChangeLog::EXISTED,
            indented(&entries),
        )
    }

    fn read_present_rows(&self, (input, FollowedTable { table, key, .. }): (&Input, &FollowedTable)) -> String {
        let (dialect, side) = (self.dialect, self.dialect.quote(&Name::new(Input::SIDE)));
        let (changes, columns) =
            (dialect.table(&input.changes), dialect.names(table.columns.iter().map(|it| &it.name)));
        let mut statements = vec![
            self.syntax.after_filling(&changes, &Vec::from_iter(&input.key)),
            format!(
                "INSERT INTO {changes} ({side}, {columns})\nSELECT {}, {columns}\nFROM {} AS t\nWHERE {};",
                Input::NEW,
                dialect.table(&table.name),
                dialect.has_key(&changes, key),
            ),
            format!("DELETE FROM {changes} WHERE {side} = {};", Input::MISSING),
        ];
        // A key of a history has several rows, of which the old state needs all or none.
        if !input.keeps_history {
            let is_same = format!("NOT ({})", self.syntax.differs(&Vec::from_iter(&table.columns)));
            let conditions = [dialect.same_key(key), vec![format!("t.{side} <> s.{side}"), is_same]].concat();
            statements.push(dialect.delete_matching(&changes, &format!("(SELECT * FROM {changes})"), &conditions));
        }
        statements.push(self.syntax.after_filling(&changes, &[]));
        Vec::from_iter(statements.iter().map(|sql| sql.trim_start()).filter(|sql| !sql.is_empty())).join("\n")
    }

    fn key_of_scope(&self, work: &Work, following: &Following, nulls: Nulls) -> (String, Vec<KeyColumn>) {
        let scope = &following.sets[following.scope].table;
        let key = work.plan.table.key.iter().filter(|column| scope.column(&column.name).is_some());
        let key =
            key.map(|column| KeyColumn { nullable: column.nullable && nulls == Nulls::Matched, ..column.clone() });
        (self.dialect.table(&scope.name), key.collect())
    }

    /// Returns the condition under which the key of `t` is affected.
    fn is_in_scope(&self, work: &Work, following: &Following, nulls: Nulls) -> String {
        let (scope, key) = self.key_of_scope(work, following, nulls);
        self.dialect.has_key(&scope, &key)
    }

    fn count_scope(&self, work: &Work, following: &Following) -> String {
        let ((scope, key), count) = (self.key_of_scope(work, following, Nulls::Matched), self.dialect.count());
        let is_whole =
            all_of(&Vec::from_iter(key.iter().map(|it| format!("{} IS NOT NULL", self.qualified("s", &it.name)))));
        let columns = self.dialect.names(key.iter().map(|column| &column.name));
        format!(
            "SELECT {count}(*), {count}(CASE WHEN NOT ({is_whole}) THEN 1 END)\nFROM (SELECT DISTINCT {columns} FROM {scope}) AS s;"
        )
    }
}
