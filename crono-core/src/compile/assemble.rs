//! The last stage: a checked body, its outputs and its programs as one compiled load.

use super::main_output::main_output;
use super::{Compiler, Definition, too_much_sql};
use crate::config::{CollationName, Config};
use crate::diagnostic::Diagnostic;
use crate::dialect::write_program;
use crate::model::{
    ChangeLog, Column, CompiledLoad, Effect, Engine, Events, ExistingTable, FollowedTable, Import, KeyColumn, Lineage,
    MaintainedTable, Maintenance, Memory, Name, Output, OutputId, Parameter, Program, TableName, Target,
};
use crate::plan::{audit_columns, plain_target, plan};
use crate::strategy::{OnMatch, Reads};
use crate::typed::{Body, Input, Load, Outline, OutputColumn, Standard, Statement};

impl Compiler<'_> {
    /// Each load has an outline, which is what it says of its target, and the target's whole description.
    pub(super) fn assemble(
        &self,
        definition: Definition,
        body: &Body,
        (outlines, targets): (&[Outline], Vec<Target>),
        lineage: &[Lineage],
    ) -> Result<CompiledLoad, Diagnostic> {
        let loads = body.loads().zip(outlines).zip(targets);
        let mut outputs: Vec<Output> =
            loads.map(|((load, outline), target)| self.maintained(load, outline, target, lineage)).collect();
        let mut writers: Vec<(&TableName, Vec<&Standard>)> = Vec::new();
        for standard in body.standard_statements().filter(|standard| !standard.target.name.is_temporary()) {
            match writers.iter_mut().find(|(table, _)| **table == standard.target.name) {
                Some((_, statements)) => statements.push(standard),
                None => writers.push((&standard.target.name, vec![standard])),
            }
        }
        outputs.extend(writers.iter().map(|(_, statements)| self.existing(statements, lineage)));
        outputs.extend(body.view().map(|view| Output::View(Box::new(plain_target(view.table.clone(), self.tables())))));
        if let Some(collation) = self.project.config.default_collation() {
            outputs.iter_mut().for_each(|output| output.fold_key(collation));
        }
        let (main, strategy) = main_output(body, outlines, &outputs);
        let programs = self.programs(body, outlines, (&outputs, main), definition.parameters)?;
        let repeats_files = programs.iter().flat_map(Program::imports).any(Import::would_repeat_rows);
        let obstacle = body.loads().find_map(|load| load.obstacle_to_refresh);
        let obstacle = obstacle.or(repeats_files.then_some("it would repeat the rows of the files that it has loaded"));
        Ok(CompiledLoad {
            name: definition.name.to_owned(),
            strategy: strategy.to_owned(),
            definition_hash: String::new(),
            parameters: Vec::new(),
            programs: programs.into(),
            outputs,
            main,
            sources: Vec::new(),
            loaded_sources: Vec::new(),
            allowed: body.allowed.clone(),
            calls_procedures: body.statements.iter().any(|statement| matches!(statement, Statement::Call(_))),
            has_watermark: body.loads().any(|load| !load.watermark_columns.is_empty()),
            obstacle_to_refresh: obstacle.map(str::to_owned),
            control_table: self.project.config.audit.log.0.clone(),
        })
    }

    /// Plans the body for each engine, and writes its SQL.
    pub(super) fn programs(
        &self,
        body: &Body,
        outlines: &[Outline],
        outputs: (&[Output], OutputId),
        parameters: &[Parameter],
    ) -> Result<Vec<Program>, Diagnostic> {
        let config = &self.project.config;
        let program = |engine: Engine, config: &Config, own: &[Output]| {
            let plan = plan(body, outlines, (own, outputs.1), config, engine.capabilities());
            write_program(engine, body, plan, parameters).map_err(|excess| too_much_sql(engine, excess))
        };
        let mut programs: Vec<Program> =
            config.engines.0.iter().map(|&engine| program(engine, config, outputs.0)).collect::<Result<_, _>>()?;
        if let Some(collation) = config.collation_of_tests() {
            let mut folded = outputs.0.to_vec();
            folded.iter_mut().for_each(|output| output.fold_key(&collation));
            let config = Config { collation: Some(CollationName(collation)), ..config.clone() };
            let tested = program(Engine::DuckDb, &config, &folded)?;
            programs.extend((!programs.contains(&tested)).then_some(tested));
        }
        Ok(programs)
    }

    fn maintained(&self, load: &Load, outline: &Outline, target: Target, lineage: &[Lineage]) -> Output {
        let names = |is_meant: fn(&OutputColumn) -> bool| -> Vec<Name> {
            outline.columns.iter().filter(|output| is_meant(output)).map(|output| output.column.name.clone()).collect()
        };
        let inferred = (outline.strategy.reads == Reads::Mentions).then(|| target.inferred.clone());
        let table = MaintainedTable {
            strategy: outline.strategy.name.to_owned(),
            maintenance: if outline.no_alter.is_some() { Maintenance::NoAlter } else { Maintenance::CreateAndAlter },
            is_columnstore: outline.is_columnstore,
            key: outline.key().map(KeyColumn::from).collect(),
            key_is_unique: !outline.table_key().is_empty(),
            inserts: outline.strategy.inserts(),
            reloads: outline.strategy.on_match == OnMatch::Replace,
            starts_versions: outline.strategy.keeps_history(),
            required_columns: names(|output| !output.is_key && !output.column.nullable),
            declared_columns: names(|output| output.has_declared_type),
            loaded_columns: names(|_| true),
            read_columns: load.read_columns.iter().cloned().chain(inferred).collect(),
            audit: audit_columns(outline, &self.project.config.audit.spelled_as(Some(&target.table))),
            code_page_values: self.code_page_values(
                &outline.target,
                outline.columns.iter().map(|it| it.column.clone()),
                lineage,
            ),
            events: outline.strategy.reads_events().then(|| self.events(load, outline)),
            cursor_formulas: load.cursor_formulas.clone(),
            follows: load.following.iter().flat_map(|it| &it.inputs).map(|input| self.followed(input)).collect(),
            target: target.without_derived_columns(),
        };
        Output::Maintained(Box::new(table))
    }

    fn followed(&self, Input { table, key, .. }: &Input) -> FollowedTable {
        let key = key.iter().filter_map(|name| table.column(name)).map(KeyColumn::from).collect();
        FollowedTable { log: ChangeLog::name(&table.name, &self.project.config.audit.log.0), table: table.clone(), key }
    }

    fn events(&self, load: &Load, outline: &Outline) -> Events {
        let (sequence, is_dated) =
            (Vec::from_iter(outline.sequence().cloned()), outline.strategy.reads == Reads::DatedEvents);
        // A watermark may be taken over the rows that have some value, such as a feed's name.
        let is_kept = |OutputColumn { column, is_key, .. }: &&OutputColumn| {
            is_dated
                || *is_key
                || load.read_columns.contains(&column.name)
                || load.stored_sequence.contains(&column.name)
        };
        let memory = (is_dated || !sequence.is_empty() || !load.watermark_columns.is_empty()).then(|| Memory {
            table: Memory::name(&outline.target, &self.project.config.audit.log.0),
            columns: outline.columns.iter().filter(is_kept).map(|output| output.column.name.clone()).collect(),
            cursors: load.watermark_columns.iter().filter(|name| outline.has_value_for(name)).cloned().collect(),
        });
        Events { time_label: outline.time_label.clone(), sequence, memory }
    }

    /// Returns the output of the standard statements that write one table. There is at least one.
    fn existing(&self, statements: &[&Standard], lineage: &[Lineage]) -> Output {
        let table = &statements[0].target;
        let known = self.tables().known_target(&table.name).map(|known| known.target.clone());
        let target = known.unwrap_or_else(|| plain_target(table.clone(), self.tables()));
        let stored =
            statements.iter().flat_map(|it| it.action.stored_values()).filter(|(_, value)| !value.is_constant());
        let stored = stored
            .map(|(name, value)| Column { collation: value.collation(), ..Column::new(name.clone(), value.ty, true) });
        let code_page_values = self.code_page_values(&table.name, stored, lineage);
        let cursor_formulas = statements.iter().flat_map(|it| it.cursor_formulas.clone()).collect();
        let target = target.without_derived_columns();
        let inserts = statements.iter().any(|statement| statement.action.can(Effect::Insert));
        Output::Existing(Box::new(ExistingTable { target, inserts, code_page_values, cursor_formulas }))
    }

    /// Keeps those of the values that are not Unicode, and are made from stored text that is not either.
    fn code_page_values(
        &self,
        target: &TableName,
        values: impl Iterator<Item = Column>,
        lineage: &[Lineage],
    ) -> Vec<Column> {
        let tables = self.tables();
        let has_code_page = |(table, name): &(TableName, Name)| {
            tables.get(table).and_then(|table| table.column(name)).is_none_or(|column| column.ty.is_code_page_text())
        };
        let is_from_code_page = |column: &Column| {
            let mut origins = lineage.iter().filter(|origin| origin.column == column.name && origin.table == *target);
            origins.any(|origin| origin.sources.iter().any(has_code_page))
        };
        values.filter(|column| column.ty.is_code_page_text()).filter(is_from_code_page).collect()
    }
}
