//! The statements before a load that give its variables their values, and its temporary tables their rows.

use std::rc::Rc;

use super::conditions::Place;
use super::{Walker, Widening};
use crate::diagnostic::Span;
use crate::model::Name;
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Rows, Stored};
use crate::typed::{Action, Certainty, Literal, Query, Select, Standard, Statement};

impl Walker<'_> {
    pub(super) fn define(&mut self, statement: &mut Statement) {
        match statement {
            Statement::Declare(declaration) => {
                let origin = self.value(&mut declaration.value).once(declaration.value.span);
                self.assign(&declaration.name, origin, Certainty::Always);
            }
            Statement::Assign(declaration, certainty) => {
                let origin = self.value(&mut declaration.value).once(declaration.value.span);
                self.assign(&declaration.name, origin, *certainty);
            }
            Statement::Pick(pick, certainty) => {
                let spans: Vec<Span> =
                    pick.query.selects().iter().flat_map(|it| &it.items).map(|it| it.value.span).collect();
                let inner = self.inner(&mut pick.query, Place::Filter);
                for ((variable, column), span) in pick.variables.iter().zip(&inner.rows.columns).zip(spans) {
                    let origin = self.scalar(column, &inner, span);
                    self.assign(variable, origin, *certainty);
                }
            }
            Statement::Standard(standard) => self.fill(standard),
            _ => {}
        }
    }

    fn assign(&mut self, variable: &Name, origin: Origin, certainty: Certainty) {
        let earlier =
            self.variables.get(variable).filter(|earlier| certainty == Certainty::Sometimes && !is_null(earlier));
        let origin = match earlier {
            Some(earlier) => Origin::new(
                Form::Choice { results: 2 },
                vec![origin.clone(), earlier.clone()],
                origin.ty,
                Span::default(),
            ),
            None => origin,
        };
        self.variables.insert(variable.clone(), origin);
    }

    fn fill(&mut self, standard: &mut Standard) {
        let (table, earlier) = (standard.target.name.clone(), self.stored.get(&standard.target.name).cloned());
        let mut rows = Rows { stored: Some(Stored::Source(table.clone())), ..Rows::default() };
        match &mut standard.action {
            Action::InsertQuery(names, query) => {
                let added =
                    if self.company.shared.contains(&table) { self.as_written(query) } else { self.query(query) };
                rows.selection = added.selection;
                for (name, origin) in names.iter().zip(added.columns) {
                    let other = earlier.as_ref().map(|earlier| earlier.column(name, origin.ty, Span::default()));
                    let both = other
                        .map(|other| Origin::new(Form::Union, vec![other, origin.clone()], origin.ty, Span::default()));
                    rows.push(Some(name), both.unwrap_or(origin));
                }
                if let Some(earlier) = &earlier {
                    rows.selection.include(&earlier.selection);
                    rows.selection.needs_target &= earlier.selection.needs_target;
                    rows.selection.excludes_loaded &= earlier.selection.excludes_loaded;
                }
            }
            Action::Delete(picked) if !picked.filter.is_empty() || picked.from.is_joined() => {
                let select =
                    Select { from: Some(picked.from.clone()), filter: picked.filter.clone(), ..Select::default() };
                let removed = self.as_written(&select.into_query()).selection;
                rows = earlier.map_or(rows, Rc::unwrap_or_clone);
                rows.selection.is_narrowed = true;
                if removed.reads_target() {
                    rows.selection.excludes_loaded = true;
                    rows.selection.hide(Hiding::new(Cause::Target, Span::default(), Vec::new()));
                }
            }
            Action::Delete(_) | Action::Truncate => return drop(self.stored.remove(&table)),
            Action::InsertRows(_) | Action::Update(..) | Action::Merge { .. } => return,
        }
        self.stored.insert(table, Rc::new(rows));
    }

    /// Walks a query whose comparisons may not be completed, since other statements rely on just its rows.
    fn as_written(&mut self, query: &Query) -> Rows {
        let mut inner = Walker::new(self.company, (self.target, self.strategy), self.outputs, &Widening::Nothing);
        (inner.view_depth, inner.variables, inner.stored) = (1, self.variables.clone(), self.stored.clone());
        let rows = inner.query(&mut query.clone());
        let loses_rows =
            inner.findings.bounds.iter().find(|it| it.is_cursor_nullable || it.excludes_ties() && !it.is_cursor_unique);
        self.findings.unwidened = self.findings.unwidened.or(loses_rows.map(|bound| bound.span));
        self.findings.keeps_latest |= inner.findings.keeps_latest;
        self.findings.partial_choice = self.findings.partial_choice.or(inner.findings.partial_choice);
        rows
    }
}

fn is_null(origin: &Origin) -> bool {
    match &origin.form {
        Form::Convert => origin.operands.iter().all(is_null),
        form => *form == Form::Literal(Literal::Null),
    }
}
