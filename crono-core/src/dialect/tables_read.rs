//! The warehouse's tables that a compiled load reads.

use std::collections::BTreeSet;

use super::tokens::token_length;
use crate::model::{CompiledLoad, Engine, Program};

/// Returns the quoted names of the tables and views that the load reads, but for its outputs. Its list of sources
/// lacks those of which it names no column, as under `count(*)`, so the SQL is searched too.
pub fn tables_read(load: &CompiledLoad, program: &Program) -> BTreeSet<String> {
    let dialect = program.engine.dialect();
    let sources = load.sources.iter().chain(&load.loaded_sources);
    let mut names: BTreeSet<String> = sources.map(|source| dialect.table(&source.name)).collect();
    for sql in program.statements.iter().flat_map(|statement| statement.sql.texts()) {
        names.extend(tables_in(sql, program.engine));
    }
    for output in &load.outputs {
        names.remove(&dialect.table(&output.target().table.name));
        output.maintained().and_then(|it| it.memory()).map(|memory| names.remove(&dialect.table(&memory.table)));
    }
    for followed in load.followed() {
        names.remove(&dialect.table(&followed.log));
    }
    names
}

fn tables_in(sql: &str, engine: Engine) -> Vec<String> {
    let (mut names, mut rest, mut expects_table) = (Vec::new(), sql, false);
    while !rest.is_empty() {
        let mut name = String::new();
        while expects_table && rest.starts_with(['[', '"', '.']) {
            let (part, after) = rest.split_at(token_length(rest, engine));
            name += part;
            rest = after;
        }
        if !name.is_empty() {
            expects_table = false;
            names.extend(name.contains('.').then_some(name));
            continue;
        }
        let (token, after) = rest.split_at(token_length(rest, engine));
        let is_filler = token == "(" || token.trim().is_empty();
        expects_table = matches!(token, "FROM" | "JOIN" | "USING") || expects_table && is_filler;
        rest = after;
    }
    names
}
