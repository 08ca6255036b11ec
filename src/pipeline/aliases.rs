//! `--alias`: the pipeline with some of its tables in another schema or database.

use std::borrow::Cow;

use crono_core::dialect::relocation::{Moves, moved, relocate_load, relocate_table};
use crono_core::model::{CompiledPipeline, Engine, Name, Output, PipelineLoad, SqlType, TableName, checked_name};

use super::options::Settings;
use super::selection::{Selection, selected};
use super::{choices, raised_by, shown};
use crate::Error;
use crate::driver::misconfigured;

pub fn relocated<'a>(
    pipeline: &'a CompiledPipeline,
    aliases: &Settings,
    engine: Option<Engine>,
) -> Result<Cow<'a, CompiledPipeline>, Error> {
    let moves = moves(pipeline, aliases)?;
    if moves.is_empty() {
        return Ok(Cow::Borrowed(pipeline));
    }
    for (old, new) in &moves {
        refuse_unfit(pipeline, &moves, old, new, engine)?;
    }
    let mut pipeline = pipeline.clone();
    pipeline.tables.iter_mut().for_each(|table| relocate_table(table, &moves));
    pipeline.loads.iter_mut().for_each(|load| relocate_member(load, &moves));
    Ok(Cow::Owned(pipeline))
}

pub fn relocate_member(load: &mut PipelineLoad, moves: &Moves) {
    relocate_load(&mut load.load, moves);
    let origins =
        load.lineage.iter_mut().flat_map(|it| it.sources.iter_mut().map(|(table, _)| table).chain([&mut it.table]));
    load.reads.iter_mut().chain(origins).for_each(|name| *name = moved(name, moves));
}

/// A trial in another schema must not reach a real table.
pub fn refuse_mixed_targets(
    pipeline: &CompiledPipeline,
    aliases: &Settings,
    selection: &Selection,
) -> Result<(), Error> {
    let moves = moves(pipeline, aliases)?;
    let stays = |name: &TableName| moved(name, &moves) == *name;
    let is_target = |name: &TableName| pipeline.loads.iter().any(|load| load.load.writes(name));
    for (_, load) in selected(&pipeline.loads, selection) {
        let (staying, moving): (Vec<_>, Vec<_>) = load.targets().into_iter().partition(|name| stays(name));
        let Some(target) = staying.first() else { continue };
        // A view goes on reading its new tables long after a trial has ended.
        let outlasts_trial = load.load.is_view() && moves.iter().any(|(name, _)| !stays(name) && is_target(name));
        let source = load.reads.iter().find(|name| !stays(name) && (is_target(name) || outlasts_trial));
        let (link, other) = match (moving.first(), source) {
            (Some(&other), _) => ("its load also writes", other),
            (None, Some(source)) if names_moved_table(load, &moves) => ("would be loaded from", source),
            (None, _) => continue,
        };
        let cause = format!("{target} stays where it is, but {link} {other}, which moves to {}", moved(other, &moves));
        let help = format!(
            "name {target} through an alias in its load so that it moves too, or select only loads whose targets move"
        );
        return Err(raised_by(load, misconfigured(cause, help)));
    }
    Ok(())
}

/// A load that reaches a moved table only through a view that stays still reads the old one.
fn names_moved_table(load: &PipelineLoad, moves: &Moves) -> bool {
    let mut relocated = load.load.clone();
    relocate_load(&mut relocated, moves);
    relocated.programs != load.load.programs || relocated.outputs != load.load.outputs
}

/// Whether two sets of aliases put each table in the same place, however they are written.
pub fn are_alike(pipeline: &CompiledPipeline, left: &Settings, right: &Settings) -> bool {
    left == right
        || moves(pipeline, left).ok().zip(moves(pipeline, right).ok()).is_some_and(|(left, right)| {
            left.iter().chain(&right).all(|(name, _)| moved(name, &left) == moved(name, &right))
        })
}

