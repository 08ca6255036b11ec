//! The line of stages, from a load's text to its compiled form.

mod assemble;
mod main_output;
mod parameters;
mod query;
mod tree;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use crate::syntax::Definition;
pub(crate) use parameters::stands_for;
pub use query::QueryOutcome;
pub(crate) use tree::Tree;

use crate::catalog::Project;
use crate::check::{Checked, KnownTarget, Tables, check_body};
use crate::diagnostic::{Diagnostic, Span};
use crate::dialect::Excess;
use crate::follow::follow;
use crate::limits::{EXPANDED_KILOBYTES, SQL_MEGABYTES, WRITTEN_DEPTH, on_large_stack};
use crate::model::{CompiledLoad, Construct, Engine, Lineage, Table, TableName, Target};
use crate::plan::{describe_target, plain_target};
use crate::review::{Company, Footprint, Later, review};
use crate::strategy::Strategy;
use crate::syntax::{Body, parse_body, parse_head, tokens};
use crate::typed::{Outline, View, lineage};

impl Definition<'_> {
    /// Tells a load from another of the same name.
    pub(crate) fn fingerprint(self) -> String {
        hash(self, &[], self.name)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    /// This is None if there is an error, here or in a load that this one depends on.
    pub load: Option<CompiledLoad>,
    /// These are in the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub lineage: Vec<Lineage>,
}

impl Outcome {
    fn failure(error: Diagnostic) -> Self {
        Self { load: None, diagnostics: vec![error], lineage: Vec::new() }
    }
}

