//! One walk over a load's typed body. It finds the origin of every value and what hides rows, and
//! gives each comparison with a watermark its full meaning.

mod bounds;
mod calls;
mod combinations;
mod conditions;
mod definitions;
mod files;
mod lists;
mod memory;
mod queries;
mod refill;
mod row_versions;
mod sources;
mod tables;
mod values;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::Company;
use super::origin::Origin;
use super::region::Region;
use super::rows::{Hiding, Match, Rows, Selection};
use crate::diagnostic::Span;
use crate::model::{Name, TableName};
use crate::strategy::{Reads, Strategy};
use crate::typed::{Body, CommonTable, Load, Materialized, Outline, Statement, Watermark};
pub use bounds::Bound;
use combinations::Frame;
use conditions::Place;
pub use conditions::span_of;
pub use files::findings_of;
pub use refill::{Refill, refill_of};

/// What a walk does to a lower bound, beyond letting the first run load everything.
#[derive(Clone, Default)]
pub enum Widening {
    #[default]
    Nothing,
    /// It also lets through the rows that tie with the watermark, and those that have no value to compare.
    Keyed {
        /// The target's columns whose watermarks are NULL while the variable `switch` is 1.
        columns: Vec<Name>,
        switch: Name,
    },
    /// It stays as it is written, but the watermarks of these columns are NULL while the variable `switch` is 1.
    Switched { columns: Vec<Name>, switch: Name },
    /// It stays as it is written, but the watermarks of these columns are read from the memory of events.
    Remembered { columns: Vec<Name> },
}

/// What a walk learns of a load.
#[derive(Default)]
pub struct Findings {
    /// The rows that the load's query gives.
    pub rows: Rows,
    pub bounds: Vec<Bound>,
    /// The watermarks of these bounds are kept in other tables.
    pub foreign_bounds: Vec<Bound>,
    /// What `PARTITION` hides, when it is tested on the query's own rows.
    pub partition: Vec<Hiding>,
    /// Where the rows lie over which each watermark is taken.
    pub pins: Vec<(Name, Region)>,
    /// The variables that an equality picks those rows by.
    pub pinning: Vec<Origin>,
    /// The pairs of values that some join or filter requires to be equal.
    pub equalities: Vec<(Origin, Origin)>,
    /// A limit some way above a watermark.
    pub ceiling: Option<Span>,
    /// A comparison of a watermark with row versions that are not known to come from one database.
    pub unsettled: Option<Span>,
    /// A comparison with a watermark that decides the rows of a temporary table, and must stay as it is written.
    pub unwidened: Option<Span>,
    /// The tables that the load names itself.
    pub named: Vec<TableName>,
    /// A condition or a limit whose outcome depends on rows that a watermark hides.
    pub partial_choice: Option<Span>,
    /// There is a batch only if each run takes just the next few rows.
    pub batch: Option<Batch>,
    /// Whether the query keeps the latest of the rows of a key.
    pub keeps_latest: bool,
    /// The values that a condition of the author's own keeps from being NULL.
    pub required: Vec<Origin>,
    pub watermarks: Vec<Watermark>,
    /// Whether a view takes a watermark of the target. The engine runs a view as it is, so no switch can empty that.
    pub has_viewed_watermark: bool,
    pub admits_ties: bool,
    pub admits_nulls: bool,
    /// How many parts of the tree the walk has written twice.
    pub copied: usize,
}

#[derive(Clone, Copy)]
pub enum Batch {
    /// It ends between two values of the cursor.
    Whole,
    /// It may end among rows that tie.
    Cut(Span),
}

/// A source that a column can name.
struct Visible {
    alias: Name,
    rows: Rc<Rows>,
    /// This is set if a watermark decides whether an outer join finds this source's row.
    missing: Option<Span>,
    /// The equalities by which an outer join finds this source's row.
    matches: Vec<Match>,
}

