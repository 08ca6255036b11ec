//! Moving tables to another schema or database, in a load that is compiled already.

use super::tokens::token_length;
use crate::model::{
    ChangeLog, CompiledLoad, Engine, Memory, Mention, Name, Output, SqlType, Table, TableName, visit_mentions,
};

/// Each old name, and its new one.
pub type Moves = [(TableName, TableName)];

/// This function of PostgreSQL takes its table's name as text.
const SEQUENCE_OF: &str = "pg_get_serial_sequence(";

pub fn moved(name: &TableName, moves: &Moves) -> TableName {
    moves.iter().find(|(old, _)| old == name).map_or(name, |(_, new)| new).clone()
}

pub fn relocate_table(table: &mut Table, moves: &Moves) {
    table.name = moved(&table.name, moves);
    table.foreign_keys.iter_mut().for_each(|key| key.parent = moved(&key.parent, moves));
}

pub fn relocate_load(load: &mut CompiledLoad, moves: &Moves) {
    let mut all_moves = moves.to_vec();
    for output in &mut load.outputs {
        let Output::Maintained(table) = output else { continue };
        for followed in &mut table.follows {
            relocate_table(&mut followed.table, moves);
            let log = ChangeLog::name(&followed.table.name, &load.control_table);
            all_moves.push((std::mem::replace(&mut followed.log, log.clone()), log));
        }
        let name = Memory::name(&moved(&table.target.table.name, moves), &load.control_table);
        let memory = table.events.iter_mut().flat_map(|events| &mut events.memory);
        all_moves.extend(memory.map(|memory| (std::mem::replace(&mut memory.table, name.clone()), name.clone())));
    }
    let moves = &all_moves;
    let sources = load.sources.iter_mut().chain(&mut load.loaded_sources);
    let outputs = load.outputs.iter_mut().map(|output| &mut output.target_mut().table);
    sources.chain(outputs).for_each(|table| relocate_table(table, moves));
    load.programs.change(|program| {
        let (engine, dialect) = (program.engine, program.engine.dialect());
        let names: Vec<_> = moves.iter().map(|(old, new)| (dialect.table(old), dialect.table(new))).collect();
        for sql in program.statements.iter_mut().flat_map(|statement| statement.sql.texts_mut()) {
            *sql = replace_names(sql, engine, &names);
        }
        visit_mentions(&mut program.steps, &mut |mention| {
            if let Mention::Key(key) = mention {
                key.table = moved(&key.table, moves);
            }
        });
    });
}

/// Comments stay as they are, and so does text unless it is the argument of [`SEQUENCE_OF`]. No column looks like a
/// table, since the checker gives no source the name of an alias's schema.
fn replace_names(sql: &str, engine: Engine, names: &[(String, String)]) -> String {
    let text = |name: &str| engine.dialect().text(name, SqlType::LONG_TEXT);
    let names: Vec<(Name, &str)> = names.iter().map(|(old, new)| (Name::new(old), new.as_str())).collect();
    let (mut result, mut rest) = (String::with_capacity(sql.len()), sql);
    while !rest.is_empty() {
        let as_text = |(old, new): &(Name, &str)| Some((rest.strip_prefix(&text(old.as_str()))?, text(new)));
        if result.ends_with(SEQUENCE_OF)
            && let Some((after, new)) = names.iter().find_map(as_text)
        {
            result.push_str(&new);
            rest = after;
            continue;
        }
        let is_whole = |old: &Name| {
            let parts = rest.split_at_checked(old.as_str().len());
            parts.is_some_and(|(name, after)| old.is(name) && !after.starts_with(['.', '"']))
        };
        let starts_name = rest.starts_with(['[', '"']) && !result.ends_with(['.', '"']);
        let (length, new) = match names.iter().find(|(old, _)| starts_name && is_whole(old)) {
            Some((old, new)) => (old.as_str().len(), Some(*new)),
            None => (token_length(rest, engine), None),
        };
        result.push_str(new.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_outside_text_and_comments_is_replaced() {
        let names = [("[a].[T]".to_owned(), "[x].[b].[T]".to_owned())];
        let kept = "'[a].[T]', [d].[a].[T], [a].[T].[U], [a].[T2], [it's], /* [a].[T] */ -- it's [a].[T]\n";
        let replaced = replace_names(&format!("{kept}FROM [A].[t] JOIN [a].[T]"), Engine::SqlServer, &names);
        assert_eq!(replaced, format!("{kept}FROM [x].[b].[T] JOIN [x].[b].[T]"));

        let names = [(r#""a"."t""#.to_owned(), r#""b"."t""#.to_owned())];
        let kept = r#"$$"a"."t"$$, "x""a"."t", "a"."t""x", "#;
        let replaced = replace_names(&format!(r#"{kept}ARRAY[(SELECT 1 FROM "a"."t")]"#), Engine::Postgres, &names);
        assert_eq!(replaced, format!(r#"{kept}ARRAY[(SELECT 1 FROM "b"."t")]"#));
    }
}