/// Compiles loads one after another, each able to read the targets of those before.
pub struct Compiler<'a> {
    project: &'a Project,
    targets: Vec<KnownTarget>,
    /// What the loads so far do to their targets.
    footprints: Vec<Footprint>,
    /// The tables in which a load that may be still to come marks or closes absent keys.
    marked: Vec<TableName>,
    later: Later,
    expected: &'a [TableName],
    has_failed: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self::in_pipeline(project, Vec::new(), &[], false)
    }

    /// Goes on from other loads, which define `targets`. `has_failed` says that one of them has an error.
    pub(crate) fn in_pipeline(
        project: &'a Project,
        targets: Vec<KnownTarget>,
        expected: &'a [TableName],
        has_failed: bool,
    ) -> Self {
        Self {
            project,
            targets,
            footprints: Vec::new(),
            marked: Vec::new(),
            later: Later::default(),
            expected,
            has_failed,
        }
    }

    /// Tells it what the pipeline's other loads do to the tables that the next load reads or writes.
    pub(crate) fn among(self, footprints: Vec<Footprint>, marked: Vec<TableName>, later: Later) -> Self {
        Self { footprints, marked, later, ..self }
    }

    /// Takes note of a load that it will compile, so that those before it leave its marks alone.
    pub fn foresee(&mut self, text: &str) {
        // Only a load that has one of these words is parsed twice.
        let may_mark =
            tokens(text).iter().any(|word| ["soft", "history"].iter().any(|it| word.eq_ignore_ascii_case(it)));
        let read = || {
            let body = parse_body(text).ok()?;
            let marking = body.loads().into_iter().filter(|load| Strategy::of(load, true).marks_absent());
            Some(marking.map(|load| load.target.clone()).collect::<Vec<_>>())
        };
        for target in may_mark.then(|| on_large_stack("this function", read).ok()?).flatten().unwrap_or_default() {
            self.marked.extend(self.tables().resolve(&target, None).ok());
        }
    }

    /// Returns the targets and the footprints that it was given, each followed by those of its own loads.
    pub(crate) fn into_known(self) -> (Vec<KnownTarget>, Vec<Footprint>) {
        (self.targets, self.footprints)
    }

    pub fn compile(&mut self, definition: Definition) -> Outcome {
        self.compile_tree(definition, &Tree::Unparsed)
    }

    /// `tree` must be that of the definition's text.
    pub(crate) fn compile_tree(&mut self, definition: Definition, tree: &Tree) -> Outcome {
        let finished = on_large_stack("this function", || self.run_stages(definition, tree.body(definition.text)));
        let mut outcome = finished.unwrap_or_else(Outcome::failure);
        outcome.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        self.has_failed |= outcome.load.is_none();
        outcome
    }

    fn tables(&self) -> Tables<'_> {
        Tables::new(self.project, &self.targets, self.expected)
    }

    fn run_stages(&mut self, definition: Definition, parsed: Result<Body, Diagnostic>) -> Outcome {
        let mut body = match parsed {
            Ok(body) => body,
            Err(error) => {
                self.remember_unreadable(definition);
                return Outcome::failure(error);
            }
        };
        let (parameters, earlier_footprints) =
            (parameters::bind(&mut body, definition.parameters), self.footprints.len());
        let (bound, earlier) = (Definition { parameters: &parameters, ..definition }, self.targets.len());
        let mut checked = check_body(&body, bound, self.tables(), described);
        // A body that reads its own targets is checked again, against the columns that it gives them.
        if checked.reads_target {
            self.remember_all(&checked.outlines, definition);
            checked = check_body(&body, bound, self.tables(), described);
            self.targets.truncate(earlier);
        }
        let Checked { outlines, body: mut typed, sources, loaded_sources, named, mut diagnostics, .. } = checked;
        let (targets, conflicts) = self.remember_all(&outlines, definition);
        diagnostics.extend(conflicts);
        self.remember_view(&body, typed.as_ref().and_then(|typed| typed.view()), &named, definition);
        if let Some(typed) = typed.as_mut().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
            let company = Company::new(self.tables(), &self.footprints, &self.marked, &self.later);
            let reviewed = review(bound, typed, &outlines, company, body.target_span());
            *typed = reviewed.body;
            self.footprints.extend(reviewed.footprints);
            diagnostics.extend(reviewed.diagnostics);
            diagnostics.extend(follow(typed, &outlines, self.tables()));
        }
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Outcome { load: None, diagnostics, lineage: Vec::new() };
        }
        let Some(typed) = typed else {
            diagnostics.extend((!self.has_failed).then(|| defined_by_itself(&body)));
            return Outcome { load: None, diagnostics, lineage: Vec::new() };
        };
        let lineage = lineage(&typed, &outlines);
        let assembled = self.assemble(bound, &typed, (&outlines, targets), &lineage);
        let load = assembled.map_err(|error| diagnostics.push(Diagnostic { span: body.target_span(), ..error })).ok();
        let tables = self.tables();
        let read = named.iter().flat_map(|name| tables.through_views(name));
        let views = Vec::from_iter(read.filter_map(|name| tables.known_target(&name)?.view_text.as_deref()));
        let load = load.map(|load| CompiledLoad {
            definition_hash: hash(definition, &views, load.target_name()),
            parameters: definition.parameters.to_vec(),
            sources,
            loaded_sources,
            ..load
        });
        for load in load.iter() {
            self.footprints[earlier_footprints..].iter_mut().for_each(|footprint| footprint.sign(load));
        }
        Outcome { load, diagnostics, lineage }
    }

    /// Returns each load's table as that load leaves it, and what is wrong with those.
    fn remember_all(&mut self, outlines: &[Outline], definition: Definition) -> (Vec<Target>, Vec<Diagnostic>) {
        let (mut targets, mut diagnostics) = (Vec::new(), Vec::new());
        for outline in outlines {
            let (target, conflicts) = describe_target(outline, self.tables());
            self.remember(target.clone(), outline.is_complete, definition);
            targets.push(target);
            diagnostics.extend(conflicts);
        }
        (targets, diagnostics)
    }

    fn remember(&mut self, target: Target, is_complete: bool, definition: Definition) {
        let earlier = self.tables().known_target(&target.table.name);
        let defined_by = earlier.map_or(definition.name, |earlier| &earlier.defined_by).to_owned();
        let is_complete = is_complete && earlier.is_none_or(|earlier| earlier.is_complete);
        self.targets.push(KnownTarget::of_table(target, defined_by, is_complete));
    }

    /// A view with an error is remembered with no columns, so that its readers report none of their own.
    fn remember_view(&mut self, body: &Body, view: Option<&View>, named: &[TableName], definition: Definition) {
        let tables = self.tables();
        let name = body.view().and_then(|written| tables.resolve(&written.name, None).ok());
        let Some(name) = name.filter(|name| tables.known_target(name).is_none()) else { return };
        let table = view.map_or_else(|| Table::new(name, Vec::new()), |view| view.table.clone());
        let known = KnownTarget {
            target: plain_target(table, tables),
            defined_by: definition.name.to_owned(),
            is_complete: view.is_some(),
            view_text: Some(definition.text.to_owned()),
            behind_view: tables
                .project
                .catalog
                .through_views(named.iter().flat_map(|it| tables.through_views(it)), tables.config()),
        };
        self.targets.push(known);
    }

    /// A syntax error in one load must not make its target unknown to every later one.
    fn remember_unreadable(&mut self, definition: Definition) {
        let Some(body) = parse_head(definition.text) else { return };
        for outline in check_body(&body, definition, self.tables(), described).outlines {
            self.remember(described(&outline, self.tables()), false, definition);
        }
    }
}

