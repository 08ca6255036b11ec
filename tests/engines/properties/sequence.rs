//! A sequence of runs on one table, and its SQL.

use super::model::{Extra, Limit, Row, Run, Shape, Source, Verb};

/// A column's type, one that it may grow into, and three values as the suite prints them.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub ty: &'static str,
    pub wider: &'static str,
    pub values: [&'static str; 3],
}

#[derive(Debug)]
pub struct Sequence {
    pub shape: Shape,
    /// Of the two key columns, the value and the extra column.
    pub kinds: [Kind; 4],
    pub has_surrogate: bool,
    /// `KEY (A)` in place of `#A`.
    pub lists_key: bool,
    pub is_native_merge: bool,
    /// The day on which the source's types grow.
    pub widens_on: Option<u32>,
    pub runs: Vec<Run>,
}

pub fn when(is_so: bool, words: &str) -> &str {
    if is_so { words } else { "" }
}

impl Sequence {
    pub fn source_table(&self, is_wide: bool) -> String {
        let [a, b, v, x] = self.kinds.map(|kind| if is_wide { kind.wider } else { kind.ty });
        format!("CREATE TABLE src.T (A {a}, B {b}, V {v}, X {x}, Part int)")
    }

    pub fn load(&self, run: &Run) -> String {
        let verb = match run.verb {
            Verb::SoftDelete => "MERGE SOFT DELETE".to_owned(),
            Verb::CloseAbsent => "MERGE HISTORY".to_owned(),
            Verb::UpdateAll => "UPDATE ALL".to_owned(),
            Verb::Delete => "DELETE".to_owned(),
            Verb::Reload => "DELETE AND INSERT".to_owned(),
            Verb::Truncate => "TRUNCATE AND INSERT".to_owned(),
            verb => format!("MERGE {verb:?}"),
        };
        let key = &["A", "B"][..self.shape.key_columns];
        let options = [
            when(self.has_surrogate && run.verb != Verb::Delete, "(Sid)"),
            when(self.lists_key && !key.is_empty(), &format!("KEY ({})", key.join(", "))),
            &run.partition.map(|part| format!("PARTITION (Part = {part})")).unwrap_or_default(),
            when(run.verb == Verb::CloseAbsent, "CLOSE ABSENT"),
            when(run.allow_empty, "ALLOW EMPTY"),
            &match run.max_delete {
                Some(Limit::Rows(limit)) => format!("MAX DELETE {limit}"),
                Some(Limit::Percent(limit)) => format!("MAX DELETE {limit} PERCENT"),
                None => String::new(),
            },
        ]
        .join(" ");
        let [a, b] = ["A", "B"].map(|name| match key.contains(&name) {
            true => format!("{}{name} {}", when(!self.lists_key, "#"), when(self.shape.allows_null_keys, "NULL")),
            false => name.to_owned(),
        });
        let extra = match run.extra {
            Extra::Tracked => "",
            Extra::Untracked => "UNTRACKED",
            Extra::Overwrite => "OVERWRITE",
        };
        format!("{verb} dwh.T {options} SELECT {a}, {b}, Part, V, X {extra} FROM src.T")
    }

    /// As a row of `VALUES`.
    pub fn values(&self, row: &Source) -> String {
        let written = |cell: Option<&str>| match cell {
            Some(text) if text.is_ascii() => format!("'{text}'"),
            Some(text) => format!("N'{text}'"),
            None => "NULL".to_owned(),
        };
        format!("({}, {})", self.cells(row).map(written).join(", "), row.part)
    }

    /// A query of the target, and what it should give for one of the model's rows.
    pub fn reading(&self, keeps_history: bool) -> (String, impl Fn(&Row) -> String) {
        let period = when(keeps_history, ", FechaInicioVigencia, FechaFinVigencia");
        let query = format!("SELECT A, B, V, X, Part, FechaAlta, FechaModificacion, FechaBaja{period} FROM dwh.T");
        (query, move |row: &Row| {
            let day = |day: u32| format!("2026-01-{day:02}");
            let period = format!("|{}|{}", day(row.inserted), row.ended.map_or("9999-12-31".to_owned(), day));
            let audit = [day(row.inserted), day(row.updated), row.deleted.map_or("NULL".to_owned(), day)].join("|");
            let cells = self.cells(&row.data).map(|cell| cell.unwrap_or("NULL")).join("|");
            format!("{cells}|{}|{audit}{}", row.data.part, when(keeps_history, &period))
        })
    }

    fn cells(&self, row: &Source) -> [Option<&str>; 4] {
        let cells = [row.key.0, row.key.1, row.value, row.extra];
        std::array::from_fn(|at| cells[at].map(|cell| self.kinds[at].values[usize::from(cell)]))
    }
}
