//! What is known of the rows of a table or a query.

use std::collections::{HashMap, HashSet};

use super::origin::{Form, Origin};
use crate::check::Tables;
use crate::diagnostic::Span;
use crate::model::{Comparison, Fill, IndexKind, Name, SqlType, TableName};

#[derive(Clone, Default)]
pub struct Rows {
    pub columns: Vec<Origin>,
    pub positions: HashMap<Name, usize>,
    /// The table whose columns these rows also have.
    pub stored: Option<Stored>,
    pub selection: Selection,
}

#[derive(Clone)]
pub enum Stored {
    Source(TableName),
    Target,
}

/// Which rows there are, apart from their columns.
#[derive(Clone, Default)]
pub struct Selection {
    /// Whether the rows come from a table other than the load's own target.
    pub has_source: bool,
    pub has_target: bool,
    /// Whether there are no rows while the target is empty.
    pub needs_target: bool,
    /// Whether a condition, a join or a limit may leave out rows.
    pub is_narrowed: bool,
    /// Whether an equality picks some of the target's rows.
    pub is_pinned: bool,
    /// Whether some condition leaves out every row that an earlier run loaded.
    pub excludes_loaded: bool,
    pub hidings: Vec<Hiding>,
    pub matches: Vec<Match>,
}

/// Columns of two tables that must be equal, so that a row is dropped while the other table lacks its match.
#[derive(Clone, PartialEq)]
pub struct Match {
    pub sides: [Origin; 2],
    pub span: Span,
}

/// A condition that hides other rows on each run.
#[derive(Clone)]
pub struct Hiding {
    pub cause: Cause,
    pub keeper: Keeper,
    pub span: Span,
    /// The condition's operands, with the one that differs between rows first where it compares two.
    pub operands: Vec<Origin>,
    pub operator: Option<Comparison>,
    /// The values of a row that decide whether it is hidden.
    pub tested: Vec<Origin>,
    /// The values that grow as rows arrive.
    pub cursors: Vec<Origin>,
}

/// Where the value is kept by which a condition hides rows.
#[derive(Clone, PartialEq)]
pub enum Keeper {
    Target,
    Elsewhere,
    /// An earlier load has left the rows out of this table.
    Earlier(TableName),
    /// The record of loaded files hides the old files of this table.
    Files(TableName),
}

impl Hiding {
    pub fn new(cause: Cause, span: Span, tested: Vec<Origin>) -> Self {
        Self {
            cause,
            keeper: Keeper::Target,
            span,
            operands: tested.clone(),
            operator: None,
            tested,
            cursors: Vec::new(),
        }
    }

    /// Whether a value is made of the columns that grow as rows arrive, and of no others.
    pub fn is_cursor(&self, origin: &Origin) -> bool {
        let (columns, cursors) = (origin.columns(), self.cursors.iter().flat_map(Origin::columns).collect::<Vec<_>>());
        !columns.is_empty() && columns.iter().all(|column| cursors.contains(column))
    }
}

impl Match {
    pub fn between(first: &Origin, second: &Origin, span: Span) -> Option<Self> {
        let ([first], [second]) = (&first.columns()[..], &second.columns()[..]) else { return None };
        (first.stored()?.0 != second.stored()?.0).then(|| Self { sides: [(*first).clone(), (*second).clone()], span })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Watermark,
    /// Anything else that is read from the load's own target.
    Target,
    Parameter,
    /// The clock, or a value that is looked up in another table.
    Time,
}

impl Rows {
    pub fn column(&self, name: &Name, ty: SqlType, span: Span) -> Origin {
        if let Some(origin) = self.positions.get(name).and_then(|&position| self.columns.get(position)) {
            return origin.clone();
        }
        let form = match &self.stored {
            Some(Stored::Source(table)) => Form::Source(table.clone(), name.clone()),
            Some(Stored::Target) => Form::Target(name.clone()),
            None => Form::Other(name.to_string()),
        };
        Origin::new(form, Vec::new(), ty, span)
    }

    pub fn push(&mut self, name: Option<&Name>, origin: Origin) {
        self.positions.extend(name.map(|name| (name.clone(), self.columns.len())));
        self.columns.push(origin);
    }
}

impl Selection {
    pub fn hidden_by(&self, cause: Cause) -> Option<&Hiding> {
        self.hidings.iter().find(|hiding| hiding.cause == cause)
    }

    pub fn has_anti_join_to_target(&self) -> bool {
        self.hidden_by(Cause::Target).is_some() && self.excludes_loaded
    }

    /// Whether the load's own target gives these rows, or decides which they are.
    pub fn reads_target(&self) -> bool {
        let is_by_target =
            |it: &Hiding| matches!(it.cause, Cause::Watermark | Cause::Target) && it.keeper == Keeper::Target;
        self.has_target || self.hidings.iter().any(is_by_target)
    }

