//! Staging a write: the rows that it would remove and add go to a work table, and the table itself stays as it is.

use crono_core::dialect::trino::words::Words;
use crono_core::model::{Column, Effect, Family, Fill, Index, Name, SqlType, TableName, listed};
use uuid::Uuid;

use super::errors::refusal;
use super::resolving::is_constant;
use super::staged::{Base, Change, ChangeKind, Naming, Staged, cast};
use super::statement::{Action, Branch, Settings, Side, Write};
use super::{Connection, SQL, text};
use crate::Error;
use crate::driver::{Queries, cell, unexpected_answer};
use crate::error::Cause;
use crate::value::Value;

/// Up to this many new rows are numbered in their order. More are numbered in buckets, so that no node sees them all.
const ORDERED_ROWS: u64 = 200_000;
const BUCKETS: u32 = 256;

/// What a write does to the rows that meet a condition.
struct Step {
    condition: String,
    effect: Effect,
    values: Vec<(Name, String)>,
}

/// The rows that a write looks at, and what it does to them.
struct Plan {
    /// This follows `FROM`.
    rows: String,
    steps: Vec<Step>,
    /// New rows are numbered by these values, each with its direction.
    order: Vec<(String, String)>,
}

impl Step {
    fn always(effect: Effect, settings: &Settings) -> Self {
        // The compiler allows `DEFAULT` only for a column that declares none.
        let value = |value: &Words| if value.is("DEFAULT") { "NULL".to_owned() } else { value.text().to_owned() };
        Self {
            condition: "true".to_owned(),
            effect,
            values: settings.iter().map(|(name, it)| (name.clone(), value(it))).collect(),
        }
    }

    fn value(&self, column: &Column) -> Option<&String> {
        self.values.iter().find(|(name, _)| *name == column.name).map(|(_, value)| value)
    }
}

/// Returns the value as the column would store it.
fn stored(value: &str, column: &Column, table: &TableName) -> String {
    let message = || text(&format!("NOT NULL constraint failed: {table}.{}", column.name));
    if column.nullable {
        cast(value, column.ty)
    } else {
        format!("coalesce({}, fail({}))", cast(value, column.ty), message())
    }
}

impl Connection {
    pub async fn table_to_change(&mut self, name: &TableName) -> Result<usize, Error> {
        let found = self.find(name).await?;
        let table = found.filter(|&at| self.staged(at).is_ok_and(|staged| staged.base != Base::View));
        table.ok_or_else(|| refusal(&format!("there is no table {name}"), Cause::Other))
    }

    /// Returns how many rows the statement inserts, updates and deletes.
    pub async fn write(&mut self, write: &Write<'_>) -> Result<[u64; 3], Error> {
        let (at, target) = (
            self.table_to_change(&write.table).await?,
            format!("{} AS {}", SQL.table(&write.table), write.alias.text()),
        );
        let filter = |condition: &Option<Words>| condition.map_or("true".to_owned(), |it| it.text().to_owned());
        let single =
            |rows, effect, settings| Plan { rows, steps: vec![Step::always(effect, settings)], order: Vec::new() };
        let plan = match &write.action {
            Action::Insert { columns, rows } => {
                let table = &self.staged(at)?.table;
                let all = table.columns.iter().map(|column| column.name.clone());
                let columns =
                    columns.clone().unwrap_or_else(|| all.filter(|_| rows.after("DEFAULT").is_none()).collect());
                let types =
                    columns.iter().map(|name| table.column(name).map(|column| column.ty)).collect::<Option<Vec<_>>>();
                let types = types.ok_or_else(|| {
                    refusal(&format!("{} lacks one of {}", write.table, listed(&columns)), Cause::Other)
                })?;
                let (plan, constants) = insertion(&columns, &types, *rows).ok_or_else(unexpected_answer)?;
                if let Some(count) = constants.filter(|_| self.is_own_table(at)) {
                    return self.note(at, plan).await.map(|()| [count, 0, 0]);
                }
                plan
            }
            Action::Delete { source: None, condition: None } => return self.empty(at).await.map(|rows| [0, 0, rows]),
            Action::Delete { source: None, condition } => {
                single(format!("{target}\nWHERE {}", filter(condition)), Effect::Delete, &Vec::new())
            }
            // `EXISTS` would put the condition's own subqueries two levels from the target, which Trino refuses.
            Action::Delete { source: Some(source), condition } => {
                let (table, alias, source) = (SQL.table(&write.table), write.alias.text(), source.text());
                let matched =
                    format!("SELECT DISTINCT {alias}.* FROM {target} CROSS JOIN {source} WHERE {}", filter(condition));
                let rows =
                    format!("SELECT k.* FROM {table} AS k JOIN ({matched}) AS r ON {}", self.staged(at)?.same_row());
                single(format!("({rows}) AS {alias}"), Effect::Delete, &Vec::new())
            }
            Action::Update { settings, source, condition } => {
                let joined = source.map(|source| format!(" CROSS JOIN {}", source.text())).unwrap_or_default();
                single(format!("{target}{joined}\nWHERE {}", filter(condition)), Effect::Update, settings)
            }
            Action::Merge { source, on, branches } => {
                let (is_own, staged) = (self.is_own_table(at), self.staged(at)?);
                if staged.changes.is_empty() && !is_own && !staged.is_temporary() {
                    staged.name_rows_by_key();
                }
                merge(write, *source, *on, branches)
            }
        };
        self.find_last_identity(at).await?;
        self.stage(at, write, &plan).await
    }

