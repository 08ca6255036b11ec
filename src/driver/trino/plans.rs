//! A write as a query, which gives each row that it would remove or add.

use crono_core::dialect::trino::words::Words;
use crono_core::model::{Column, Effect, Family, Index, Name, SqlType, Table, TableName, listed};

use super::numbering::BUCKETS;
use super::resolving::is_constant;
use super::staged::{Naming, Staged, cast};
use super::statement::{Branch, Settings, Side, Write};
use super::{SQL, text};

/// What a write does to the rows that meet a condition.
pub struct Step {
    pub condition: String,
    pub effect: Effect,
    pub values: Vec<(Name, String)>,
}

/// The rows that a write looks at, and what it does to them.
pub struct Plan {
    /// This follows `FROM`.
    pub rows: String,
    pub steps: Vec<Step>,
    /// New rows are numbered by these values, each with its direction.
    pub order: Vec<(String, String)>,
    pub matches: Matches,
}

/// Which of a plan's rows count.
pub enum Matches {
    All,
    /// A join may find a row of the table twice. It is changed once, as on the other engines, and is told by its `crono_row_tag`.
    FirstOfEach,
}

impl Step {
    pub fn always(effect: Effect, settings: &Settings) -> Self {
        // The compiler allows `DEFAULT` only for a column that declares none.
        let value = |value: &Words| if value.is("DEFAULT") { "NULL".to_owned() } else { value.text().to_owned() };
        Self {
            condition: "true".to_owned(),
            effect,
            values: settings.iter().map(|(name, it)| (name.clone(), value(it))).collect(),
        }
    }

    pub fn value(&self, column: &Column) -> Option<&String> {
        self.values.iter().find(|(name, _)| *name == column.name).map(|(_, value)| value)
    }
}

impl Plan {
    /// Returns the query that gives the work table these columns.
    pub fn query(&self, write: &Write, items: &str) -> String {
        let (with, alias, rows) = (write.with.text(), write.alias.text(), &self.rows);
        match self.matches {
            Matches::All => format!("{with}\nSELECT {items}\nFROM {rows}"),
            Matches::FirstOfEach => {
                let place = format!("row_number() OVER (PARTITION BY {alias}.crono_row_tag) AS crono_match");
                format!("{with}\nSELECT * FROM (SELECT {items}, {place}\nFROM {rows}) WHERE crono_match = 1")
            }
        }
    }

    /// Returns the values of a key that each row of the work table has, or had.
    pub fn key_in_work(&self, table: &Table, key: &Index) -> String {
        let inserts = |step: &Step| step.effect == Effect::Insert;
        let places = table.columns.iter().enumerate().filter(|(_, column)| key.columns.contains(&column.name));
        listed(places.map(|(at, _)| match (self.steps.iter().all(inserts), self.steps.iter().any(inserts)) {
            (true, _) => format!("new_{at}"),
            (false, true) => format!("coalesce(old_{at}, new_{at})"),
            (false, false) => format!("old_{at}"),
        }))
    }
}

/// Returns the value as the column would store it.
pub fn stored(value: &str, column: &Column, table: &TableName) -> String {
    let message = || text(&format!("NOT NULL constraint failed: {table}.{}", column.name));
    if column.nullable {
        cast(value, column.ty)
    } else {
        format!("coalesce({}, fail({}))", cast(value, column.ty), message())
    }
}

/// Returns the plan of an `INSERT`, and the number of its rows if they are all constants.
pub fn insertion(columns: &[Name], types: &[SqlType], rows: Words) -> Option<(Plan, Option<u64>)> {
    let mut names = Vec::from_iter((0..columns.len()).map(|at| format!("value_{at}")));
    let values = columns.iter().cloned().zip(names.iter().map(|name| format!("n.{name}"))).collect();
    let (mut order, mut constants) = (Vec::new(), None);
    let query = match rows.after("VALUES").or(rows.after("DEFAULT VALUES").map(|_| Words::of("()"))) {
        Some(list) => {
            let rows: Vec<Vec<Words>> =
                list.split(",").into_iter().map(|row| Some(row.group()?.0.split(","))).collect::<Option<_>>()?;
            constants = rows.iter().flatten().all(|value| is_constant(*value)).then_some(rows.len() as u64);
            let value =
                |(value, ty): (&Words, &SqlType)| cast(if value.is("DEFAULT") { "NULL" } else { value.text() }, *ty);
            let row = |(row, place): (&Vec<Words>, u64)| {
                format!("({})", listed(row.iter().zip(types).map(value).chain([place.to_string()])))
            };
            names.push("crono_place".to_owned());
            order.push(("n.crono_place".to_owned(), String::new()));
            format!("VALUES {}", listed(rows.iter().zip(1..).map(row)))
        }
        None => {
            // Trino drops the order of a subquery, so the values that it sorts by are passed on as columns.
            let (select, sorting) = rows.until(&["ORDER"]);
            let ((list, from), mut added) = (select.until(&["FROM", "WHERE"]), String::new());
            let (keys, paging) = sorting.after("ORDER BY").unwrap_or_default().until(&["OFFSET", "LIMIT"]);
            for (value, direction) in keys.split(",").into_iter().map(|key| key.until(&["DESC", "NULLS"])) {
                let position = value.text().parse::<usize>().unwrap_or_else(|_| {
                    added += &format!(", {} AS crono_order_{}", value.text(), names.len());
                    names.push(format!("value_{}", names.len()));
                    names.len()
                });
                order.push((format!("n.value_{}", position.checked_sub(1)?), direction.text().to_owned()));
            }
            let sorting = if paging.is_empty() { "" } else { sorting.text() };
            format!("{}{added}\n{}\n{sorting}", list.text(), from.text())
        }
    };
    let steps = vec![Step { condition: "true".to_owned(), effect: Effect::Insert, values }];
    Some((Plan { rows: format!("({query}) AS n ({})", listed(names)), steps, order, matches: Matches::All }, constants))
}