    pub fn watermarks(&self) -> impl Iterator<Item = &Hiding> {
        self.hidings.iter().filter(|hiding| hiding.cause == Cause::Watermark)
    }

    /// A named query that is read twice brings the same condition twice.
    pub fn hide(&mut self, hiding: Hiding) {
        let is_same =
            |known: &Hiding| (known.cause, known.span, &known.keeper) == (hiding.cause, hiding.span, &hiding.keeper);
        match self.hidings.iter_mut().find(|known| is_same(known)) {
            Some(known) => {
                let more: Vec<Origin> = hiding.tested.into_iter().filter(|it| !known.tested.contains(it)).collect();
                known.tested.extend(more);
            }
            None => self.hidings.push(hiding),
        }
    }

    /// Adds rows that are kept beside these, or that each of these must match.
    pub fn include(&mut self, other: &Self) {
        self.has_source |= other.has_source;
        self.has_target |= other.has_target;
        self.is_narrowed |= other.is_narrowed;
        self.is_pinned |= other.is_pinned;
        other.hidings.iter().for_each(|hiding| self.hide(hiding.clone()));
        other.matches.iter().for_each(|required| self.require(required.clone()));
    }

    /// One match between two tables says all that a second would.
    pub fn require(&mut self, required: Match) {
        let tables = |it: &Match| it.sides.clone().map(|side| side.stored().map(|(table, _)| table.clone()));
        if !self.matches.iter().any(|known| tables(known) == tables(&required)) {
            self.matches.push(required);
        }
    }
}

/// The values that are the same in all rows of a group or of a window's partition.
pub struct Shared {
    known: HashMap<u64, bool>,
    /// The tables of which each group has one row.
    tables: HashSet<TableName>,
}

impl Shared {
    pub fn of(groups: &[Origin], equalities: &[(Origin, Origin)], tables: Tables) -> Self {
        let mut values: Vec<&Origin> = groups.iter().collect();
        let mut shared = Self { known: HashMap::new(), tables: HashSet::new() };
        loop {
            shared.known = values.iter().map(|value| (value.fingerprint, true)).collect();
            let stored: HashSet<(&TableName, &Name)> = values.iter().filter_map(|value| value.stored()).collect();
            for table in stored.iter().filter_map(|(table, _)| tables.get(table)) {
                let mut keys = table.indexes.iter().filter(|index| index.kind != IndexKind::NonUnique);
                if keys.any(|key| key.columns.iter().all(|name| stored.contains(&(&table.name, name)))) {
                    shared.tables.insert(table.name.clone());
                }
            }
            let count = values.len();
            for (known, other) in equalities.iter().flat_map(|(left, right)| [(left, right), (right, left)]) {
                if shared.has(known) && !values.contains(&other) {
                    values.push(other);
                }
            }
            if values.len() == count {
                return shared;
            }
        }
    }

    /// This is for the groups of a source that replace those of a target. A value that must equal a parameter, or a
    /// column of the target, may still differ among the source's rows of such a group.
    pub fn of_groups(groups: &[Origin], equalities: &[(Origin, Origin)], tables: Tables) -> Self {
        let among_rows = equalities.iter().filter(|(left, right)| left.traits.varies && right.traits.varies);
        Self::of(groups, &Vec::from_iter(among_rows.cloned()), tables)
    }

    pub fn has(&mut self, value: &Origin) -> bool {
        if let Some(&is_shared) = self.known.get(&value.fingerprint) {
            return is_shared;
        }
        let is_shared = match &value.form {
            _ if !value.traits.varies => true,
            Form::Source(table, _) => self.tables.contains(table),
            Form::Aggregate(_) | Form::Window(_) => false,
            _ => value.operands.iter().all(|operand| self.has(operand)),
        };
        self.known.insert(value.fingerprint, is_shared);
        is_shared
    }

    /// Whether the condition hides each group whole or not at all.
    pub fn decides(&mut self, hiding: &Hiding) -> bool {
        hiding.tested.iter().all(|value| self.has(value))
    }
}

/// Whether no two rows of a source can share this value.
pub fn is_unique(origin: &Origin, tables: Tables) -> bool {
    let Some((table, name)) = origin.stored().and_then(|(table, name)| Some((tables.get(table)?, name))) else {
        return origin.ty == SqlType::RowVersion;
    };
    table.column(name).is_some_and(|column| column.fill == Fill::Identity || column.ty == SqlType::RowVersion)
        || table.indexes.iter().any(|index| index.is_key() && index.is_on(std::slice::from_ref(name)))
}