    /// A table that the transaction has not locked is one of Crono's own, which other loads write at the same time.
    pub fn is_own_table(&self, at: usize) -> bool {
        self.transaction
            .as_ref()
            .is_some_and(|it| !it.tables[at].is_temporary() && !it.locked.contains(&it.tables[at].table.name))
    }

    /// Adds a few constant rows. Their identities come from the clock, so that two loads never pick the same.
    async fn note(&mut self, at: usize, Plan { rows, steps, .. }: Plan) -> Result<(), Error> {
        let first = self.identities_by_clock(at).await?;
        let staged = self.staged(at)?;
        let items = staged.items(|_, column| match (steps.first().and_then(|step| step.value(column)), column.fill) {
            (None, Fill::Identity) => format!("{first} + n.crono_place"),
            (value, _) => stored(value.map_or("NULL", |value| value), column, &staged.table.name),
        });
        staged.changes.push(Change {
            added: Some(format!("SELECT {items} FROM {rows}")),
            kind: ChangeKind::Note,
            ..Change::default()
        });
        Ok(())
    }

    async fn identities_by_clock(&mut self, at: usize) -> Result<i64, Error> {
        if self.staged(at)?.table.identity().is_none() {
            return Ok(0);
        }
        let random = i64::from(Uuid::new_v4().as_fields().0 % 500_000);
        Ok(self.now().await?.and_utc().timestamp_millis() * 1_000_000 + random)
    }

    async fn empty(&mut self, at: usize) -> Result<u64, Error> {
        self.find_last_identity(at).await?;
        let rows = self.pinned(at).await?.rows();
        let count = cell(&self.rows(&format!("SELECT count(*) FROM ({rows})")).await?, 0, Value::count)?;
        let staged = self.staged(at)?;
        let removed = if let Base::Query(base) = &staged.base { Some(base.clone()) } else { None };
        if count > 0 {
            staged.changes = vec![Change { removed, kind: ChangeKind::RemovesKeys, ..Change::default() }];
        }
        Ok(count)
    }

    /// This comes before the first write, which may remove the row that has the greatest identity.
    pub async fn find_last_identity(&mut self, at: usize) -> Result<(), Error> {
        let staged = self.pinned(at).await?;
        if let (Some(identity), None) = (staged.table.identity(), staged.last_identity) {
            let (column, rows, id) = (identity.name.clone(), staged.rows(), staged.comment.id.clone());
            let last = self.greatest(&column, &rows).await?.max(self.last_reserved(&id).await?);
            self.staged(at)?.last_identity = Some(last);
        }
        Ok(())
    }

    async fn greatest(&mut self, column: &Name, rows: &str) -> Result<i64, Error> {
        let rows = self
            .rows(&format!("SELECT CAST(greatest(coalesce(max({}), 0), 0) AS bigint) FROM ({rows})", SQL.quote(column)))
            .await?;
        cell(&rows, 0, Value::integer)
    }

