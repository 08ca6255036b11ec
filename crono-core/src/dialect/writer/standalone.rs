//! A query that returns its rows, as one engine's script.

use super::{Excess, Writer};
use crate::model::{Engine, Parameter, Preliminary, QueryScript};
use crate::typed::StandaloneQuery;

pub fn write_query_script(
    engine: Engine,
    query: &StandaloneQuery,
    parameters: &[Parameter],
) -> Result<QueryScript, Excess> {
    let mut writer = Writer::new(engine, &query.imports);
    writer.declare(parameters, &query.declarations);
    let declarations = query.declarations.iter();
    let mut preliminaries: Vec<Preliminary> = declarations
        .map(|declaration| Preliminary::Evaluate(writer.assignment(&declaration.name, &declaration.value)))
        .collect();
    writer.imports.mark_early();
    preliminaries.extend(query.snowflakes.iter().flat_map(|snowflake| writer.snowflake(snowflake, None)));
    let text = writer.query(&query.query);
    let select = writer.finish_query(&text);

    let imported = writer.add_imports(&mut preliminaries, query.declarations.len());
    let work_tables: Vec<&str> = writer.materialized.iter().chain(&imported).map(String::as_str).collect();
    let clean_up = writer.syntax.clean_up(&work_tables, &writer.variables);
    let mut script =
        QueryScript { engine, prepare: Vec::new(), inputs: writer.inputs(), preliminaries, select, clean_up };
    script.prepare = writer.syntax.prepare(&writer.variables, &format!("{script:?}"));
    writer.within_limits(script)
}