fn described(outline: &Outline, tables: Tables) -> Target {
    describe_target(outline, tables).0
}

/// Returns the typed form of a body that is known to compile among these tables.
pub(crate) fn typed_body(mut body: Body, definition: Definition, tables: Tables) -> Checked {
    let parameters = parameters::bind(&mut body, definition.parameters);
    check_body(&body, Definition { parameters: &parameters, ..definition }, tables, described)
}

fn too_much_sql(engine: Engine, excess: Excess) -> Diagnostic {
    let (message, help) = match excess {
        Excess::Length => (
            format!("this function's SQL for {engine} would be longer than {SQL_MEGABYTES} MB"),
            "compute nested conversions, calls and aliases in a `SELECT` stacked below, or split the load in two",
        ),
        Excess::Expansion => (
            format!("{engine} would write out one of this function's values to more than {EXPANDED_KILOBYTES} kB"),
            "compute nested conversions, calls and aliases in a `SELECT` stacked below",
        ),
        Excess::Depth => (
            format!("this function's queries and values depend on each other more than {WRITTEN_DEPTH} levels deep"),
            "split the load in two",
        ),
        Excess::Lacking(construct) => {
            let (what, way_out) = lacking(construct);
            let help = format!("{way_out}, or take `{}` out of `engines` in crono.toml", engine.key());
            return Diagnostic::error(Span::default(), format!("{engine} cannot {what}")).help(help);
        }
    };
    Diagnostic::error(Span::default(), message).help(help)
}

/// Returns what an engine that lacks the construct cannot do, and the way around that.
fn lacking(construct: Construct) -> (&'static str, &'static str) {
    match construct {
        Construct::Procedure => (
            "make a procedure all or nothing, since it has no transactions",
            "write one statement for each load, with no `OUTPUT` and no `TOP` before its table",
        ),
        Construct::ChangeLog => {
            ("run a load with `CHANGES ONLY`, since it cannot commit a log with its table", "remove that option")
        }
        Construct::Recursion => ("run a recursive query", "join the table once for each level"),
        Construct::TableFunction => ("call a table-valued function", "read a view"),
        Construct::OpenJson => ("compute `OPENJSON`", "read each value with `json_value`"),
        Construct::JsonQuery => {
            ("compute `json_query`, since it rewrites a fragment", "read each value with `json_value`")
        }
        Construct::Correlation => (
            "turn one of this function's subqueries into a join",
            "use the outer row only in the subquery's own `WHERE`, and with `TOP` only in tests for equality; or write a join",
        ),
        Construct::ComputedTotals => (
            "add totals to groups of an expression, or of text under a collation",
            "compute the expression in a `SELECT` stacked below; for text, add each level of totals with `UNION ALL`",
        ),
        Construct::ColumnDefault => {
            ("give a column its default, since Iceberg has none", "give each such column a value")
        }
        Construct::RandomChange => (
            "change rows by a random value, since it tells them apart by their values",
            "store the random value with a plain `UPDATE` or `INSERT` first, and use that column",
        ),
        Construct::CollatedOrder => {
            ("sort text under a collation", "write `COLLATE Latin1_General_BIN2` after the text")
        }
    }
}

/// The one way in which a check can fail with nothing to report.
fn defined_by_itself(body: &Body) -> Diagnostic {
    Diagnostic::error(body.target_span(), "a column of this table takes its type from itself")
        .help("compute each column from the source tables, or add the table to the snapshot")
}

/// Changes with the load's text, its parameters, its target and the pipeline's views that it reads, but not with their layout.
fn hash(definition: Definition, views: &[&str], target: impl ToString) -> String {
    let mut hasher = Sha256::new();
    let parameters = definition.parameters.iter().map(|parameter| format!("{} {}", parameter.name, parameter.ty));
    let words = [definition.text].into_iter().chain(views.iter().copied()).flat_map(tokens).map(str::to_owned);
    for part in parameters.chain(words).chain([target.to_string()]) {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
