//! A syntax tree and the known tables to a typed tree, or diagnostics. This stage knows nothing of
//! engines.
//!
//! A method that returns `None` has reported why, or has met something that was reported before.
//! Siblings are checked before either result is looked at, so that all errors come at once.

mod assertion;
mod assignment;
mod body;
mod budget;
mod bytes;
mod call;
mod coerce;
mod collation;
mod column;
mod common;
mod condition;
mod derived;
mod events;
mod files;
mod formula;
mod from;
mod gaps;
mod grouping;
mod hints;
mod imports;
mod join;
mod load;
mod load_options;
mod members;
mod merge;
mod moments;
mod operator;
mod order;
mod output;
mod own_view;
mod percentiles;
mod period;
mod pivot;
mod procedure;
mod quantifiers;
mod query;
mod reach;
mod renames;
mod result;
mod scope;
mod select;
mod set;
mod snowflake;
mod standard;
mod table;
mod table_call;
mod tables;
mod time_zones;
mod totals;
mod value;
mod variables;
mod versions;
mod view;
mod xml_text;

use std::collections::{HashMap, HashSet};

pub use body::{Checked, Describe, check_body};
pub use reach::{CURSOR, Reachable};
pub use result::check_query;
pub use tables::{KnownTarget, Tables};
pub use view::type_computed_columns;
use view::view_query;

use crate::diagnostic::Diagnostic;
use crate::model::{Engine, Name, Parameter, Table, TableName};
use crate::syntax::SelectItem;
use crate::typed::{CommonTable, Imported, Snowflake};
use variables::Variable;

struct Checker<'a> {
    tables: Tables<'a>,
    /// This is the target of the load that is being checked, or of the next one.
    target: Option<TableName>,
    /// The body's own loads write these tables.
    load_targets: HashSet<TableName>,
    variables: Vec<Variable>,
    progress: procedure::Progress<'a>,
    /// The aliases given out so far.
    aliases: HashSet<Name>,
    snowflakes: Vec<Snowflake>,
    common_tables: Vec<common::Common>,
    /// This holds, for each `WITH` query checked so far, by where it is named, how many members come before its
    /// recursion.
    anchor_counts: HashMap<usize, usize>,
    max_recursion: u16,
    materialized_count: usize,
    unversioned_joins: Vec<versions::UnversionedJoin>,
    /// The options of the load that is being checked add these items to each outermost select list.
    event_items: Vec<SelectItem>,
    /// The tables that the body reads, each with just the columns that it reads.
    sources: Vec<Table>,
    imports: Vec<Imported>,
    /// Whether some SQL leaves out its handling of NULL, for a value that cannot be NULL.
    relies_on_not_null: bool,
    reads_target: bool,
    /// Whether the body is a procedure or has the heading of one, and so may have been pasted from T-SQL.
    is_script: bool,
    /// Whether an `AT TIME ZONE` has been checked, whose offset some engine does not keep.
    has_lost_zone: bool,
    read_columns: Vec<Name>,
    diagnostics: Vec<Diagnostic>,
    budget: budget::Budget,
    /// The view or the computed column that is being read, or `None` in a load's own text.
    definition: Option<view::Definition>,
}

impl<'a> Checker<'a> {
    fn new(tables: Tables<'a>, parameters: &[Parameter]) -> Self {
        Self {
            tables,
            target: None,
            load_targets: HashSet::new(),
            progress: procedure::Progress::default(),
            variables: parameters.iter().map(Into::into).collect(),
            aliases: HashSet::new(),
            snowflakes: Vec::new(),
            common_tables: Vec::new(),
            anchor_counts: HashMap::new(),
            max_recursion: CommonTable::MAX_RECURSION,
            materialized_count: 0,
            unversioned_joins: Vec::new(),
            event_items: Vec::new(),
            sources: Vec::new(),
            imports: Vec::new(),
            relies_on_not_null: false,
            reads_target: false,
            is_script: false,
            has_lost_zone: false,
            read_columns: Vec::new(),
            diagnostics: Vec::new(),
            budget: budget::Budget::default(),
            definition: None,
        }
    }

    /// Returns the engines that must be able to run what is being checked.
    fn engines(&self) -> &'a [Engine] {
        if self.definition.is_some() { &[] } else { &self.tables.config().engines.0 }
    }

    /// Returns the first of those engines that must be told how to compute what SQL Server has built in.
    fn other_engine(&self) -> Option<Engine> {
        self.engines().iter().copied().find(|engine| *engine != Engine::SqlServer)
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    fn accept<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.report(diagnostic)).ok()
    }

    /// Checks every item, even after one has failed.
    fn each<T, U>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut check: impl FnMut(&mut Self, T) -> Option<U>,
    ) -> Option<Vec<U>> {
        let results: Vec<Option<U>> =
            items.into_iter().map(|item| if self.has_stopped() { None } else { check(self, item) }).collect();
        results.into_iter().collect()
    }

    /// Checks a part that may be left out.
    fn optional<T, U>(&mut self, part: Option<T>, check: impl FnOnce(&mut Self, T) -> Option<U>) -> Option<Option<U>> {
        match part {
            Some(part) => check(self, part).map(Some),
            None => Some(None),
        }
    }
}
