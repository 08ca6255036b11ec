//! A program's statements, for people to read.

use super::LiveColumns;
use super::views::ViewSql;
use crate::model::{ChangeLog, Engine, Import, KeptRows, Output, Program, SchemaChange, Sql, Table};

/// Returns each statement of every route under its heading. The lock, the catalog reads and Crono's own records are the
/// same for every load, and are left out. `tables` may describe an output as later loads leave it.
pub fn listing<'a>(program: &'a Program, outputs: &[Output], tables: &[Table]) -> Vec<(&'a str, String)> {
    let (dialect, mut listed) = (program.engine.dialect(), Vec::new());
    for target in outputs.iter().filter_map(Output::created).map(|table| &table.target) {
        let creation =
            dialect.schema_change(&target.table, target.history(), &SchemaChange::CreateTable(target.table.clone()));
        listed.extend(creation.into_iter().map(|sql| ("Create the target, if it is missing", sql)));
    }
    for memory in outputs.iter().filter_map(Output::maintained).filter_map(|it| it.memory_table(&it.target.table)) {
        let table = memory.target.table;
        let creation = dialect.schema_change(&table, None, &SchemaChange::CreateTable(table.clone()));
        listed.extend(creation.into_iter().map(|sql| ("Create the memory of events, if it is missing", sql)));
    }
    for followed in outputs.iter().filter_map(Output::maintained).flat_map(|table| &table.follows) {
        let whole = tables.iter().find(|table| table.name == followed.table.name).unwrap_or(&followed.table);
        let log = ChangeLog::table(followed.log.clone(), &whole.columns);
        let creation = dialect.schema_change(&log, None, &SchemaChange::CreateTable(log.clone()));
        listed.extend(creation.into_iter().map(|sql| ("Create the log of an input, if it is missing", sql)));
    }
    for statement in &program.statements {
        let texts: Vec<String> = match &statement.sql {
            Sql::Batches(batches) => match outputs.iter().find(|output| output.is_view()) {
                Some(view) => Vec::from_iter(
                    ViewSql::of(program.engine, &view.target().table, batches).into_iter().flat_map(ViewSql::listed),
                ),
                None => batches.clone(),
            },
            Sql::Inputs(inputs) => {
                inputs.iter().flat_map(|it| [&it.sql].into_iter().chain(&it.null_sql)).cloned().collect()
            }
            Sql::Imports(copying) => copying.imports.iter().flat_map(|it| described(it, program.engine)).collect(),
            Sql::Kept(KeptRows { table, .. }) => {
                vec![dialect.insert_rows(
                    &dialect.table(&table.name),
                    &table.columns,
                    &vec![false; table.columns.len()],
                )]
            }
            Sql::Live(output, sql) => Vec::from_iter(outputs.get(output.0).and_then(|output| {
                let own = &output.target().table;
                let table = tables.iter().find(|table| table.name == own.name).unwrap_or(own);
                // Any of the load's columns may be the one that is new.
                let values = output.maintained().map(|table| table.value_columns()).unwrap_or_default();
                dialect.live(
                    sql,
                    output,
                    LiveColumns { table, added: &values, empty: &values, namesakes: &[], trimmed: &[] },
                )
            })),
        };
        listed.extend(texts.into_iter().map(|sql| (statement.heading.as_str(), sql)));
    }
    listed
}

fn described(import: &Import, engine: Engine) -> Vec<String> {
    let mut statements = import.statements(engine);
    statements.iter_mut().take(1).for_each(|first| first.insert_str(0, &format!("-- {}\n", import.summary())));
    statements
}

/// Returns the listing as one text, with each heading as a comment.
pub fn printed(program: &Program, outputs: &[Output], tables: &[Table]) -> String {
    let end_of_batch = match program.engine {
        Engine::SqlServer => "\nGO",
        Engine::DuckDb | Engine::Postgres | Engine::Trino => "",
    };
    let (mut text, mut last_heading) = (String::new(), "");
    for (heading, statement) in listing(program, outputs, tables) {
        if heading != last_heading {
            text += &format!("\n-- {heading}\n");
        }
        text += &format!("{statement}{end_of_batch}\n");
        last_heading = heading;
    }
    text
}
