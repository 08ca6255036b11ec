//! A snapshot's tables, views, types and keys. This stage knows nothing of loads.

mod digest;
mod functions;
mod procedures;
mod project;
mod reading;
mod tables;
mod types;
mod unreadable;
mod views;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::model::{Name, OpaqueType, SqlType, Table, TableName};
use crate::syntax::Identifier;
use crate::syntax::snapshot::sqlcmd::{Variables, substitute};
pub use functions::DeclaredFunction;
pub use procedures::{DeclaredParameter, Heading};
pub use project::Project;
pub use reading::Script;

/// The type of a column that has a [`Gap`].
pub const UNKNOWN: SqlType = SqlType::Opaque(OpaqueType::Unknown);

#[derive(Debug, Default)]
pub struct Catalog {
    entries: Vec<Entry>,
    positions: HashMap<TableName, usize>,
    views: Vec<View>,
    view_positions: HashMap<TableName, usize>,
    functions: Vec<DeclaredFunction>,
    function_positions: HashMap<TableName, Result<usize, Gap>>,
    procedures: HashMap<TableName, Heading>,
    types: HashMap<TableName, Result<AliasType, Gap>>,
    quoted_schemas: OnceLock<HashSet<Name>>,
    /// The variables of sqlcmd that the snapshot sets.
    pub(crate) variables: Variables,
}

/// A base type, and whether it allows NULL.
type AliasType = (SqlType, bool);

/// A stored table. One that comes from a digest is decoded only once a load needs it.
#[derive(Debug)]
struct Entry {
    name: TableName,
    digest: String,
    read: OnceLock<Option<(Table, Notes)>>,
}

impl Entry {
    fn get(&self) -> Option<&(Table, Notes)> {
        self.read.get_or_init(|| serde_json::from_str(&self.digest).ok()).as_ref()
    }
}

/// Why a type is not known. It is an error only for a load that needs the type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub cause: String,
    /// This names the file and the line of the statement at fault.
    pub place: String,
    pub help: String,
}

/// What the snapshot says of a table's columns beyond their types.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    #[serde(with = "digest::pairs")]
    pub gaps: HashMap<Name, Gap>,
    /// A `*` leaves these columns out.
    pub hidden: HashSet<Name>,
    /// These are the expressions of the computed columns that have yet to be typed.
    #[serde(with = "digest::pairs")]
    pub formulas: HashMap<Name, String>,
    dropped: HashSet<Name>,
    /// The file and the line on which the statement that creates the table starts.
    pub place: String,
}

/// A view or a synonym. Its query is read only once a load needs it.
#[derive(Debug)]
pub struct View {
    pub name: TableName,
    pub kind: ViewKind,
    /// This is the text that follows the view's name.
    pub text: String,
    pub place: String,
    pub columns: OnceLock<Result<(Table, Notes), Gap>>,
    pub(crate) query: OnceLock<Option<crate::typed::Query>>,
    reads: OnceLock<Vec<TableName>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ViewKind {
    Query,
    /// A table with a statement that cannot be read. It keeps its name taken, and its columns are a [`Gap`].
    UnreadableTable,
}

impl View {
    /// `gap` says why it cannot be read, if that is known already.
    fn new(name: TableName, kind: ViewKind, text: String, place: String, gap: Option<Gap>) -> Self {
        let columns = gap.map_or_else(OnceLock::new, |gap| OnceLock::from(Err(gap)));
        Self { name, kind, text, place, columns, query: OnceLock::new(), reads: OnceLock::new() }
    }
}

impl Catalog {
    /// Gives each `$(Name)` in a part of a load's table name the value that the snapshot sets.
    pub(crate) fn with_variables(&self, name: &Name) -> Name {
        if name.as_str().contains("$(") { Name::new(self.text_with_variables(name.as_str())) } else { name.clone() }
    }

    /// Gives each `$(Name)` in a load's string the value that the snapshot sets, as `sqlcmd` would.
    pub(crate) fn text_with_variables(&self, text: &str) -> String {
        substitute(text, &self.variables, text.len() + 8000).unwrap_or_else(|| text.to_owned())
    }

    /// Returns None for a view, and for a name that the snapshot lacks.
    pub fn table(&self, name: &TableName) -> Option<&Table> {
        self.entries.get(*self.positions.get(name)?)?.get().map(|(table, _)| table)
    }

    /// Returns the stored tables. A column whose type could not be worked out is [`UNKNOWN`].
    pub fn tables(&self) -> Vec<&Table> {
        self.entries.iter().filter_map(Entry::get).map(|(table, _)| table).collect()
    }

    pub fn table_names(&self) -> impl ExactSizeIterator<Item = &TableName> {
        self.entries.iter().map(|entry| &entry.name)
    }

    /// Returns the schema as the snapshot spells it, if that puts it in double quotes.
    pub(crate) fn quoted_schema(&self, schema: &Name) -> Option<&Name> {
        let names = || self.table_names().chain(self.views.iter().map(|view| &view.name)).map(|name| &name.schema);
        self.quoted_schemas.get_or_init(|| names().filter(|it| it.keeps_case()).cloned().collect()).get(schema)
    }

    pub fn view(&self, name: &TableName) -> Option<&View> {
        self.views.get(*self.view_positions.get(name)?)
    }

    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// Returns the notes of a table, or of a view whose columns have been worked out.
    pub fn notes(&self, name: &TableName) -> Option<&Notes> {
        match self.positions.get(name) {
            Some(&at) => self.entries.get(at)?.get().map(|(_, notes)| notes),
            None => self.view(name)?.columns.get()?.as_ref().ok().map(|(_, notes)| notes),
        }
    }

    pub(crate) fn entry_mut(&mut self, name: &TableName) -> Option<(&mut Table, &mut Notes)> {
        let at = *self.positions.get(name)?;
        self.entries.get_mut(at)?.read.get_mut()?.as_mut().map(|(table, notes)| (table, notes))
    }

    /// Replaces any view of the same name.
    fn put_view(&mut self, view: View) {
        match self.view_positions.get(&view.name) {
            Some(&at) => self.views[at] = view,
            None => {
                self.view_positions.insert(view.name.clone(), self.views.len());
                self.views.push(view);
            }
        }
    }

    fn add_entry(&mut self, entry: Entry) {
        self.positions.insert(entry.name.clone(), self.entries.len());
        self.entries.push(entry);
    }
}

/// T-SQL cannot quote a collation's name, so it must be a plain word.
pub(crate) fn collation(written: &Identifier) -> Result<Name, Diagnostic> {
    if written.name.is_plain() {
        return Ok(written.name.clone());
    }
    Err(Diagnostic::error(written.span, format!("`{}` is not a collation's name", written.name))
        .help("write one such as `Latin1_General_CI_AS`"))
}
