//! The last stage: a checked body, its outputs and its programs as one compiled load.

use super::{Compiler, Definition, hash, too_much_sql};
use crate::diagnostic::Diagnostic;
use crate::dialect::write_program;
use crate::model::{
    Column, CompiledLoad, Engine, ExistingTable, KeyColumn, MaintainedTable, Maintenance, Name, Output, Parameter,
    Program, TableName, Target,
};
use crate::plan::{audit_columns, plan};
use crate::typed::{Body, Load, Outline, OutputColumn, Standard, lineage};

impl Compiler<'_> {
    /// `described` is what a load says of its target, and the target's whole description.
    pub(super) fn assemble(
        &self,
        definition: Definition,
        body: &Body,
        described: Option<(Outline, Target)>,
    ) -> Option<Result<CompiledLoad, Diagnostic>> {
        let (outlines, targets): (Vec<Outline>, Vec<Target>) = described.into_iter().unzip();
        let loads = body.loads().zip(&outlines).zip(targets);
        let maintained = loads.map(|((load, outline), target)| self.maintained(body, load, outline, target));
        let existing = body.standard_statements().map(|standard| self.existing(body, standard));
        let (outputs, strategies): (Vec<Output>, Vec<&str>) = maintained.chain(existing).unzip();
        let (strategy, definition_hash) =
            (strategies.first()?, hash(definition, &outputs.first()?.target().table.name));
        Some(self.programs(body, &outlines, &outputs, definition.parameters).map(|programs| CompiledLoad {
            name: definition.name.to_owned(),
            strategy: (*strategy).to_owned(),
            definition_hash,
            parameters: definition.parameters.to_vec(),
            outputs,
            sources: Vec::new(),
            loaded_sources: Vec::new(),
            allowed: body.allowed.clone(),
            control_table: self.project.config.audit.log.0.clone(),
            programs: programs.into(),
        }))
    }

    /// Plans the body for each engine, and writes its SQL.
    pub(super) fn programs(
        &self,
        body: &Body,
        outlines: &[Outline],
        outputs: &[Output],
        parameters: &[Parameter],
    ) -> Result<Vec<Program>, Diagnostic> {
        let config = &self.project.config;
        let program = |&engine: &Engine| {
            let plan = plan(body, outlines, outputs, config, engine.capabilities());
            write_program(engine, body, plan, parameters).map_err(|excess| too_much_sql(engine, excess))
        };
        config.engines.0.iter().map(program).collect()
    }

    /// Returns a load's output, and the name of its strategy.
    fn maintained(&self, body: &Body, load: &Load, outline: &Outline, target: Target) -> (Output, &'static str) {
        let names = |is_meant: fn(&OutputColumn) -> bool| -> Vec<Name> {
            outline.columns.iter().filter(|output| is_meant(output)).map(|output| output.column.name.clone()).collect()
        };
        let table = MaintainedTable {
            strategy: outline.strategy.name.to_owned(),
            maintenance: if outline.no_alter.is_some() { Maintenance::NoAlter } else { Maintenance::CreateAndAlter },
            key: outline.key().map(KeyColumn::from).collect(),
            key_is_unique: !outline.table_key().is_empty(),
            inserts: outline.strategy.inserts(),
            required_columns: names(|output| !output.is_key && !output.column.nullable),
            declared_columns: names(|output| output.has_declared_type),
            loaded_columns: names(|_| true),
            read_columns: load.read_columns.clone(),
            audit: audit_columns(outline, &self.project.config.audit.spelled_as(Some(&target.table))),
            code_page_values: self.code_page_values(body, outline.columns.iter().map(|it| it.column.clone()).collect()),
            target: target.without_derived_columns(),
        };
        (Output::Maintained(Box::new(table)), outline.strategy.name)
    }

    /// Returns a standard statement's output, and the name under which the control table records it.
    fn existing(&self, body: &Body, standard: &Standard) -> (Output, &'static str) {
        let known = self.tables().known_target(&standard.target.name);
        let target = known.map(|known| known.target.clone()).unwrap_or_else(|| Target {
            table: standard.target.clone(),
            key: Vec::new(),
            surrogate: None,
            validity: self.project.config.audit.spelled_as(Some(&standard.target)).validity(),
            keeps_history: false,
        });
        let stored = standard.action.stored_values().into_iter().filter(|(_, value)| !value.is_constant());
        let stored = stored
            .map(|(name, value)| Column { collation: value.collation(), ..Column::new(name.clone(), value.ty, true) });
        let code_page_values = self.code_page_values(body, stored.collect());
        let table = ExistingTable { target: target.without_derived_columns(), code_page_values };
        (Output::Existing(Box::new(table)), standard.action.name())
    }

    /// Keeps those of the values that are not Unicode, and are made from stored text that is not either.
    fn code_page_values(&self, body: &Body, values: Vec<Column>) -> Vec<Column> {
        let names: Vec<Name> = values.iter().map(|value| value.name.clone()).collect();
        let (tables, origins) = (self.tables(), lineage(body, &names));
        let has_code_page = |(table, name): &(TableName, Name)| {
            tables.get(table).and_then(|table| table.column(name)).is_none_or(|column| column.ty.is_code_page_text())
        };
        let is_from_code_page = |column: &Column| {
            origins.iter().any(|origin| origin.column == column.name && origin.sources.iter().any(has_code_page))
        };
        values.into_iter().filter(|column| column.ty.is_code_page_text()).filter(is_from_code_page).collect()
    }
}
