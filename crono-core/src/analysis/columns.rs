//! Whether the columns that an update changes are any that another load uses.

use super::parsed::Role;
use crate::catalog::{Project, View};
use crate::model::{Fill, Name, PipelineLoad, TableName};
use crate::syntax::{parse_dotted_name, tokens};

/// `other` reads or writes the target of `update`. It has this `role`, and reads that table through `views`.
pub fn changes_what_is_used(
    project: &Project,
    all: &[PipelineLoad],
    (update, table): (&PipelineLoad, &TableName),
    other: &PipelineLoad,
    role: Role,
    views: &[&View],
) -> bool {
    let is_writer = other.load.writes(table);
    let is_standard = |load: &PipelineLoad| load.load.maintained(table).next().is_none();
    let writes =
        |load: &PipelineLoad, column: &Name| load.lineage.iter().any(|it| it.column == *column && it.table == *table);
    // The statement would also change the new rows, whichever of their columns the insert names.
    if is_standard(update) && is_writer && role.inserts {
        return true;
    }
    // No load can use a column before the only one that gives it to the table.
    let is_added = |column: &Name| {
        let mut rivals = all.iter().filter(|it| it.load.writes(table) && it.load.name != update.load.name);
        !is_standard(update)
            && project.catalog.table(table).is_none_or(|stored| stored.column(column).is_none())
            && !rivals.any(|rival| !is_standard(rival) && writes(rival, column))
    };
    let is_key = |column: &Name| update.load.maintained(table).any(|table| table.key_names().contains(column));
    let changed = update.lineage.iter().filter(|it| it.table == *table).map(|it| &it.column);
    let mut changed = changed.filter(|column| !is_key(column) && !is_added(column));
    changed.any(|column| {
        is_writer && writes(other, column)
            || reads(other, table, column)
            || views.iter().any(|view| names(view, column) || view.text.contains('*'))
    })
}

/// Returns the views through which a load reads a table.
pub fn views_over<'a>(project: &'a Project, load: &PipelineLoad, table: &TableName) -> Vec<&'a View> {
    let reaches =
        |view: &&View| project.catalog.through_views([view.name.clone()].into_iter(), &project.config).contains(table);
    load.reads.iter().filter_map(|name| project.catalog.view(name)).filter(reaches).collect()
}

/// Returns true if the view's text has this name, or if it has no query to look in, as a synonym has none.
pub fn names(view: &View, column: &Name) -> bool {
    let words = tokens(&view.text);
    let is_it = |word: &&str| {
        column.is(word)
            || word.starts_with(['[', '"']) && parse_dotted_name(word).is_some_and(|parts| parts.contains(column))
    };
    words.iter().any(is_it) || !words.iter().any(|word| word.eq_ignore_ascii_case("select"))
}

fn reads(load: &PipelineLoad, table: &TableName, column: &Name) -> bool {
    let sources = load.load.sources.iter().chain(&load.load.loaded_sources).filter(|source| source.name == *table);
    // A computed column may be made from any other.
    sources.flat_map(|source| &source.columns).any(|read| read.name == *column || read.fill == Fill::Computed)
        || load.load.maintained(table).any(|own| own.read_columns.contains(column))
}
