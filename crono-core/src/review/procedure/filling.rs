//! The rows that a statement of a procedure inserts.

use crate::model::{Name, TableName};
use crate::review::DEEPEST_VIEW;
use crate::review::region::Region;
use crate::typed::{Action, Body, Outline, Query, Select, SourceKind, Statement, Value};

pub struct Filling<'a> {
    pub table: &'a TableName,
    /// The query's items fill these columns. The list is empty for a standard `MERGE`.
    pub names: Vec<Name>,
    pub query: Query,
    pub rows: Region,
    /// A load with a key also reads the rows that tie with its watermark.
    pub has_key: bool,
}

impl<'a> Filling<'a> {
    /// `outline` is that of the statement, if it is a load.
    pub fn of(statement: &'a Statement, outline: Option<&'a Outline>) -> Option<Self> {
        let (table, names, query): (_, Vec<Name>, _) = match (statement, outline) {
            (Statement::Load(load), Some(outline)) if outline.strategy.inserts() => {
                (&outline.target, outline.columns.iter().map(|it| it.column.name.clone()).collect(), load.query.clone())
            }
            (Statement::Standard(standard), _) => {
                let names =
                    if let Action::InsertQuery(names, _) = &standard.action { names.clone() } else { Vec::new() };
                (&standard.target.name, names, standard.inserted_rows()?)
            }
            _ => return None,
        };
        let has_key = outline.is_some_and(|outline| outline.key().next().is_some());
        Some(Self { table, rows: Region::of_selects(&names, &query.selects()), names, query, has_key })
    }

    pub fn appends(&self) -> bool {
        !self.has_key && !self.names.is_empty()
    }

    pub fn has_only_listed_rows(&self) -> bool {
        self.query.selects().iter().all(|select| select.from.is_none())
    }

    /// Returns how many of the rows come from no stored table. `body` has the statements that fill temporary ones.
    pub fn listed_rows(&self, body: &Body) -> u64 {
        listed_rows(&self.query, body, &mut Vec::new())
    }
}

/// `counted` holds the temporary tables whose rows have been counted.
fn listed_rows<'b>(query: &'b Query, body: &'b Body, counted: &mut Vec<&'b TableName>) -> u64 {
    let of_select = |select: &'b Select| {
        let Some(from) = &select.from else { return 1 };
        if from.is_joined() || select.items.iter().any(|item| item.value.find(&Value::is_aggregate).is_some()) {
            return 0;
        }
        match &from.first.kind {
            SourceKind::Derived(query) => listed_rows(query, body, counted),
            SourceKind::Table(table, _)
                if table.is_temporary() && !counted.contains(&table) && counted.len() < DEEPEST_VIEW =>
            {
                counted.push(table);
                let statements = body.standard_statements().filter(|standard| standard.target.name == *table);
                let counts = statements.map(|standard| match &standard.action {
                    Action::InsertRows(insertion) => insertion.rows.len() as u64,
                    Action::InsertQuery(_, query) => listed_rows(query, body, counted),
                    _ => 0,
                });
                counts.sum()
            }
            _ => 0,
        }
    };
    query.selects().into_iter().map(of_select).sum()
}
