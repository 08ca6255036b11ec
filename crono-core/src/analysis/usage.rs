//! Which tables each load means by the names that it writes.

use std::collections::{HashMap, HashSet, VecDeque};

use super::parsed::{ParsedLoad, Role, RowChange};
use super::written::{Form, WrittenLoad};
use crate::catalog::Project;
use crate::check::Tables;
use crate::model::TableName;

/// A name that means no table, or several, is left out. The checker reports it.
#[derive(Default)]
pub struct Usage {
    pub outputs: Vec<Output>,
    /// The load reads or references these tables, and writes none of them.
    pub sources: Vec<TableName>,
    /// The load reaches each of these tables through that view of the snapshot.
    pub behind_views: Vec<(TableName, TableName)>,
    /// Each name of a table in the load's text means this one, if any.
    pub meanings: Vec<Option<TableName>>,
    /// This is the number of the load's macro call, or None for a `.sql` file.
    pub invocation: Option<usize>,
}

/// A table that a load writes, and what the load does for it.
pub struct Output {
    pub table: TableName,
    pub role: Role,
}

impl Usage {
    pub fn written(&self) -> impl Iterator<Item = &TableName> {
        self.outputs.iter().map(|output| &output.table)
    }

    /// Whether the load keeps what it reads in some table, which a test and a view do not.
    pub fn stores_rows(&self) -> bool {
        self.outputs.iter().any(|output| !output.role.is_view)
    }

    pub fn writes(&self, table: &TableName) -> bool {
        self.written().any(|written| written == table)
    }

    /// A load has the default role, which does nothing, for a table that it does not write.
    pub fn role(&self, table: &TableName) -> Role {
        self.outputs.iter().find(|output| output.table == *table).map(|output| output.role).unwrap_or_default()
    }

    pub fn shares_call(&self, other: &Self) -> bool {
        self.invocation.is_some() && self.invocation == other.invocation
    }
}

/// Returns the tables that the loads define. The loads need not compile.
pub fn expected_tables(project: &Project, loads: &[WrittenLoad]) -> Vec<TableName> {
    let outputs = loads.iter().flat_map(|load| &load.parsed).flat_map(|parsed| &parsed.outputs);
    let mut paths: Vec<_> = outputs.filter(|(_, role)| role.defines).map(|(path, _)| path).collect();
    // A bare target is a new table only if no load has that name in some schema.
    paths.sort_by_key(|path| path.schema.is_none() && path.alias.is_none() && path.database.is_none());
    let (mut expected, mut known) = (Vec::new(), HashSet::new());
    for path in paths {
        let name = Tables::new(project, &[], &expected).resolve(path, None);
        expected.extend(name.ok().filter(|name| known.insert(name.clone())));
    }
    expected
}

/// Returns each load's usage. `expected` holds the tables that the loads define.
pub fn resolve(project: &Project, expected: &[TableName], loads: &[WrittenLoad]) -> Vec<Usage> {
    let tables = Tables::new(project, &[], expected);
    let own_views = own_views(loads, tables);
    let usage = |load: &WrittenLoad| {
        let Some(parsed) = &load.parsed else { return Usage::default() };
        let mut outputs: Vec<Output> = Vec::new();
        for (table, role) in
            parsed.outputs.iter().filter_map(|(path, role)| Some((tables.resolve(path, None).ok()?, *role)))
        {
            match outputs.iter_mut().find(|output| output.table == table) {
                Some(output) => output.role = output.role.and(role),
                None => outputs.push(Output { table, role }),
            }
        }
        mark_notes(&mut outputs);
        mark_consumed(&mut outputs, parsed, tables);
        let invocation = match load.form {
            Form::Macro { invocation, .. } => Some(invocation),
            Form::File(_) => None,
        };
        let paths = parsed.sources.iter().chain(parsed.outputs.iter().map(|(path, _)| path));
        let meanings = Vec::from_iter(paths.map(|path| tables.resolve(path, None).ok()));
        let mut usage = Usage { outputs, invocation, ..Usage::default() };
        let named = meanings.iter().take(parsed.sources.len()).flatten();
        named.for_each(|name| usage.add_source(name.clone(), &own_views, project));
        Usage { meanings, ..usage }
    };
    loads.iter().map(usage).collect()
}

/// Returns the tables that each of the pipeline's own views names.
fn own_views(loads: &[WrittenLoad], tables: Tables) -> HashMap<TableName, Vec<TableName>> {
    let named = |path| tables.resolve(path, None).ok();
    let views = loads.iter().flat_map(|load| &load.parsed).filter_map(|parsed| {
        let (path, _) = parsed.outputs.iter().find(|(_, role)| role.is_view)?;
        Some((named(path)?, parsed.sources.iter().filter_map(named).collect()))
    });
    views.collect()
}

impl Usage {
    /// Adds a table that the load names, and all that lies behind it if it is a view.
    fn add_source(&mut self, name: TableName, own_views: &HashMap<TableName, Vec<TableName>>, project: &Project) {
        let (mut open, mut seen) = (VecDeque::from([name]), HashSet::new());
        while let Some(name) = open.pop_front() {
            if self.sources.contains(&name) || !seen.insert(name.clone()) {
                continue;
            }
            if let Some(named) = own_views.get(&name) {
                open.extend(named.iter().cloned());
            } else if project.catalog.view(&name).is_some() {
                let behind = project.catalog.through_views([name.clone()].into_iter(), &project.config).split_off(1);
                self.behind_views.extend(behind.iter().map(|table| (table.clone(), name.clone())));
                open.extend(behind);
            }
            if !self.writes(&name) {
                self.sources.push(name);
            }
        }
    }
}

fn mark_notes(outputs: &mut [Output]) {
    let heaviest = outputs.iter().map(|output| output.role.weight).max();
    outputs.iter_mut().for_each(|Output { role, .. }| role.is_note = Some(role.weight) < heaviest);
}

/// Finds the tables that a load writes, and also reads for the sake of another.
fn mark_consumed(outputs: &mut [Output], parsed: &ParsedLoad, tables: Tables) {
    if outputs.len() < 2 {
        return;
    }
    let (project, named) = (tables.project, |path| tables.resolve(path, None).ok());
    let mut emptied = HashMap::new();
    for (path, _) in parsed.outputs.iter().filter(|(_, role)| role.change == Some(RowChange::Empties)) {
        emptied.entry(named(path)).or_insert(path.span.start);
    }
    let subjects: Vec<TableName> = outputs.iter().filter(|it| !it.role.is_note).map(|it| it.table.clone()).collect();
    for (source, target) in &parsed.flows {
        // The rows of a temporary table may go on to any of the load's tables.
        let target = (!target.is_temporary()).then(|| named(target)).flatten();
        for table in project.catalog.through_views(named(source).into_iter(), &project.config) {
            let feeds_another = subjects.iter().any(|it| *it != table && target.as_ref().is_none_or(|own| own == it));
            let finds_rows = emptied.get(&Some(table.clone())).is_none_or(|&start| start >= source.span.start);
            if let Some(output) = outputs.iter_mut().find(|output| output.table == table) {
                output.role.consumes |= feeds_another && finds_rows;
            }
        }
    }
}
