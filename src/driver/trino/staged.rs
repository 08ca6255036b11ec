//! A table as a transaction sees it: its pinned rows, and the changes that are staged for it.
//!
//! A row has no number here, so a change names the rows that it removes by their values. That is exact, because a
//! statement treats rows with equal values alike. A `MERGE` names them by a key, which spares reading the other columns.

use crono_core::dialect::trino::{TEMPORARY, float_bits};
use crono_core::model::{Column, Family, Fill, Index, Name, SqlType, Table, TableName, listed};
use uuid::Uuid;

use super::SQL;
use super::constraints::Comment;

#[derive(Clone)]
pub struct Staged {
    pub table: Table,
    pub comment: Comment,
    pub column_comments: Vec<(Name, String)>,
    /// It has gained these keys after some of its changes, whose removed rows may therefore lack their columns.
    pub late_keys: Vec<Index>,
    /// This is None if the catalog has no table that this one continues.
    pub stored: Option<Stored>,
    /// The stored table has its files here. It is None until a write needs the table's identities.
    pub location: Option<String>,
    pub base: Base,
    pub changes: Vec<Change>,
    pub naming: Naming,
    pub edit: Edit,
    /// No row of the table has had a greater identity. It is None until a write asks.
    pub last_identity: Option<i64>,
    /// The table now has this many rows. It is None until a write asks.
    pub count: Option<u64>,
}

#[derive(Clone)]
pub struct Stored {
    pub name: TableName,
    /// This is None until the table is pinned, and for one that was never written.
    pub snapshot: Option<i64>,
}

/// The rows that the changes apply to.
#[derive(Clone, PartialEq)]
pub enum Base {
    /// No statement has read them yet.
    Unread,
    Empty,
    Query(String),
    View,
}

/// How the changes name the rows that they remove.
#[derive(Clone, PartialEq)]
pub enum Naming {
    AllValues,
    /// A removed row has only the columns of the table's keys. The commit checks that no two stored rows share its name.
    Key(Index),
}

/// How far the transaction has changed a table's definition.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Edit {
    Nothing,
    Constraints,
    Columns,
    Dropped,
}

/// What one statement has done. Each part is a query that has the table's columns, and always gives the same rows.
#[derive(Clone, Default)]
pub struct Change {
    pub removed: Option<String>,
    pub added: Option<String>,
    pub kind: ChangeKind,
    /// The rows that it adds cannot repeat a value of these keys.
    pub safe_keys: Vec<Index>,
    /// Each row that it adds has a new number in this column, so it repeats no key that has the column either.
    pub numbered: Option<Name>,
    /// No other stored row has the name of one that it removes.
    pub has_unique_names: bool,
    /// It removes a small part of the table, and so few rows that every node can hold their keys.
    pub is_sparse: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ChangeKind {
    /// It adds constants to one of Crono's own tables, which needs no work table. Their identities are greater than `after`.
    Note { after: i64 },
    #[default]
    KeepsKeys,
    /// Rows of other tables may reference a key that it takes away.
    RemovesKeys,
}

pub fn cast(value: &str, ty: SqlType) -> String {
    // Only Trino knows the name of a type that Crono lacks.
    if ty.family() == Family::Opaque { value.to_owned() } else { format!("CAST({value} AS {})", SQL.type_name(ty)) }
}

/// Whether `=` tells the column's values apart, so that Trino can join by their hashes. NaN differs even from itself.
pub fn has_hash(column: &Column) -> bool {
    !matches!(column.ty.family(), Family::Float | Family::Opaque)
}

pub fn union(queries: impl IntoIterator<Item = String>) -> Option<String> {
    queries.into_iter().reduce(|all, next| format!("{all}\nUNION ALL\n{next}"))
}

impl Change {
    pub fn note_after(&self) -> Option<i64> {
        if let ChangeKind::Note { after } = self.kind { Some(after) } else { None }
    }
}

impl Staged {
    pub fn new(table: Table) -> Self {
        Self {
            table,
            comment: Comment { id: Some(Uuid::new_v4().simple().to_string()), ..Comment::default() },
            column_comments: Vec::new(),
            late_keys: Vec::new(),
            stored: None,
            location: None,
            base: Base::Empty,
            changes: Vec::new(),
            naming: Naming::AllValues,
            edit: Edit::Columns,
            last_identity: Some(0),
            count: Some(0),
        }
    }

    pub fn is_temporary(&self) -> bool {
        self.table.name.schema.is(TEMPORARY)
    }

    pub fn is_renamed(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.name != self.table.name)
    }

    /// Returns the name that the table has until the commit's last step.
    pub fn stored_name(&self) -> &TableName {
        self.stored.as_ref().map_or(&self.table.name, |stored| &stored.name)
    }

    pub fn has_other_rows(&self) -> bool {
        !self.changes.is_empty() || self.edit == Edit::Columns
    }

    pub fn note_edit(&mut self, edit: Edit) {
        if self.edit < edit {
            self.edit = edit;
        }
    }

    /// A key with an identity is passed over, since checking it would cost more than it saves.
    pub fn name_rows_by_key(&mut self) {
        let is_plain = |column: &Column| !column.nullable && column.fill != Fill::Identity && has_hash(column);
        let is_usable = |key: &&Index| key.columns.iter().all(|name| self.table.column(name).is_some_and(is_plain));
        self.naming = self.table.indexes.iter().find(is_usable).cloned().map_or(Naming::AllValues, Naming::Key);
    }