fn moves(pipeline: &CompiledPipeline, aliases: &Settings) -> Result<Vec<(TableName, TableName)>, Error> {
    let mut moves: Vec<(TableName, TableName)> = Vec::new();
    for (at, (name, location)) in aliases.iter().enumerate() {
        let alias = pipeline.aliases.iter().find(|alias| is_named(&alias.name, name)).ok_or_else(|| {
            let known = pipeline.aliases.iter().map(|alias| alias.name.as_str());
            let help = choices(name, known, "name one of `[aliases]` in crono.toml");
            misconfigured(format!("no alias is called {}", shown(name)), help)
        })?;
        if aliases.iter().skip(at + 1).any(|(later, _)| is_named(&alias.name, later)) {
            continue;
        }
        if alias.objects.is_empty() {
            let cause = format!("no load names a table through `@@{}`, so nothing would move", alias.name);
            return Err(misconfigured(cause, "leave that alias out, or write it in the loads"));
        }
        let (database, schema) = match parts(location).as_deref() {
            Some([schema]) => (None, schema.clone()),
            Some([database, schema]) => (Some(database.clone()), schema.clone()),
            _ => {
                let cause = format!("the alias `{}` stands for no schema", alias.name);
                return Err(misconfigured(cause, "write `schema` or `database.schema`, with odd names in brackets"));
            }
        };
        let database = database.filter(|database| Some(database) != pipeline.database.as_ref());
        for old in &alias.objects {
            let new = TableName { database: database.clone(), schema: schema.clone(), table: old.table.clone() };
            if let Some((_, other)) = moves.iter().find(|(known, other)| known == old && *other != new) {
                let cause = format!("two aliases would move {old}, to {other} and to {new}");
                return Err(misconfigured(cause, "give both the same place, or let the loads name it through one"));
            }
            moves.push((old.clone(), new));
        }
    }
    Ok(moves)
}

pub fn is_named(alias: &Name, given: &str) -> bool {
    alias.is(given.trim_start_matches('@'))
}

/// The names of `a.[b c]`. One in double quotes keeps its case on PostgreSQL.
fn parts(mut text: &str) -> Option<Vec<Name>> {
    let mut names = Vec::new();
    loop {
        let closing = [('[', "]"), ('"', "\"")].into_iter().find(|(opening, _)| text.starts_with(*opening));
        let (name, rest) = match closing {
            Some((_, closing)) => quoted(&text[1..], closing)?,
            None => {
                let (name, rest) =
                    text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).unwrap_or(text.len()));
                (name.to_owned(), rest)
            }
        };
        let name = checked_name(name).ok()?;
        names.push(if text.starts_with('"') { Name::exactly(name.as_str()) } else { name });
        if rest.is_empty() {
            return Some(names);
        }
        text = rest.strip_prefix('.')?;
    }
}

/// The text up to a closing mark that is not doubled, and what follows it.
fn quoted<'a>(mut text: &'a str, closing: &str) -> Option<(String, &'a str)> {
    let mut name = String::new();
    loop {
        let (part, rest) = text.split_once(closing)?;
        name += part;
        match rest.strip_prefix(closing) {
            Some(rest) => (name, text) = (name + closing, rest),
            None => return Some((name, rest)),
        }
    }
}

/// What the compiler would have refused, or written otherwise, for the new place.
fn refuse_unfit(
    pipeline: &CompiledPipeline,
    moves: &Moves,
    old: &TableName,
    new: &TableName,
    engine: Option<Engine>,
) -> Result<(), Error> {
    let loads = || pipeline.loads.iter().map(|load| &load.load);
    let mut maintained =
        loads().flat_map(|load| &load.outputs).filter_map(Output::maintained).map(|it| &it.target.table);
    let is_maintained =
        maintained.any(|table| table.name == *old || table.foreign_keys.iter().any(|key| key.parent == *old));
    let mut sources = loads().flat_map(|load| &load.sources).filter(|source| source.name == *old);
    let reason = if pipeline.tables.iter().any(|other| other.name != *old && moved(&other.name, moves) == *new) {
        "the pipeline has another table of that name"
    } else if new != old && loads().flat_map(|load| load.imports()).any(|import| import.table.name == *old) {
        "it is in a source, which `--source` moves"
    } else if new.database == old.database {
        return Ok(());
    } else if new.database.is_some() && engine.is_some_and(|engine| !engine.capabilities().reads_across_databases()) {
        "this engine cannot name another database"
    } else if is_maintained {
        "a load's target, and what it references, must be in the database that it connects to"
    } else if sources.any(|source| source.columns.iter().any(|column| column.ty == SqlType::RowVersion)) {
        "a load reads its row version, which only the database that it was compiled for can order"
    } else {
        return Ok(());
    };
    let help = "give the alias another place, or change it in crono.toml and build again";
    Err(misconfigured(format!("{old} cannot move to {new}: {reason}"), help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_names_between_dots() {
        let read = |text| parts(text).map(|names| names.iter().map(Name::to_string).collect::<Vec<_>>().join("|"));
        assert_eq!(read(r#"año_1.[a.b]]c]."D""e""#).unwrap(), r#"año_1|a.b]c|D"e"#);
        for wrong in ["", "a.", ".a", "a b", "[a", "[a]b", "[]", "a;b", "[a\nb]"] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }
}
