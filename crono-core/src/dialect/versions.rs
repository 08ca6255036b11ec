//! New versions in a history table that has more columns than the load fills. Only a run knows them all.

use super::{Dialect, all_of, wrapped};
use crate::model::{Change, DiffTable, Events, MaintainedTable, Name, SqlType};

/// Where a key's first version ends.
#[derive(Clone, Copy)]
pub enum FirstEnd {
    Open,
    /// The statement takes the end as its second bound value.
    Bound,
}

impl dyn Dialect + '_ {
    /// Gives each new or changed key that has earlier versions its next one, with the `carried` columns of its latest.
    /// It takes the time of the run as a bound value, unless it has no use for that.
    pub fn insert_next_versions(&self, table: &MaintainedTable, diff: &DiffTable, carried: &[&Name]) -> String {
        let key: Vec<&Name> = table.key.iter().map(|column| &column.name).collect();
        let place = Name::unused("crono_place", |name| key.iter().chain(carried).any(|other| *other == name));
        let same_key = all_of(&self.same_key(&table.key));
        let validity = &table.target.validity;
        let ties =
            validity.may_be_empty().then(|| format!(", CASE WHEN {} THEN 0 ELSE 1 END", self.has_held("t", validity)));
        let ties = ties.unwrap_or_default();
        let latest = format!(
            "SELECT {}, ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {} DESC{ties}) AS {place}\n\
             FROM {} AS t\nWHERE EXISTS (SELECT 1 FROM {} AS s WHERE {same_key})",
            self.names(key.iter().chain(carried).copied()),
            self.identities("", &table.key),
            self.quote(&table.target.validity.from),
            self.table(&table.target.table.name),
            diff.name,
        );
        self.insert_versions(
            table,
            diff,
            carried,
            FirstEnd::Open,
            &format!("JOIN ({latest}) AS t ON {same_key}\nWHERE t.{place} = 1"),
        )
    }

    /// Gives each key that has no version its first, in which the other columns get their defaults.
    /// It takes the time of the run as a bound value, unless it has no use for that.
    pub fn insert_first_versions(&self, table: &MaintainedTable, diff: &DiffTable, end: FirstEnd) -> String {
        let (target, same_key) = (self.table(&table.target.table.name), all_of(&self.same_key(&table.key)));
        self.insert_versions(
            table,
            diff,
            &[],
            end,
            &format!("WHERE NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {same_key})"),
        )
    }

    /// Returns how many new or changed keys have got a version. Before that, none of them had a current one.
    pub fn count_new_versions(
        &self,
        table: &MaintainedTable,
        DiffTable { name: diff, change }: &DiffTable,
        end: FirstEnd,
    ) -> String {
        let (new, is_current) = (Change::New.mark(), self.is_current(&table.target.validity));
        let is_new = match end {
            FirstEnd::Open => is_current,
            FirstEnd::Bound => format!("({is_current} OR s.{change} = {new})"),
        };
        format!(
            "SELECT {}(*)\nFROM {} AS t\nJOIN {diff} AS s ON {}\nWHERE {is_new} AND s.{change} IN ({new}, {});",
            self.count(),
            self.table(&table.target.table.name),
            all_of(&self.same_key(&table.key)),
            Change::Changed.mark(),
        )
    }

    fn insert_versions(
        &self,
        table: &MaintainedTable,
        DiffTable { name: diff, change }: &DiffTable,
        carried: &[&Name],
        end: FirstEnd,
        rows: &str,
    ) -> String {
        let (stamp, validity) = (self.bound(1, SqlType::INSTANT), &table.target.validity);
        let of = |alias: &str, name: &Name| format!("{alias}.{}", self.quote(name));
        let mut values: Vec<(&Name, String)> = table.loaded_columns.iter().map(|name| (name, of("s", name))).collect();
        values.extend(carried.iter().map(|&name| (name, of("t", name))));
        let stamps = table.audit.iter().flat_map(|audit| [&audit.inserted, &audit.updated]);
        values.extend(stamps.map(|name| (name, stamp.clone())));
        let flag = validity.flag.as_ref();
        let period = match end {
            _ if table.is_dated_by_events() => [of("s", &Events::time()), of("s", &Events::end())]
                .into_iter()
                .chain(flag.map(|it| of("s", &it.column))),
            FirstEnd::Open => [stamp, self.open_end(validity)].into_iter().chain(flag.map(|it| self.flag(&it.current))),
            FirstEnd::Bound => {
                [stamp, self.bound(2, SqlType::INSTANT)].into_iter().chain(flag.map(|it| self.flag(&it.ended)))
            }
        };
        values.extend(validity.columns().zip(period));
        format!(
            "INSERT INTO {} ({})\nSELECT {}\nFROM {diff} AS s\n{rows} AND s.{change} IN ({}, {})\nORDER BY {};",
            self.table(&table.target.table.name),
            self.names(values.iter().map(|(name, _)| *name)),
            wrapped(values.iter().map(|(_, value)| value.clone())),
            Change::New.mark(),
            Change::Changed.mark(),
            wrapped(table.slot().iter().map(|column| of("s", &column.name))),
        )
    }
}
