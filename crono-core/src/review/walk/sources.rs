//! The rows of a `FROM` clause.

use std::rc::Rc;
use std::sync::Arc;

use super::{Visible, Walker, span_of};
use crate::diagnostic::Span;
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Rows, Selection};
use crate::typed::{CommonTable, From, Hint, Join, JoinKind, Materialized, Source, SourceKind};

impl Walker<'_> {
    /// Leaves the clause's sources in scope.
    pub(super) fn joined(&mut self, from: &mut From) -> Selection {
        let (first, is_checked) = (self.scope.len(), self.checked.contains(&from.first.alias));
        let mut selection = self.source(&mut from.first);
        for Join { kind, source, condition } in &mut from.joins {
            let own = self.scope.len();
            let mut joined = self.source(source);
            if matches!(kind, JoinKind::Inner | JoinKind::Cross | JoinKind::CrossApply) {
                // A row of a new file that finds no match is lost for good, whatever the condition compares.
                let has_new_files = selection.new_files().chain(joined.new_files()).next().is_some();
                let may_lose_rows = has_new_files && selection.has_source && joined.has_source && !is_checked;
                if let Some(condition) = condition.as_ref().filter(|_| may_lose_rows) {
                    selection.hide(Hiding::new(Cause::Time, span_of(condition), Vec::new()));
                }
                selection.include(&joined);
                selection.needs_target |= joined.needs_target;
                selection.excludes_loaded |= joined.excludes_loaded;
                let unchecked = selection.matches.len();
                condition.iter_mut().for_each(|condition| self.narrow(condition, &mut selection));
                if is_checked {
                    selection.matches.truncate(unchecked);
                }
                continue;
            }
            let mut matched = Selection::default();
            condition.iter_mut().for_each(|condition| self.narrow(condition, &mut matched));
            let mut optional = vec![(own..self.scope.len(), joined.clone())];
            match kind {
                JoinKind::Right => {
                    std::mem::swap(&mut selection, &mut joined);
                    optional = vec![(first..own, joined.clone())];
                }
                JoinKind::Full => {
                    optional.push((first..own, selection.clone()));
                    selection.include(&joined);
                    selection.needs_target &= joined.needs_target;
                }
                _ => {}
            }
            for (positions, side) in optional {
                let hiding = side.hidden_by(Cause::Watermark).or(matched.hidden_by(Cause::Watermark));
                for source in self.scope.get_mut(positions).into_iter().flatten().filter(|_| side.has_source) {
                    source.missing = source.missing.or(hiding.map(|hiding| hiding.span));
                    source.matches.extend(matched.matches.iter().chain(&side.matches).cloned());
                }
            }
        }
        selection
    }

    fn source(&mut self, source: &mut Source) -> Selection {
        let rows = match &mut source.kind {
            SourceKind::Nested(from) => return self.joined(from),
            SourceKind::Table(name, hints) if hints.contains(&Hint::NEW_FILES) => Rc::new(self.new_files(name)),
            SourceKind::Table(name, _) => self.table(name),
            SourceKind::Derived(query) => Rc::new(self.query(query)),
            SourceKind::Values { columns, rows: written } => {
                let mut rows = Rows::default();
                for (position, name) in columns.iter().enumerate() {
                    let values = self.values(written.iter_mut().filter_map(|row| row.get_mut(position)));
                    if let Some(ty) = values.first().map(|value| value.ty) {
                        rows.push(Some(name), Origin::new(Form::Union, values, ty, Span::default()));
                    }
                }
                Rc::new(rows)
            }
            SourceKind::Call(call) => Rc::new(self.table_call(call)),
            SourceKind::Common(table) => self.common_table(table),
            SourceKind::Recursion(name) => self.recursions.get(name).cloned().unwrap_or_default(),
            SourceKind::Materialized(table) => {
                let (walked, rows) = self.materialized.get(&table.number).cloned().unwrap_or_else(|| {
                    let mut walked = Materialized::clone(table);
                    let rows = Rc::new(self.query(&mut walked.query));
                    (Arc::new(walked), rows)
                });
                self.materialized.insert(table.number, (walked.clone(), rows.clone()));
                *table = walked;
                rows
            }
        };
        let selection = rows.selection.clone();
        self.scope.push(Visible { alias: source.alias.clone(), rows, missing: None, matches: Vec::new() });
        selection
    }

    fn common_table(&mut self, table: &mut Arc<CommonTable>) -> Rc<Rows> {
        let (walked, rows) = self.common_tables.get(&table.name).cloned().unwrap_or_else(|| {
            let mut walked = CommonTable::clone(table);
            let mut rows = self.query(&mut walked.query);
            self.recursions.insert(walked.name.clone(), Rc::new(rows.clone()));
            for (step, _) in &mut walked.steps {
                let next = self.select(step);
                rows = super::queries::union(vec![rows, next]);
            }
            (Arc::new(walked), Rc::new(rows))
        });
        self.common_tables.insert(table.name.clone(), (walked.clone(), rows.clone()));
        *table = walked;
        rows
    }
}
