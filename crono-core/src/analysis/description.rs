//! What a pipeline's binary knows of it beyond each load's SQL.

use std::collections::{HashMap, HashSet};

use super::usage::Usage;
use super::written::{Form, WrittenLoad};
use crate::catalog::Project;
use crate::model::{Alias, CompiledLoad, CompiledPipeline, Lineage, Name, Output, PipelineLoad, Table, TableName};
use crate::rust::leading_comments;
use crate::syntax::{parse_dotted_name, tokens};

/// A load in its place in the order.
pub struct Placed<'a> {
    /// This is the load's position in the written order.
    pub number: usize,
    pub written: &'a WrittenLoad,
    pub usage: &'a Usage,
    pub after: Vec<usize>,
}

impl Placed<'_> {
    pub fn described(&self, load: CompiledLoad, lineage: Vec<Lineage>) -> PipelineLoad {
        let documentation = match &self.written.form {
            Form::Macro { function, .. } => function.comments(),
            Form::File(_) => leading_comments(&self.written.file.text),
        };
        PipelineLoad {
            load,
            file: self.written.file.name.clone(),
            line: u32::try_from(self.written.line).unwrap_or(u32::MAX),
            documentation: documentation.join("\n").trim().to_owned(),
            after: self.after.clone(),
            reads: self.usage.sources.clone(),
            behind_views: self.usage.behind_views.clone(),
            lineage,
        }
    }
}

pub fn describe(project: &Project, placed: &[Placed], mut loads: Vec<PipelineLoad>) -> CompiledPipeline {
    let written =
        |load: &'_ PipelineLoad| Vec::from_iter(load.load.outputs.iter().map(|it| it.target().table.name.clone()));
    let outputs = loads.iter().flat_map(|load| &load.load.outputs).map(|output| &output.target().table);
    let (last_forms, mut known) = (HashMap::<_, _>::from_iter(outputs.map(|it| (&it.name, it))), HashSet::new());
    let names = loads.iter().flat_map(|load| [load.reads.clone(), written(load)].concat());
    let tables: Vec<Table> = names
        .filter(|name| known.insert(name.clone()))
        .filter_map(|name| last_forms.get(&name).copied().or_else(|| project.table_or_view(&name)).cloned())
        .collect();
    // Each of these names is spelled as the generated SQL has it.
    let spellings = HashSet::from_iter(tables.iter().map(|table| table.name.clone()));
    let mut filled: HashMap<TableName, Vec<Name>> = HashMap::new();
    for Lineage { table, column, .. } in loads.iter().flat_map(|load| &load.lineage) {
        filled.entry(table.clone()).or_default().push(column.clone());
    }
    for load in &mut loads {
        // A load knows only of those before it, and a later one may fill other columns of its table.
        for target in load.load.outputs.iter_mut().map(Output::target_mut) {
            let later = filled.get(&target.table.name).into_iter().flatten();
            later.for_each(|name| target.filled.extend((!target.filled.contains(name)).then(|| name.clone())));
        }
        // A view may read tables that the snapshot lacks.
        load.reads = load.reads.iter().filter_map(|name| spellings.get(name).cloned()).collect();
    }
    let config = &project.config;
    CompiledPipeline {
        aliases: aliases(project, placed, &spellings),
        providers: config.providers().map(|(provider, _)| provider).collect(),
        loads,
        tables,
        engines: config.engines.0.clone(),
        database: config.database.as_ref().map(|database| database.0.clone()),
        control_table: config.audit.log.0.clone(),
    }
}

fn aliases(project: &Project, placed: &[Placed], spellings: &HashSet<TableName>) -> Vec<Alias> {
    let config = &project.config;
    let mut aliases: Vec<Alias> =
        config.aliases.keys().map(|name| Alias { name: Name::new(name), objects: Vec::new() }).collect();
    for Placed { written, .. } in placed.iter().filter(|_| !config.aliases.is_empty()) {
        for path in written.parsed.iter().flat_map(|parsed| &parsed.calls) {
            let Some(name) = path.alias.as_ref().map(|alias| &alias.name) else { continue };
            let Some(place) = config.alias(name) else { continue };
            let called = config.table_name(place.database.as_ref(), Some(&place.schema), &path.table.name);
            for alias in aliases.iter_mut().filter(|alias| alias.name == *name && !alias.objects.contains(&called)) {
                alias.objects.push(called.clone());
            }
        }
        let text = written.text();
        for words in tokens(&text).windows(3) {
            let [word, ".", object] = words else { continue };
            let Some(name) = word.strip_prefix("@@").map(Name::new) else { continue };
            let named = config.alias(&name).zip(parse_dotted_name(object).and_then(|mut parts| parts.pop()));
            let Some((location, object)) = named else { continue };
            let object = config.table_name(location.database.as_ref(), Some(&location.schema), &object);
            let function = || Some(project.catalog.function(&object)?.ok()?.name.clone());
            for alias in aliases.iter_mut().filter(|alias| alias.name == name && !alias.objects.contains(&object)) {
                alias.objects.extend(spellings.get(&object).cloned().or_else(function));
            }
        }
    }
    aliases
}
