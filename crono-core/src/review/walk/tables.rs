//! The rows of a stored table or a view, with what earlier loads and the view's own query say of them.

use std::rc::Rc;

use super::conditions::Place;
use super::{Walker, Widening};
use crate::diagnostic::Span;
use crate::model::{Fill, Name, SqlType, TableName};
use crate::review::DEEPEST_VIEW;
use crate::review::footprint::{Footprint, Removal};
use crate::review::origin::{Form, Numbering, Origin, Renumbering, Restless};
use crate::review::rows::{Cause, Hiding, Keeper, Rows, Selection, Stored};
use crate::typed::{Query, Value, ValueKind};

impl Walker<'_> {
    pub(super) fn table(&mut self, name: &TableName) -> Rc<Rows> {
        self.named.insert(name.clone());
        if let Some(rows) = self.stored.get(name) {
            return rows.clone();
        }
        self.findings.named.extend((self.view_depth == 0).then(|| name.clone()));
        let rows = Rc::new(self.view(name).unwrap_or_else(|| self.opaque(name)));
        self.stored.insert(name.clone(), rows.clone());
        rows
    }

    /// The engine runs a view as it is, so its comparisons are not completed, and none has a place in the load's text.
    fn view(&mut self, name: &TableName) -> Option<Rows> {
        let query = (self.view_depth < DEEPEST_VIEW).then(|| self.company.tables.view_query(name))?;
        let mut query = query.filter(|query| !is_stand_in(query))?.into_owned();
        let mut inner = Walker::new(self.company, (self.target, self.strategy), self.outputs, &Widening::Nothing);
        (inner.view_depth, inner.place, inner.stored) =
            (self.view_depth + 1, Place::Filter, std::mem::take(&mut self.stored));
        let mut rows = inner.query(&mut query);
        self.stored = inner.stored;
        let gives_watermark = rows.columns.iter().any(|it| it.traits.mark.is_some() && it.traits.reads_target);
        self.findings.has_viewed_watermark |=
            gives_watermark || inner.findings.has_viewed_watermark || !inner.findings.bounds.is_empty();
        self.findings.keeps_latest |= inner.findings.keeps_latest;
        self.findings.partial_choice =
            self.findings.partial_choice.or(inner.findings.partial_choice.map(|_| Span::default()));
        rows.selection.hidings.iter_mut().for_each(|hiding| hiding.span = Span::default());
        rows.selection.matches.iter_mut().for_each(|required| required.span = Span::default());
        rows.columns.iter_mut().for_each(|column| *column = column.with(|traits| traits.forget_spans()));
        Some(rows)
    }

    /// A view over the target alone stands for the target. One that reads other tables too may hide their rows by it.
    fn opaque(&self, name: &TableName) -> Rows {
        let mut read = self.company.tables.through_views(name);
        read.retain(|name| !self.company.tables.is_view(name));
        let has_target = read.contains(self.target);
        let is_target = has_target && read.len() == 1;
        let selection =
            Selection { has_source: !is_target, has_target, needs_target: is_target, ..Selection::default() };
        let stored = if is_target { Stored::Target } else { Stored::Source(name.clone()) };
        let mut rows = Rows { stored: Some(stored), selection, ..Rows::default() };
        if has_target && !is_target {
            rows.selection.excludes_loaded = true;
            rows.selection.hide(Hiding::new(Cause::Target, Span::default(), Vec::new()));
        } else if !is_target {
            self.inherit(name, &mut rows);
        }
        rows
    }

    /// A table that earlier loads fill passes on what is wrong with their values, and which rows they leave out.
    fn inherit(&self, name: &TableName, rows: &mut Rows) {
        let writers: Vec<&Footprint> = self.company.earlier.iter().filter(|it| it.table == *name).collect();
        let Some(table) = self.company.tables.get(name).filter(|_| !writers.is_empty()) else { return };
        let origin = |column: &Name, ty| {
            Origin::new(Form::Source(name.clone(), column.clone()), Vec::new(), ty, Span::default())
        };
        let (audit, reload) = (&self.company.tables.config().audit, writers.iter().find(|writer| writer.renumbers()));
        for column in &table.columns {
            let written = || writers.iter().filter_map(|writer| writer.column(&column.name));
            let is_stamp = [&audit.inserted.0, &audit.updated.0].contains(&&column.name) && reload.is_some();
            let feeds = writers.iter().filter(|writer| writer.inserts && writer.removal != Removal::MarksAbsent);
            let mut feeds = feeds.filter_map(|writer| writer.column(&column.name)).filter(|it| !it.is_constant);
            let first_feed = feeds.next();
            let inherited = origin(&column.name, column.ty).with(|traits| {
                let restless = written().find_map(|it| it.restless).or(is_stamp.then_some(Restless::Clock));
                traits.restless = restless.map(|cause| (cause, Span::default()));
                traits.has_feeds = written().any(|it| it.has_feeds)
                    || feeds.any(|it| first_feed.is_some_and(|first| first.origin != it.origin));
                traits.renumbered = match reload.filter(|_| column.fill == Fill::Identity) {
                    Some(reload) => Some(Renumbering {
                        cause: Numbering::Reload,
                        load: reload.load.clone(),
                        table: name.clone(),
                        column: column.name.clone(),
                    }),
                    None => written().find_map(|it| it.renumbered.clone()),
                };
            });
            rows.push(Some(&column.name), inherited);
        }
        for changes in writers.iter().filter_map(|writer| writer.changes.as_ref()) {
            let origins =
                |names: &[Name]| names.iter().map(|name| rows.column(name, SqlType::Int, Span::default())).collect();
            let (tested, cursors) = (origins(&changes.tested), origins(&changes.cursors));
            let hiding = Hiding::new(Cause::Watermark, Span::default(), tested);
            rows.selection.hide(Hiding { keeper: Keeper::Earlier(name.clone()), cursors, ..hiding });
        }
    }
}

/// `crono snapshot` writes a view as a row of typed constants, which says nothing of where its values come from.
fn is_stand_in(query: &Query) -> bool {
    let is_call = |part: &Value| matches!(part.kind, ValueKind::Call { .. } | ValueKind::DeclaredCall { .. });
    let is_placeholder = |value: &Value| value.is_constant() && value.find(&is_call).is_none();
    matches!(query, Query::Select(select)
        if select.from.is_none() && select.items.iter().all(|item| is_placeholder(&item.value)))
}
