//! The line of stages for a query that returns its rows.

use super::{Compiler, Definition, on_large_stack};
use crate::check::check_query;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Column, CompiledQuery, OutputId};
use crate::syntax::parse_query_body;

#[derive(Default)]
pub struct QueryOutcome {
    /// This is `None` if there is an error.
    pub query: Option<CompiledQuery>,
    /// The columns that have no error, and where each is written.
    pub columns: Vec<(Column, Span)>,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiler<'_> {
    pub fn compile_query(&self, definition: Definition) -> QueryOutcome {
        let finished =
            on_large_stack("this function", || self.run_query_stages(definition)).and_then(|outcome| outcome);
        let mut outcome =
            finished.unwrap_or_else(|error| QueryOutcome { diagnostics: vec![error], ..QueryOutcome::default() });
        outcome.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        outcome
    }

    fn run_query_stages(&self, Definition { name, text, parameters }: Definition) -> Result<QueryOutcome, Diagnostic> {
        let (declarations, written) = parse_query_body(text)?;
        let checked = check_query(&declarations, &written, parameters, self.tables());
        let mut diagnostics = checked.diagnostics;
        let query = checked.body.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).and_then(|body| {
            Some(CompiledQuery {
                name: name.to_owned(),
                parameters: parameters.to_vec(),
                columns: checked.columns.iter().map(|(column, _)| column.clone()).collect(),
                programs: self
                    .programs(&body, &[], (&[], OutputId(0)), parameters)
                    .map_err(|error| diagnostics.push(error))
                    .ok()?,
            })
        });
        Ok(QueryOutcome { query, columns: checked.columns, diagnostics })
    }
}
