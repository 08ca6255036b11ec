//! What the name at the cursor means, and where it is defined.

use std::ops::Range;
use std::path::PathBuf;

use super::cursor::{Cursor, Tokens, is_word_part, name_of, table_path};
use super::reach::{in_reach, named_tables};
use super::{Document, Workspace};
use crate::check::{Reachable, Tables};
use crate::functions::Function;
use crate::model::{Lineage, Name, TableName, listed};
use crate::typed::Shape;

/// A table's description lists at most this many columns.
const SHOWN_COLUMNS: usize = 60;

pub struct Meaning {
    /// These bytes of the document are the name.
    pub range: Range<usize>,
    /// The first line is a declaration, and any others are sentences.
    pub text: String,
    pub definition: Option<Landmark>,
}

/// The way to a definition, which is found in the file's present text.
pub struct Landmark {
    pub path: PathBuf,
    /// The statement starts on this line, which counts from 1.
    line: usize,
    /// Each of these names comes after the one before, and the last is the one that is defined.
    names: Vec<Name>,
}

impl Landmark {
    /// Returns the bytes of the last name that can be found.
    pub fn find(&self, text: &str) -> Range<usize> {
        let start = text.split_inclusive('\n').take(self.line.saturating_sub(1)).map(str::len).sum();
        let mut found = start..start;
        for name in self.names.iter().map(Name::as_str) {
            let is_at = |&at: &usize| {
                let end = at + name.len();
                text.get(at..end).is_some_and(|word| word.eq_ignore_ascii_case(name))
                    && !text[..at].ends_with(is_word_part)
                    && !text[end..].starts_with(|next| is_word_part(next) || next == '.')
            };
            let Some(at) = (found.end..text.len()).find(is_at) else { break };
            found = at..at + name.len();
        }
        found
    }
}

pub fn type_of(shape: &Shape) -> String {
    format!("{} {}", shape.ty, if shape.nullable { "NULL" } else { "NOT NULL" })
}

type Described = (String, Option<Landmark>);

impl Workspace {
    pub fn explain(&self, document: Document, offset: usize) -> Option<Meaning> {
        let (cursor, tables) = (Cursor::at(document, offset)?, self.tables()?);
        let (tokens, name) = (cursor.tokens()?, name_of(&cursor.word)?);
        let start = tokens.start_of_name(tokens.at);
        let (text, definition) = if tokens.follows(tokens.at, &["after"]) {
            (format!("load {name}"), self.load_landmark(name.as_str(), Vec::new()))
        } else if tokens.starts_table(tokens.at) && tokens.common_tables().any(|it| name_of(it).as_ref() == Some(&name))
        {
            let names = vec![Name::new("with"), name.clone()];
            let line = document.text[..cursor.range.start].to_ascii_lowercase().rfind("with");
            let line = 1 + document.text[..line.unwrap_or(0)].matches('\n').count();
            (
                format!("{name}\nA WITH of this body defines it."),
                Some(Landmark { path: document.path.to_owned(), line, names }),
            )
        } else if tokens.starts_table(start) {
            let mut parts = tokens.parts(start);
            parts[(tokens.at - start) / 2] = &cursor.word;
            self.describe_table(&tables.resolve(&table_path(&parts)?, None).ok()?, tables)?
        } else if tokens.is(tokens.at + 1, ".") {
            let relation = named_tables(&tokens, tables).into_iter().find(|it| it.answers_to(&name))?;
            self.describe_table(&relation.table?, tables)?
        } else if let Some(function) = Function::named(&name).filter(|_| tokens.is(tokens.at + 1, "(")) {
            (format!("{}\n{}", function.signature(), function.description), None)
        } else {
            self.describe_column(&name, (&cursor, &tokens), tables)?
        };
        Some(Meaning { range: cursor.range, text, definition })
    }

    /// An item's alias is in reach of nothing where it is given, so it is looked for in the load's target.
    fn describe_column(&self, name: &Name, (cursor, tokens): (&Cursor, &Tokens), tables: Tables) -> Option<Described> {
        let others = named_tables(tokens, tables).into_iter().filter(|_| tokens.qualifiers().is_empty());
        let (relation, shape) = in_reach(cursor, tokens, tables).into_iter().chain(others).find_map(|relation| {
            let (_, shape) = relation.columns.iter().find(|(own, _)| own == name)?.clone();
            Some((relation, shape))
        })?;
        let mut text = format!("{name} {}\n", type_of(&shape));
        let stored = relation.table.as_ref().and_then(|table| Some((table, tables.get(table)?.column(name)?)));
        let Some((table, column)) = stored else {
            text += &match relation.name.as_str() {
                "" => "It is computed in this query.".to_owned(),
                query => format!("It is a column of the query {query}."),
            };
            text.extend(shape.origin.iter().map(|table| format!(" Its values come from {table}.")));
            return Some((text, shape.origin.and_then(|table| self.landmark(&table, Some(name), tables))));
        };
        text += &format!("It is a column of {table}.");
        if shape.nullable && !column.nullable {
            text += " It can be NULL here because of an outer join.";
        }
        for (load, Lineage { sources, .. }) in self.fillers(table, name) {
            let sources = listed(sources.iter().map(|(table, column)| format!("{table}.{column}")));
            text += &format!("\nThe load {load} fills it{}{sources}.", if sources.is_empty() { "" } else { " from " });
        }
        Some((text, self.landmark(table, Some(name), tables)))
    }

    /// Returns the names of the loads that fill a column, each with what it makes the value from.
    fn fillers(&self, table: &TableName, column: &Name) -> Vec<(&str, &Lineage)> {
        let loads = self.analysis.iter().flat_map(|analysis| &analysis.loads).map(|(_, it)| it);
        let all =
            loads.flat_map(|it| it.load.iter().flat_map(|load| it.lineage.iter().map(|it| (load.name.as_str(), it))));
        all.filter(|(_, lineage)| lineage.table == *table && lineage.column == *column).collect()
    }

    fn describe_table(&self, name: &TableName, tables: Tables) -> Option<Described> {
        let Reachable { columns, .. } = Reachable::of_table(name.table.clone(), tables.get(name)?);
        let mut text = match tables.known_target(name) {
            Some(known) => format!("{name}\nThe load {} defines it.\n", known.defined_by),
            None => format!("{name}\nThe snapshot defines it.\n"),
        };
        text.extend(columns.iter().take(SHOWN_COLUMNS).map(|(name, shape)| format!("\n{name} {}", type_of(shape))));
        text.extend((columns.len() > SHOWN_COLUMNS).then(|| format!("\nand {} more", columns.len() - SHOWN_COLUMNS)));
        Some((text, self.landmark(name, None, tables)))
    }

    fn landmark(&self, table: &TableName, column: Option<&Name>, tables: Tables) -> Option<Landmark> {
        let (names, catalog) =
            (Vec::from_iter([&table.table].into_iter().chain(column).cloned()), &tables.project.catalog);
        let filler = column.and_then(|column| Some(self.fillers(table, column).first()?.0));
        if let Some(load) = filler.or(tables.known_target(table).map(|known| known.defined_by.as_str())) {
            return self.load_landmark(load, names);
        }
        let place = catalog.view(table).map(|view| &view.place).or(catalog.notes(table).map(|notes| &notes.place))?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Landmark { path: self.folder.join(file), line: line.parse().ok()?, names })
    }

    fn load_landmark(&self, load: &str, names: Vec<Name>) -> Option<Landmark> {
        let place = self.places.get(load)?;
        Some(Landmark { path: self.folder.join(&place.file), line: place.start.line, names })
    }
}
