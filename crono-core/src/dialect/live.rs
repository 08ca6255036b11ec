//! The statements that depend on the columns which a target really has. A run and a listing both write them here.

use super::Dialect;
use super::sqlserver::schema::trimming_work_table;
use crate::model::{
    Column, Events, Index, IndexKind, KeyColumn, Length, LiveSql, MaintainedTable, Name, Output, RenamedColumn,
    SqlType, Table, Target, Validity, WorkTable,
};

/// What is known of an output's columns.
#[derive(Clone, Copy)]
pub struct LiveColumns<'a> {
    pub table: &'a Table,
    /// The loaded columns outside the key that the run has added.
    pub added: &'a [Name],
    /// A test has found no value in these columns.
    pub empty: &'a [Name],
    /// In each pair, a column that the run has added may be one that is no longer loaded under a new name.
    pub namesakes: &'a [RenamedColumn],
    /// The loaded columns that drop trailing spaces or zeros, which only SQL Server has.
    pub trimmed: &'a [Name],
}

impl dyn Dialect + '_ {
    /// Returns None if these columns leave the statement nothing to do.
    pub fn live(&self, sql: &LiveSql, output: &Output, live: LiveColumns) -> Option<String> {
        match sql {
            LiveSql::CreateWorkTable(table) => Some(self.work_table(table, output.maintained()?, live)),
            LiveSql::FillAddedColumns(source) => self.fill_columns(output.maintained()?, source, live.added),
            LiveSql::FillEmptyColumns(source) => self.fill_columns(output.maintained()?, source, live.empty),
            LiveSql::CompareColumns(source) => self.compare_columns(output.maintained()?, source, live.namesakes),
            LiveSql::InsertNextVersions(diff) => {
                let table = output.maintained()?;
                Some(self.insert_next_versions(table, diff, &table.carried_columns(live.table)))
            }
            LiveSql::CountPlaceholders(filling) => self.count_placeholders(output.maintained()?, live.table, filling),
            LiveSql::ListPlaceholders(filling, diff) => {
                self.list_placeholders(output.maintained()?, live.table, filling, diff)
            }
            LiveSql::KeysOfPlaceholders(filling) => {
                self.keys_of_placeholders(output.maintained()?, live.table, filling)
            }
            LiveSql::FillPlaceholders(filling) => self.fill_placeholders(output.maintained()?, live.table, filling),
            LiveSql::SparePlaceholders(diff) => self.spare_placeholders(output.maintained()?, live.table, diff),
            LiveSql::IsEmpty => Some(self.is_empty(output.maintained()?, live.table)),
            LiveSql::ForgetRemoved { keys, compared } => {
                self.forget_removed(output.maintained()?, live.table, keys, compared)
            }
            LiveSql::RememberVersions(events) => self.remember_versions(output.maintained()?, live.table, events),
            LiveSql::FoldedRepeats(index, collation) => {
                self.folded_repeats(index, collation, output.target(), live.table)
            }
            LiveSql::RepeatedValues(index) => self.unenforced_repeats(index, output.target(), live.table),
        }
    }

    /// Values are converted, compared, collated and trimmed as in the target, so that the next run finds them unchanged.
    fn work_table(&self, work_table: &WorkTable, table: &MaintainedTable, live: LiveColumns) -> String {
        let like = |name: &Name, own: &Name| {
            let column = live.table.column(name)?;
            Some(Column { collation: column.collation.clone(), ..Column::new(own.clone(), column.ty, true) })
        };
        let mark = |name: &Name| Column::new(name.clone(), SqlType::VarChar(Length::Of(7)), true);
        let mut columns: Vec<Column> = table.loaded_columns.iter().filter_map(|name| like(name, name)).collect();
        match work_table {
            WorkTable::Source(_) => columns.extend(table.event_columns(live.table)),
            WorkTable::Diff(diff) => columns.insert(0, mark(&diff.change)),
            WorkTable::Timeline(_) => {
                let Validity { from, to, flag, .. } = &table.target.validity;
                let times = [(from, Events::time()), (from, Name::new("crono_old_start")), (to, Events::end())];
                columns.extend(times.iter().filter_map(|(name, own)| like(name, own)));
                columns.extend(flag.iter().filter_map(|flag| like(&flag.column, &flag.column)));
                let numbers = ["crono_deletes", "crono_place", "crono_rank", "crono_is_pinned"];
                columns.extend(numbers.map(|name| Column::new(Name::new(name), SqlType::BigInt, true)));
                columns.extend(["crono_change", "crono_edit"].map(|name| mark(&Name::new(name))));
            }
        }
        let (trimmed, others): (Vec<Column>, Vec<Column>) =
            columns.into_iter().partition(|column| live.trimmed.contains(&column.name));
        match trimmed[..] {
            [] => self.create_work_table(work_table.name(), &others),
            _ => trimming_work_table(work_table.name(), &trimmed, &others),
        }
    }

    /// Gives the rows that are there, or their current versions, their values for columns that are new. Where events
    /// date the versions, each gets those of its first event.
    fn fill_columns(&self, table: &MaintainedTable, source: &str, columns: &[Name]) -> Option<String> {
        let settings = self.copies(columns);
        let mut conditions = self.same_key(&table.key);
        conditions.extend(table.target.history().map(|validity| match table.is_dated_by_events() {
            true => format!("t.{} = s.crono_time AND s.crono_deletes = 0", self.quote(&validity.from)),
            false => self.is_current(validity),
        }));
        (!columns.is_empty())
            .then(|| self.update_from(&self.table(&table.target.table.name), settings, source, &conditions))
    }

    /// A column has the collation that the load gives it, of which the engine's catalog knows nothing.
    fn folded_repeats(&self, index: &Index, collation: &Name, target: &Target, live: &Table) -> Option<String> {
        let column = |name| Some(KeyColumn::under(live.column(name).and(target.table.column(name))?, Some(collation)));
        self.repeats(index, &index.columns.iter().map(column).collect::<Option<Vec<_>>>()?, target, live)
    }

    /// An engine may have no index on current versions, and may let NULL repeat.
    fn unenforced_repeats(&self, index: &Index, target: &Target, live: &Table) -> Option<String> {
        let key =
            index.columns.iter().map(|name| live.column(name).map(KeyColumn::from)).collect::<Option<Vec<_>>>()?;
        let has_nulls = index.kind == IndexKind::Unique && key.iter().any(|column| column.nullable);
        self.repeats(index, &key, target, live).filter(|_| has_nulls || index.kind == IndexKind::UniqueAmongCurrent)
    }

    fn repeats(&self, index: &Index, key: &[KeyColumn], target: &Target, live: &Table) -> Option<String> {
        let validity = match index.kind {
            IndexKind::UniqueAmongCurrent => Some(target.history().filter(|it| live.column(&it.to).is_some())?),
            _ => None,
        };
        Some(self.duplicate_keys(&self.table(&live.name), key, validity))
    }
}
