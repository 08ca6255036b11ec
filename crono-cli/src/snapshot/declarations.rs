//! The `sys` views and procedures' headings that an author has added to a snapshot. `crono snapshot` reads neither from
//! the database, so it keeps each batch that declares nothing else.

use crono::__private::warn;
use crono_core::catalog::Catalog;
use crono_core::config::Config;
use crono_core::diagnostic::SourceFile;
use crono_core::model::{TableName, listed};
use crono_core::project::Project;

/// Returns the new snapshot with the old one's declarations. If nothing else differs, they stay where they are.
pub fn kept_in(new: &str, old: &str, config: &Config) -> String {
    let old = old.replace("\r\n", "\n");
    let (mut rest, mut own, mut foreign, mut follows_use) = (String::new(), String::new(), String::new(), false);
    for batch in batches(&old) {
        let (comments, text) = batch.split_at(generated_comments(batch, new));
        follows_use |= text.trim_start().starts_with("USE ");
        rest += comments;
        if !only_declares(text, config) {
            rest += text;
            continue;
        }
        let ending = if text.lines().last().is_some_and(is_go) { "" } else { "\nGO" };
        *if follows_use { &mut foreign } else { &mut own } += &format!("\n{}{ending}\n", text.trim());
    }
    if rest == new {
        return old;
    }
    // What follows a `USE` is in another database.
    let (first, others) = new.split_at(new.find("\nUSE ").unwrap_or(new.len()));
    [first, &own, others, &foreign].concat()
}

pub fn warn_of_lost(old: &Catalog, new: &Catalog) {
    let kept = declared(new);
    let mut lost: Vec<String> =
        declared(old).into_iter().filter(|it| !kept.contains(it)).map(|it| it.to_string()).collect();
    lost.sort();
    if !lost.is_empty() {
        warn(&format!("warning: these are not kept, as no line with `GO` parts them from the rest: {}", listed(lost)));
    }
}

fn declared(catalog: &Catalog) -> Vec<&TableName> {
    tables_and_views(catalog).filter(|name| name.schema.is("sys")).chain(catalog.procedure_names()).collect()
}

fn tables_and_views(catalog: &Catalog) -> impl Iterator<Item = &TableName> {
    catalog.table_names().chain(catalog.views().iter().map(|view| &view.name))
}

fn only_declares(text: &str, config: &Config) -> bool {
    // Most batches are spared a parse.
    let lower = text.to_lowercase();
    let file = || SourceFile { name: String::new(), text: text.to_owned() };
    (lower.contains("sys") || lower.contains("proc"))
        && Project::of_file(config.clone(), file()).is_ok_and(|Project { catalog, .. }| {
            !declared(&catalog).is_empty()
                && catalog.functions().is_empty()
                && tables_and_views(&catalog).all(|name| name.schema.is("sys"))
        })
}

/// Returns the length of the comments at a batch's start that the new snapshot has as well, such as its header.
fn generated_comments(batch: &str, new: &str) -> usize {
    let is_generated = |line: &&str| line.trim().is_empty() || line.starts_with("-- ") && new.contains(*line);
    let length: usize = batch.split_inclusive('\n').take_while(is_generated).map(str::len).sum();
    let comments = batch[..length].trim_end().len();
    if comments == 0 { 0 } else { length.min(comments + 1) }
}

fn is_go(line: &str) -> bool {
    line.trim().eq_ignore_ascii_case("go")
}

/// Each batch includes its `GO`.
fn batches(text: &str) -> Vec<&str> {
    let (mut batches, mut start, mut end) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if is_go(line) || end == text.len() {
            batches.push(&text[start..end]);
            start = end;
        }
    }
    batches
}