/// Trino cannot broadcast a join that keeps the source's other rows. If the join is by `joined_column`, it is given only
/// those rows of the target that have one of the source's values.
pub fn merge(write: &Write, (source, on): (Words, Words), branches: &[Branch], joined_column: Option<&Name>) -> Plan {
    let (alias, has) = (write.alias.text(), |side| branches.iter().any(|branch| branch.side == side));
    let step = |Branch { side, condition, effect, settings }: &Branch| {
        let side = match side {
            Side::Both => format!("{alias}.crono_found AND crono_source.found"),
            Side::Source => format!("{alias}.crono_found IS NULL"),
            Side::Target => "crono_source.found IS NULL".to_owned(),
        };
        Step {
            condition: format!("{side} AND ({})", condition.map_or("true", Words::text)),
            ..Step::always(*effect, settings)
        }
    };
    let join = match (has(Side::Source), has(Side::Target)) {
        (true, true) => "FULL",
        (true, false) => "RIGHT",
        (false, true) => "LEFT",
        (false, false) => "INNER",
    };
    let steps = Vec::from_iter(branches.iter().map(step));
    let filter = joined_column.filter(|_| join == "RIGHT").map(|column| SQL.quote(column));
    let filter = filter
        .map(|column| format!(" WHERE {column} IN (SELECT s.{column} FROM {})", source.text()))
        .unwrap_or_default();
    let rows = format!(
        "(SELECT *, true AS crono_found FROM {}{filter}) AS {alias}\n{join} JOIN ((SELECT true AS found) AS crono_source CROSS JOIN {}) ON {}\nWHERE {}",
        SQL.table(&write.table),
        source.text(),
        on.text(),
        Vec::from_iter(steps.iter().map(|step| step.condition.as_str())).join(" OR "),
    );
    Plan { rows, steps, order: Vec::new(), matches: Matches::All }
}

/// Returns the columns of a write's work table, and whether that has a new value for each column of the table.
pub fn work_items(
    Staged { table, naming, .. }: &Staged,
    alias: &str,
    Plan { steps, order, .. }: &Plan,
) -> (String, Vec<bool>) {
    let by_step = |value: &dyn Fn(&Step) -> String| match &steps[..] {
        [only] => value(only),
        _ => format!(
            "CASE {}END",
            String::from_iter(steps.iter().map(|it| format!("WHEN {} THEN {} ", it.condition, value(it))))
        ),
    };
    let mut items = vec![format!("{} AS crono_effect", by_step(&|step| (step.effect as usize).to_string()))];
    items.extend(table.identity().map(|_| format!("random({BUCKETS}) AS crono_bucket")));
    items.extend(
        order
            .iter()
            .enumerate()
            .map(|(at, (value, _))| format!("{value} AS order_{at}"))
            .filter(|_| table.identity().is_some()),
    );
    let mut is_given = Vec::new();
    for (at, column) in table.columns.iter().enumerate() {
        let old = format!("{alias}.{}", SQL.quote(&column.name));
        let new = |step: &Step| match (step.value(column), step.effect) {
            (Some(value), _) => stored(value, column, &table.name),
            (None, Effect::Insert) => stored("NULL", column, &table.name),
            (None, Effect::Update) => old.clone(),
            (None, Effect::Delete) => cast("NULL", column.ty),
        };
        is_given.push(
            steps.iter().any(|it| it.value(column).is_some() || it.effect == Effect::Insert && column.is_required()),
        );
        let is_kept = !is_given[at] && steps.iter().any(|step| step.effect == Effect::Update);
        let is_keyed = table.indexes.iter().any(|key| key.columns.contains(&column.name));
        let former = match naming {
            Naming::Key(key) if key.columns.contains(&column.name) => by_step(&|step| match step.effect {
                Effect::Insert => old.clone(),
                Effect::Update | Effect::Delete => stored(&old, column, &table.name),
            }),
            Naming::Key(_) if !is_kept && !is_keyed && column.ty.family() != Family::Opaque => cast("NULL", column.ty),
            Naming::Key(_) | Naming::AllValues => old.clone(),
        };
        items.extend(steps.iter().any(|step| step.effect != Effect::Insert).then(|| format!("{former} AS old_{at}")));
        items.extend(is_given[at].then(|| format!("{} AS new_{at}", by_step(&new))));
    }
    (listed(items), is_given)
}
