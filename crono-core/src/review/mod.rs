//! The stage that asks whether a typed body can end in a wrong table. It decides by where each value
//! comes from, so that every spelling of a mistake has the same outcome. It mends what it can, and
//! reports the rest.

mod absence;
mod assumptions;
mod clearing;
mod dimensions;
mod files;
mod footprint;
mod formulas;
mod lacking;
mod origin;
mod procedure;
mod region;
mod rows;
mod sharing;
mod standard;
mod volatility;
mod walk;
mod watermarks;
mod witnesses;

pub use footprint::Footprint;

use serde::{Deserialize, Serialize};

use crate::check::Tables;
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::PARTS;
use crate::model::{Allowance, Name, TableName};
use crate::syntax::Definition;
use crate::typed::{Body, Load, Outline, OutputColumn, Statement};
use assumptions::Assumptions;
use clearing::{Ceiling, Clearing};
use origin::Origin;
use rows::Rows;
use walk::{Findings, Widening, walk};

/// Views below this many others are taken as they look from outside.
const DEEPEST_VIEW: usize = 32;

/// What is known of the tables, and of the other loads.
#[derive(Clone, Copy)]
pub struct Company<'a> {
    pub tables: Tables<'a>,
    /// The loads that run before this one.
    pub earlier: &'a [Footprint],
    /// These are the loads and all the statements that run before this one.
    upstream: &'a [Footprint],
    /// The tables in which some load, earlier or later, marks or closes absent keys.
    pub marked: &'a [TableName],
    pub later: &'a Later,
    /// Earlier statements of the same body have removed these rows.
    cleared: &'a [Clearing],
    /// This statement is meant to make these of them good.
    replaced: &'a [Clearing],
    /// This many of the rows that it inserts come from no stored table.
    listed_rows: u64,
    /// The same body fills tables with the rows below these bounds.
    ceilings: &'a [Ceiling],
    /// A walk follows only the runs that meet these.
    assumptions: &'a Assumptions,
    /// The same body clears these tables, or a part of each, and fills them anew.
    reloaded: &'a [TableName],
    /// Other statements of the same body also read these temporary tables.
    shared: &'a [TableName],
}

impl<'a> Company<'a> {
    /// `tables` ends with the targets of the body's own loads.
    pub fn new(tables: Tables<'a>, earlier: &'a [Footprint], marked: &'a [TableName], later: &'a Later) -> Self {
        let (cleared, replaced, listed_rows, ceilings, reloaded, shared) = Default::default();
        let (assumptions, upstream) = (Assumptions::NONE, earlier);
        Self {
            tables,
            earlier,
            upstream,
            marked,
            later,
            cleared,
            replaced,
            listed_rows,
            ceilings,
            assumptions,
            reloaded,
            shared,
        }
    }

    /// Returns the company of a statement that comes before this many of the body's loads.
    fn before(self, loads: usize) -> Self {
        let targets = &self.tables.targets[..self.tables.targets.len().saturating_sub(loads)];
        Self { tables: Tables { targets, ..self.tables }, ..self }
    }
}

/// What the loads that follow this one in its pipeline do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Later {
    /// The tables that this load reads and they write.
    pub written: Vec<TableName>,
    /// The tables that this load writes and they read.
    pub read: Vec<TableName>,
}

pub struct Reviewed {
    pub body: Body,
    pub footprints: Vec<Footprint>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Reviewed {
    /// Notes how the body's last statement computes its columns from these definitions, if it is a standard one.
    fn trace_standard(&mut self, definitions: &[&Statement], company: Company) {
        let action = self.body.statements.iter_mut().rfind(|it| it.is_action() && !it.is_definition());
        if let (Some(Statement::Standard(standard)), Some(footprint)) = (action, self.footprints.first_mut()) {
            footprint.formulas = formulas::of_standard(standard, definitions, company);
        }
    }
}

/// A load, with what a walk over it has found.
struct Subject<'a> {
    outline: &'a Outline,
    load: &'a Load,
    findings: &'a Findings,
    tables: Tables<'a>,
    later: &'a Later,
    upstream: &'a [Footprint],
    /// Whether an earlier statement of the procedure has removed the rows that this load puts back.
    refills: bool,
}

/// The diagnostics that the load's `ALLOW`s leave standing.
struct Objections<'a> {
    allowed: &'a [Allowance],
    /// Where to point when the culprit is in a view.
    fallback: Span,
    diagnostics: Vec<Diagnostic>,
}

/// Reviews a typed body, whose loads have these outlines.
pub fn review(
    definition: Definition,
    body: &Body,
    outlines: &[Outline],
    company: Company,
    target_span: Span,
) -> Reviewed {
    let mut reviewed = match body.procedure {
        Some(_) => procedure::review(definition, body, outlines, company),
        None => {
            let (outline, company) = (outlines.first(), company.before(outlines.len()));
            let mut reviewed = review_action(definition, body, outline, company, target_span);
            reviewed.trace_standard(&Vec::from_iter(body.definitions()), company);
            let mut objections =
                Objections { allowed: &body.allowed, fallback: target_span, diagnostics: reviewed.diagnostics };
            procedure::review_alone(body, outline, company, &mut objections);
            Reviewed { diagnostics: objections.diagnostics, ..reviewed }
        }
    };
    files::review(&mut reviewed, outlines, company);
    reviewed
}