    async fn stage(&mut self, at: usize, write: &Write<'_>, plan: &Plan) -> Result<[u64; 3], Error> {
        let staged = self.staged(at)?.clone();
        let (items, is_given) = work_items(&staged, write.alias.text(), plan);
        let query = self.resolved(&format!("{}\nSELECT {items}\nFROM {}", write.with.text(), plan.rows)).await?;
        let (work, rows) = self.store(&query).await?;
        let mut counts = Effect::ALL.map(|effect| if plan.steps[0].effect == effect { rows } else { 0 });
        if plan.steps.len() > 1 && rows > 0 {
            let tallies = listed(Effect::ALL.map(|effect| format!("count_if(crono_effect = {})", effect as usize)));
            let row = self.rows(&format!("SELECT {tallies} FROM {work}")).await?;
            for (position, count) in counts.iter_mut().enumerate() {
                *count = cell(&row, position, Value::count)?;
            }
        }
        let [inserted, updated, deleted] = counts;
        let select = |items: String, test: &str| format!("SELECT {items} FROM {work} WHERE crono_effect {test}");
        let new = |at: usize, otherwise: String| if is_given[at] { format!("new_{at}") } else { otherwise };
        if updated + deleted > 0 {
            let sets = |name: &Name| {
                plan.steps.iter().any(|it| it.effect == Effect::Update && it.values.iter().any(|(set, _)| set == name))
            };
            let safe_keys =
                Vec::from_iter(staged.table.indexes.iter().filter(|key| !key.columns.iter().any(sets)).cloned());
            let removes_keys = deleted > 0 || safe_keys.len() < staged.table.indexes.len();
            self.staged(at)?.changes.push(Change {
                removed: Some(select(staged.items(|at, _| format!("old_{at}")), "> 0")),
                added: (updated > 0).then(|| select(staged.items(|at, _| new(at, format!("old_{at}"))), "= 1")),
                kind: if removes_keys { ChangeKind::RemovesKeys } else { ChangeKind::KeepsKeys },
                safe_keys,
            });
        }
        if inserted > 0 {
            let rows = select("*".to_owned(), "= 0");
            let identity = staged.table.columns.iter().position(|column| column.fill == Fill::Identity);
            let last = if self.is_own_table(at) {
                self.identities_by_clock(at).await?
            } else {
                staged.last_identity.unwrap_or(0)
            };
            let (number, rows) = match identity.filter(|&at| !is_given[at]) {
                Some(_) => numbering(&staged, &is_given, plan, (rows, inserted)),
                None => (String::new(), format!("({rows})")),
            };
            let items = staged.items(|at, column| {
                new(
                    at,
                    cast(
                        &if Some(at) == identity { format!("{last} + {number}") } else { "NULL".to_owned() },
                        column.ty,
                    ),
                )
            });
            let added = format!("SELECT {items} FROM {rows}");
            let greatest = match identity {
                Some(at) if is_given[at] => self.greatest(&staged.table.columns[at].name, &added).await?,
                _ => last.saturating_add_unsigned(inserted),
            };
            let staged = self.staged(at)?;
            staged.last_identity = identity.map(|_| last.max(greatest));
            let numbered = identity.filter(|&at| !is_given[at]).map(|at| &staged.table.columns[at].name);
            let is_numbered = |key: &&Index| numbered.is_some_and(|name| key.columns.contains(name));
            let safe_keys = staged.table.indexes.iter().filter(is_numbered).cloned().collect();
            staged.changes.push(Change { added: Some(added), safe_keys, ..Change::default() });
        }
        Ok(counts)
    }
}

/// Returns the plan of an `INSERT`, and the number of its rows if they are all constants.
fn insertion(columns: &[Name], types: &[SqlType], rows: Words) -> Option<(Plan, Option<u64>)> {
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
    Some((Plan { rows: format!("({query}) AS n ({})", listed(names)), steps, order }, constants))
}

fn merge(write: &Write, source: Words, on: Words, branches: &[Branch]) -> Plan {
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
    let rows = format!(
        "(SELECT *, true AS crono_found FROM {}) AS {alias}\n{join} JOIN ((SELECT true AS found) AS crono_source CROSS JOIN {}) ON {}\nWHERE {}",
        SQL.table(&write.table),
        source.text(),
        on.text(),
        Vec::from_iter(steps.iter().map(|step| step.condition.as_str())).join(" OR "),
    );
    Plan { rows, steps, order: Vec::new() }
}

/// Returns the columns of a write's work table, and whether that has a new value for each column of the table.
fn work_items(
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

/// Returns each new row's number from 1, and what follows `FROM` to compute it. The order leaves ties only among equal
/// rows, so every statement that reads them sees the same numbers.
fn numbering(staged: &Staged, is_given: &[bool], plan: &Plan, (rows, count): (String, u64)) -> (String, String) {
    let asked = plan.order.iter().enumerate().map(|(at, (_, direction))| format!("order_{at} {direction}"));
    let others =
        staged.table.columns.iter().enumerate().filter(|(at, it)| is_given[*at] && it.ty.family() != Family::Opaque);
    let place = |name: &Name| staged.table.columns.iter().position(|column| column.name == *name);
    let keys =
        staged.table.indexes.iter().flat_map(|index| &index.columns).filter_map(place).filter(|at| is_given[*at]);
    let columns = keys.chain(others.map(|(at, _)| at)).map(|at| format!("new_{at} NULLS FIRST"));
    let order = listed(asked.chain(columns).chain(["crono_effect".to_owned()]));
    if count <= ORDERED_ROWS {
        return (format!("row_number() OVER (ORDER BY {order})"), format!("({rows})"));
    }
    let starts = format!(
        "SELECT crono_bucket, sum(count(*)) OVER (ORDER BY crono_bucket) - count(*) AS crono_start FROM ({rows}) GROUP BY 1"
    );
    let number = format!("crono_start + row_number() OVER (PARTITION BY crono_bucket ORDER BY {order})");
    (number, format!("({rows}) JOIN ({starts}) USING (crono_bucket)"))
}
