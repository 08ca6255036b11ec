//! Which tables each load means by the names that it writes.

use super::parsed::Role;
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
    let mut expected = Vec::new();
    for path in paths {
        let name = Tables::new(project, &[], &expected).resolve(path, None);
        expected.extend(name.ok().filter(|name| !expected.contains(name)));
    }
    expected
}

/// Returns each load's usage. `expected` holds the tables that the loads define.
pub fn resolve(project: &Project, expected: &[TableName], loads: &[WrittenLoad]) -> Vec<Usage> {
    let tables = Tables::new(project, &[], expected);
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
        let invocation = match load.form {
            Form::Macro { invocation, .. } => Some(invocation),
            Form::File(_) => None,
        };
        let mut usage = Usage { outputs, sources: Vec::new(), invocation };
        let named = parsed.sources.iter().filter_map(|path| tables.resolve(path, None).ok());
        for name in project.catalog.through_views(named, &project.config) {
            if !usage.writes(&name) && !usage.sources.contains(&name) {
                usage.sources.push(name);
            }
        }
        usage
    };
    loads.iter().map(usage).collect()
}