/// Reviews a body with one statement that writes a permanent table. `outline` is None for a standard statement.
fn review_action(
    definition: Definition,
    body: &Body,
    outline: Option<&Outline>,
    company: Company,
    target_span: Span,
) -> Reviewed {
    let mut objections = Objections { allowed: &body.allowed, fallback: target_span, diagnostics: Vec::new() };
    let (mut body, footprint) = match (body.loads().next().zip(outline), body.standard_statements().last()) {
        (Some((load, outline)), _) => {
            let (body, footprint) = review_load(definition, (body, load), outline, company, &mut objections);
            (body, Some(footprint))
        }
        (None, Some(statement)) => {
            standard::review(statement, body, company, &mut objections);
            (body.clone(), Footprint::of_standard(definition.name, statement, &body.allowed, company))
        }
        (None, None) => (body.clone(), None),
    };
    if let Some(footprint) = &footprint {
        sharing::review(footprint, company.earlier, company.tables, &mut objections);
    }
    if !body.allowed.contains(&Allowance::Empty) {
        witnesses::add_witnesses(&mut body, outline, company);
    }
    for statement in &mut body.statements {
        if let Statement::Standard(standard) = statement {
            lacking::spare_member(standard, company);
        }
    }
    Reviewed { body, footprints: footprint.into_iter().collect(), diagnostics: objections.diagnostics }
}

fn review_load(
    Definition { name, parameters, .. }: Definition,
    (written, load): (&Body, &Load),
    outline: &Outline,
    company: Company,
    objections: &mut Objections,
) -> (Body, Footprint) {
    let tables = company.tables;
    let (mut body, mut findings) = walk(written, outline, company, &Rows::default(), &Widening::Nothing);
    let outputs = findings.rows.clone();
    let walk = |widening: &Widening| walk(written, outline, company, &outputs, widening);
    // What a watermark hides depends on how its column is stored, which the first walk has only now found.
    if !findings.bounds.is_empty() {
        (body, findings) = walk(&Widening::Nothing);
    }
    let subject = Subject {
        outline,
        load,
        findings: &findings,
        tables,
        later: company.later,
        upstream: company.upstream,
        refills: !company.replaced.is_empty(),
    };
    if findings.copied > PARTS {
        let error = Diagnostic::error(outline.target_span, "this load compares with its watermarks too often");
        objections.diagnostics.push(error.help("`DECLARE` each watermark once, and compare with the variable"));
    }
    if !outline.strategy.only_deletes() {
        absence::review(&subject, !parameters.is_empty(), objections);
        watermarks::review(&subject, objections);
        volatility::review(&subject, objections);
        dimensions::review(&subject, objections);
        let is_taken = |name: &Name| {
            parameters.iter().map(|it| &it.name).chain(written.declarations().map(|it| &it.name)).any(|it| it == name)
        };
        // Each load of a body has a switch of its own.
        let stem = match written.procedure {
            Some(_) => format!("crono_rereads_{}", outline.target_span.start),
            None => "crono_rereads".to_owned(),
        };
        body = watermarks::protected(&subject, body, Name::unused(&stem, is_taken), walk);
    }
    let footprint = Footprint::of_load(name, &subject, &written.allowed);
    for load in body.loads_mut() {
        load.marks = sharing::marks(&footprint, company);
        load.placeholders = sharing::placeholders(&footprint, load.marks, company);
        load.stored_sequence = dimensions::stored_sequence(&subject);
        load.picking_parameters = watermarks::picking_parameters(&findings, parameters);
    }
    (body, footprint)
}

impl Subject<'_> {
    fn columns(&self) -> impl Iterator<Item = (&OutputColumn, &Origin)> {
        self.outline.columns.iter().zip(&self.findings.rows.columns)
    }

    fn formulas(&self) -> formulas::Formulas {
        let formula = |origin| formulas::formula(origin, self.upstream);
        let strategy = self.outline.strategy;
        let stored =
            self.columns().filter(|(output, _)| strategy.inserts() || !output.is_key && !strategy.only_deletes());
        stored.map(|(output, origin)| (output.column.name.clone(), formula(origin))).collect()
    }

    fn is_unique(&self, origin: &Origin) -> bool {
        rows::is_unique(origin, self.tables)
    }

    /// A table of numbers or of days has no such column, and so no row that its number could stray from.
    fn has_stored_column(&self) -> bool {
        self.columns().any(|(_, origin)| origin.stored().is_some())
    }

    fn has_key(&self) -> bool {
        self.outline.key().next().is_some()
    }
}

impl Objections<'_> {
    /// Adds to the diagnostic's help that `allowance` accepts the load as it is.
    fn raise(&mut self, allowance: Allowance, mut diagnostic: Diagnostic) {
        if diagnostic.span.end <= diagnostic.span.start {
            diagnostic.span = self.fallback;
        }
        let help = diagnostic.help.take().unwrap_or_default();
        let diagnostic = diagnostic.help(format!("{help}; if you mean it, write `{allowance}`"));
        if !self.allowed.contains(&allowance) && !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn has_error(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