    /// Returns a select list with this value for each column.
    pub fn items(&self, value: impl Fn(usize, &Column) -> String) -> String {
        listed(
            self.table
                .columns
                .iter()
                .enumerate()
                .map(|(at, it)| format!("{} AS {}", value(at, it), SQL.quote(&it.name))),
        )
    }

    pub fn nulls(&self) -> String {
        self.items(|_, column| cast("NULL", column.ty))
    }

    /// Returns the query of the rows that the table now has.
    pub fn rows(&self) -> String {
        let kept = match (&self.base, self.removed()) {
            (Base::Query(base), Some(removed)) => Some(self.without(base, &removed)),
            (Base::Query(base), None) => Some(base.clone()),
            _ => None,
        };
        union(kept.into_iter().chain(self.added())).unwrap_or_else(|| self.no_rows())
    }

    pub fn no_rows(&self) -> String {
        format!("SELECT {} WHERE false", self.nulls())
    }

    pub fn removed(&self) -> Option<String> {
        union(self.changes.iter().filter_map(|change| change.removed.clone()))
    }

    /// Returns the name of each removed row once. `crono_is_stored` is true for those that no earlier change can have added.
    pub fn distinct_removed(&self) -> Option<String> {
        let first_adding = self.changes.iter().position(|change| change.added.is_some()).unwrap_or(usize::MAX);
        let marked = |(at, change): (usize, &Change)| {
            Some(format!("SELECT *, {} AS crono_is_stored FROM ({})", at <= first_adding, change.removed.as_ref()?))
        };
        let rows = union(self.changes.iter().enumerate().filter_map(marked))?;
        let is_in_name = |column: &Column| match &self.naming {
            Naming::Key(key) => key.columns.contains(&column.name),
            Naming::AllValues => true,
        };
        let items = self.items(|_, it| if is_in_name(it) { SQL.quote(&it.name) } else { cast("NULL", it.ty) });
        let name = SQL.names(self.table.columns.iter().filter(|it| is_in_name(it)).map(|it| &it.name));
        let signs = String::from_iter(self.float_bits("r").iter().map(|bits| format!(", {bits}")));
        Some(format!(
            "SELECT {items}, bool_or(crono_is_stored) AS crono_is_stored FROM ({rows}) AS r GROUP BY {name}{signs}"
        ))
    }

    /// Returns the rows that have been added, and not removed since.
    pub fn added(&self) -> Option<String> {
        self.changes.iter().fold(None, |earlier: Option<String>, Change { removed, added, .. }| {
            let kept =
                earlier.map(|rows| removed.as_ref().map_or(rows.clone(), |removed| self.without(&rows, removed)));
            union(kept.into_iter().chain(added.clone()))
        })
    }

    fn without(&self, rows: &str, removed: &str) -> String {
        format!(
            "SELECT k.* FROM ({rows}) AS k\nLEFT JOIN (SELECT *, true AS crono_removed FROM ({removed})) AS r ON {}\nWHERE r.crono_removed IS NULL",
            self.same_row()
        )
    }

    /// Returns the bits of each float in a row's name.
    pub fn float_bits(&self, alias: &str) -> Vec<String> {
        let floats =
            self.table.columns.iter().filter(|it| self.naming == Naming::AllValues && it.ty.family() == Family::Float);
        floats.map(|column| float_bits(&format!("{alias}.{}", SQL.quote(&column.name)))).collect()
    }

    /// Returns the condition under which `k` and `r` are the same row.
    pub fn same_row(&self) -> String {
        let pairs = self.float_bits("k").into_iter().zip(self.float_bits("r"));
        self.equal_rows() + &String::from_iter(pairs.map(|(k, r)| format!(" AND {k} IS NOT DISTINCT FROM {r}")))
    }

    /// Returns the condition under which the names of `k` and `r` are equal. Trino joins by the hashes of its first part.
    pub fn equal_rows(&self) -> String {
        if let Naming::Key(key) = &self.naming {
            return Vec::from_iter(key.columns.iter().map(|name| format!("k.{0} = r.{0}", SQL.quote(name))))
                .join(" AND ");
        }
        let key = self.table.indexes.first().map(|index| &index.columns);
        let is_hashed = |column: &&Column| has_hash(column) && key.is_none_or(|key| key.contains(&column.name));
        let sides = |column: &Column| ["k", "r"].map(|alias| format!("{alias}.{}", SQL.quote(&column.name)));
        let hashed = self.table.columns.iter().filter(is_hashed).map(sides).map(|[k, r]| SQL.null_safe_equal(&k, &r));
        let others =
            self.table.columns.iter().filter(|it| !is_hashed(it)).map(|it| sides(it).join(" IS NOT DISTINCT FROM "));
        hashed.chain(others).collect::<Vec<_>>().join(" AND ")
    }

    /// Gives the table other columns. `value` computes each from a row of the old ones.
    pub fn reshape(&mut self, table: Table, value: impl Fn(&Column) -> String) {
        let rows = self.rows();
        self.table = table;
        self.base = Base::Query(format!("SELECT {} FROM ({rows})", self.items(|_, it| cast(&value(it), it.ty))));
        (self.changes, self.naming) = (Vec::new(), Naming::AllValues);
        self.note_edit(Edit::Columns);
    }
}