struct Walker<'a> {
    company: Company<'a>,
    target: &'a TableName,
    strategy: Strategy,
    /// The target's surrogate, and its value in the load's unknown member.
    member: Option<(&'a Name, i64)>,
    /// The load's columns, as an earlier walk found them.
    outputs: &'a Rows,
    /// How many views enclose the query being walked.
    view_depth: usize,
    stored: HashMap<TableName, Rc<Rows>>,
    /// The tables and views that this walker's own text has named so far.
    named: HashSet<TableName>,
    widening: &'a Widening,
    /// The alias of the first table of each `FROM` that has `CHECK SNOWFLAKE`.
    checked: Vec<Name>,
    variables: HashMap<Name, Origin>,
    /// The innermost source is last.
    scope: Vec<Visible>,
    /// Each column named so far in the enclosing queries, after the position of its source in `scope`.
    references: Vec<(usize, Origin)>,
    /// The origin of each scalar subquery, by where it starts.
    subqueries: HashMap<usize, Origin>,
    common_tables: HashMap<Name, (Arc<CommonTable>, Rc<Rows>)>,
    recursions: HashMap<Name, Rc<Rows>>,
    materialized: HashMap<usize, (Arc<Materialized>, Rc<Rows>)>,
    frame: Frame,
    /// What the conditions of the query being walked decide.
    place: Place,
    findings: Findings,
}

/// Returns the body with its comparisons completed, and what was found on the way.
pub fn walk(body: &Body, outline: &Outline, company: Company, outputs: &Rows, widening: &Widening) -> (Body, Findings) {
    let mut body = body.clone();
    let mut walker = Walker::new(company, (&outline.target, outline.strategy), outputs, widening);
    walker.member =
        outline.surrogate.as_ref().zip(outline.member).map(|(surrogate, (number, _))| (&surrogate.name, number));
    for statement in &body.statements {
        if let Statement::CheckJoins(snowflake) = statement {
            walker.checked.push(snowflake.from.first.alias.clone());
        }
    }
    for statement in &mut body.statements {
        match statement {
            definition if definition.is_definition() => walker.define(definition),
            Statement::Load(load) => {
                walker.findings.rows = walker.query(&mut load.query);
                let start = (outline.strategy.reads == Reads::DatedEvents).then_some(&outline.validity.from);
                let names = outline.columns.iter().map(|output| &output.column.name).chain(start).cloned();
                walker.findings.rows.positions = names.zip(0..).collect();
                walker.partition(load);
            }
            _ => {}
        }
    }
    // The checks are completed too, but what is found in them says nothing of the load's rows.
    let mut findings = std::mem::take(&mut walker.findings);
    for statement in &mut body.statements {
        if let Statement::CheckJoins(snowflake) = statement {
            walker.joined(&mut snowflake.from);
            walker.scope.clear();
        }
    }
    (walker.widening, walker.place) = (&Widening::Nothing, Place::Value);
    for statement in &mut body.statements {
        if let Statement::Assert(assertion) = statement {
            walker.test(&mut assertion.failure);
        }
    }
    findings.copied += walker.findings.copied;
    (body, findings)
}

impl<'a> Walker<'a> {
    fn new(
        company: Company<'a>,
        (target, strategy): (&'a TableName, Strategy),
        outputs: &'a Rows,
        widening: &'a Widening,
    ) -> Self {
        Self {
            company,
            target,
            strategy,
            member: None,
            outputs,
            view_depth: 0,
            stored: HashMap::new(),
            named: HashSet::new(),
            widening,
            checked: Vec::new(),
            variables: HashMap::new(),
            scope: Vec::new(),
            references: Vec::new(),
            subqueries: HashMap::new(),
            common_tables: HashMap::new(),
            recursions: HashMap::new(),
            materialized: HashMap::new(),
            frame: Frame::default(),
            place: Place::Filter,
            findings: Findings::default(),
        }
    }

    /// The partition is tested on rows that stand for the query's, so that its conditions compare with the query's own.
    fn partition(&mut self, load: &mut Load) {
        let Some(partition) = &mut load.partition else { return };
        let rows = Rc::new(self.findings.rows.clone());
        self.scope.push(Visible { alias: Name::new(Load::ROW), rows, missing: None, matches: Vec::new() });
        let findings = std::mem::take(&mut self.findings);
        let widening = self.widening;
        if !matches!(widening, Widening::Switched { .. }) {
            self.widening = &Widening::Nothing;
        }
        let mut selection = Selection::default();
        self.narrow(partition, &mut selection);
        self.findings = Findings { partition: selection.hidings, ..findings };
        self.widening = widening;
        self.scope.pop();
    }
}
