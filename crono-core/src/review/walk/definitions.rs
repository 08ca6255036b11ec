//! The statements before a load that give its variables their values, and its temporary tables their rows.

use std::rc::Rc;

use super::conditions::Place;
use super::{Bound, Walker, Widening};
use crate::diagnostic::Span;
use crate::model::{Name, TableName};
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Keeper, Rows, Selection, Stored};
use crate::typed::{
    Action, BranchAction, Certainty, Condition, Literal, Picked, Query, Select, Setting, Standard, Statement, Value,
};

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
        let (table, matched) = (standard.target.name.clone(), standard.updated_rows());
        if standard.empties() {
            self.stored.remove(&table);
            return;
        }
        match &mut standard.action {
            Action::InsertQuery(names, query) => {
                let added = if self.company.shared.contains(&table) {
                    self.as_written(query, loses_ties_or_nulls)
                } else {
                    self.query(query)
                };
                self.add_rows(&table, names, added);
            }
            Action::Update(picked, settings) => self.change_rows(&table, picked, settings),
            Action::Delete(picked) => self.remove_rows(&table, picked),
            Action::Merge { source, branches, .. } => {
                for branch in branches {
                    match (&branch.action, &matched) {
                        (BranchAction::Insert(insertion), _) => {
                            let given = insertion.columns.iter().zip(insertion.rows.iter().flatten());
                            let (names, values): (Vec<Name>, Vec<Value>) =
                                given.filter_map(|(name, value)| Some((name.clone(), value.clone()?))).unzip();
                            let filter = branch.condition.iter().cloned().collect();
                            let select = Select { from: source.clone().alone(), filter, ..Select::of(values) };
                            let added = self.as_written(&select.into_query(), loses_ties_or_nulls);
                            self.add_rows(&table, &names, added);
                        }
                        (BranchAction::Update(settings), Some(matched)) => self.change_rows(&table, matched, settings),
                        (BranchAction::Update(_) | BranchAction::Delete, _) => {}
                    }
                }
            }
            Action::InsertRows(_) | Action::Truncate => {}
        }
    }

    fn add_rows(&mut self, table: &TableName, names: &[Name], added: Rows) {
        let earlier = self.stored.get(table).cloned();
        let mut rows =
            Rows { stored: Some(Stored::Source(table.clone())), selection: added.selection, ..Rows::default() };
        for (name, origin) in names.iter().zip(added.columns) {
            let other = earlier.as_ref().map(|earlier| earlier.column(name, origin.ty, Span::default()));
            let both =
                other.map(|other| Origin::new(Form::Union, vec![other, origin.clone()], origin.ty, Span::default()));
            rows.push(Some(name), both.unwrap_or(origin));
        }
        if let Some(earlier) = &earlier {
            for (name, &position) in earlier.positions.iter().filter(|(name, _)| !names.contains(name)) {
                rows.push(Some(name), earlier.columns[position].clone());
            }
            rows.selection.include(&earlier.selection);
            rows.selection.needs_target &= earlier.selection.needs_target;
            rows.selection.excludes_loaded &= earlier.selection.excludes_loaded;
        }
        self.stored.insert(table.clone(), Rc::new(rows));
    }

    fn change_rows(&mut self, table: &TableName, picked: &Picked, settings: &[Setting]) {
        let (names, values): (Vec<&Name>, Vec<Value>) =
            settings.iter().filter_map(|(name, value)| Some((name, value.clone()?))).unzip();
        let select = Select { from: Some(picked.from.clone()), filter: picked.filter.clone(), ..Select::of(values) };
        // These conditions decide values and no rows, so they cannot lose a row that ties.
        let changed = self.as_written(&select.into_query(), |_| false);
        let mut rows = Rc::unwrap_or_clone(self.table(table));
        let changes_all = picked.filter.is_empty() && !picked.from.is_joined();
        for (name, new) in names.into_iter().zip(changed.columns) {
            let (ty, span) = (new.ty, Span::default());
            let old = rows.column(name, ty, span);
            let origin =
                if changes_all { new } else { Origin::new(Form::Choice { results: 2 }, vec![new, old], ty, span) };
            rows.push(Some(name), origin);
        }
        self.stored.insert(table.clone(), Rc::new(rows));
    }

    fn remove_rows(&mut self, table: &TableName, picked: &Picked) {
        let mut rows = Rc::unwrap_or_clone(self.table(table));
        let mut selection = |filter| {
            let select = Select { from: Some(picked.from.clone()), filter, ..Select::default() };
            // A row whose cursor is NULL is not removed.
            self.as_written(&select.into_query(), loses_ties).selection
        };
        if picked.from.is_joined() {
            let removed = selection(picked.filter.clone());
            let is_new = |hiding: &&Hiding| !rows.selection.hidings.iter().any(|known| known.span == hiding.span);
            let is_by_target = removed.hidings.iter().filter(is_new).any(|hiding| {
                matches!(hiding.cause, Cause::Watermark | Cause::Target) && hiding.keeper == Keeper::Target
            });
            if removed.has_target || is_by_target {
                rows.selection.excludes_loaded = true;
                rows.selection.hide(Hiding::new(Cause::Target, Span::default(), Vec::new()));
            }
        } else if !picked.filter.is_empty() {
            let kept = selection(vec![Condition::Not(Box::new(Condition::And(picked.filter.clone())))]);
            // A comparison with a NULL watermark removes nothing, so the first run keeps its rows.
            rows.selection = Selection { needs_target: rows.selection.needs_target, ..kept };
        }
        rows.selection.is_narrowed = true;
        self.stored.insert(table.clone(), Rc::new(rows));
    }

    /// Walks a query whose comparisons may not be completed, since other statements rely on just its rows.
    fn as_written(&mut self, query: &Query, loses_rows: fn(&Bound) -> bool) -> Rows {
        let mut inner = Walker::new(self.company, (self.target, self.strategy), self.outputs, &Widening::Nothing);
        (inner.view_depth, inner.variables, inner.stored) = (1, self.variables.clone(), self.stored.clone());
        let rows = inner.query(&mut query.clone());
        let losing = inner.findings.bounds.iter().find(|bound| loses_rows(bound));
        self.findings.unwidened = self.findings.unwidened.or(losing.map(|bound| bound.span));
        self.findings.keeps_latest |= inner.findings.keeps_latest;
        self.findings.partial_choice = self.findings.partial_choice.or(inner.findings.partial_choice);
        rows
    }
}

fn loses_ties(bound: &Bound) -> bool {
    bound.excludes_ties() && !bound.is_cursor_unique
}

fn loses_ties_or_nulls(bound: &Bound) -> bool {
    loses_ties(bound) || bound.is_cursor_nullable
}

fn is_null(origin: &Origin) -> bool {
    match &origin.form {
        Form::Convert => origin.operands.iter().all(is_null),
        form => *form == Form::Literal(Literal::Null),
    }
}
