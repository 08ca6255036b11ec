//! A table's part of the page.

use crono_core::model::{Column, CompiledPipeline, Name, PipelineLoad, Table, TableName, listed};

use super::{Escaped, anchor, anchor_of_load};

pub fn section(pipeline: &CompiledPipeline, table: &Table) -> String {
    let writers: Vec<&PipelineLoad> = pipeline.loads.iter().filter(|load| load.load.writes(&table.name)).collect();
    let id = anchor(pipeline, &table.name);
    let mut html = format!("<section id=\"{id}\">\n<h3>{}</h3>\n", Escaped(&table.name));
    html.extend(writers.iter().map(|load| member(load, load.load.strategy_for(&table.name))));
    let readers = pipeline.loads.iter().filter(|load| load.reads.contains(&table.name));
    let readers = listed(readers.map(|load| link(&anchor_of_load(pipeline, load), &load.load.name)));
    if !readers.is_empty() {
        html += &format!("<p class=\"quiet\">Read by {readers}</p>\n");
    }
    let last = if writers.is_empty() { "Goes to" } else { "Comes from" };
    html += &format!("<table>\n<tr><th>Column</th><th>Type</th><th>Role</th><th>{last}</th></tr>\n");
    for (position, column) in table.columns.iter().enumerate() {
        let related = if writers.is_empty() {
            uses(pipeline, table, &column.name)
        } else {
            origins(pipeline, &writers, &table.name, &column.name)
        };
        html += &format!(
            "<tr id=\"{id}c{position}\"><td>{}</td><td><code>{}{}</code></td><td>{}</td><td>{related}</td></tr>\n",
            Escaped(&column.name),
            Escaped(column.ty),
            if column.nullable { "" } else { " NOT NULL" },
            roles(pipeline, table, &writers, column),
        );
    }
    html + "</table>\n</section>\n"
}

pub fn test(pipeline: &CompiledPipeline, test: &PipelineLoad) -> String {
    let (id, tables) =
        (anchor_of_load(pipeline, test), listed(test.reads.iter().map(|name| table_link(pipeline, name))));
    format!(
        "<section id=\"{id}\">\n{}<p class=\"quiet\">Reads {tables}</p>\n</section>\n",
        member(test, Some(&test.load.strategy))
    )
}

fn member(PipelineLoad { load, file, line, documentation, .. }: &PipelineLoad, verb: Option<&str>) -> String {
    let verb = verb.map(|verb| format!(" <span class=\"verb\">{}</span>", Escaped(verb)));
    let followed = listed(load.followed().map(|input| &input.table.name));
    let option =
        (!followed.is_empty()).then(|| format!(" <span class=\"verb\">CHANGES ONLY</span> of {}", Escaped(followed)));
    let parameters = listed(load.parameters.iter().map(|parameter| format!("{} {}", parameter.name, parameter.ty)));
    // Between backticks is code.
    let parts = documentation.split('`').zip([false, true].into_iter().cycle());
    let prose: String = parts
        .map(
            |(part, is_code)| {
                if is_code { format!("<code>{}</code>", Escaped(part)) } else { Escaped(part).to_string() }
            },
        )
        .collect();
    format!(
        "<p class=\"load\"><b>{}({})</b>{}{} <span class=\"quiet\">{}:{line}</span><br>{prose}</p>\n",
        Escaped(&load.name),
        Escaped(parameters),
        verb.unwrap_or_default(),
        option.unwrap_or_default(),
        Escaped(file),
    )
}

fn roles(pipeline: &CompiledPipeline, table: &Table, writers: &[&PipelineLoad], column: &Column) -> String {
    let (name, targets) = (&column.name, writers.last().map(|load| load.load.targets()).unwrap_or_default());
    let target = targets.into_iter().find(|target| target.table.name == table.name);
    let key = target.map(|target| &target.key[..]).filter(|key| !key.is_empty()).or(table.primary_key());
    let own = [
        ("surrogate", target.is_some_and(|target| target.surrogate.as_ref() == Some(name))),
        ("key", key.is_some_and(|key| key.contains(name))),
        (
            "audit",
            writers
                .iter()
                .any(|load| load.load.maintained(&table.name).any(|table| table.audit_columns().contains(&name))),
        ),
    ];
    let references = table.foreign_keys.iter().filter(|key| key.columns.contains(name));
    let references = references.map(|key| format!("references {}", table_link(pipeline, &key.parent)));
    listed(own.into_iter().find(|(_, holds)| *holds).map(|(role, _)| role.to_owned()).into_iter().chain(references))
}

/// A line for each load that fills the column.
fn origins(pipeline: &CompiledPipeline, writers: &[&PipelineLoad], table: &TableName, column: &Name) -> String {
    let line = |load: &&PipelineLoad| {
        let sources =
            &load.lineage.iter().find(|lineage| lineage.table == *table && lineage.column == *column)?.sources;
        let origin = match listed(sources.iter().map(|(table, column)| column_link(pipeline, table, column))) {
            links if links.is_empty() => "<span class=\"quiet\">no stored column</span>".to_owned(),
            links => links,
        };
        let by = (writers.len() > 1).then(|| format!(" <span class=\"quiet\">in {}</span>", Escaped(&load.load.name)));
        Some(origin + &by.unwrap_or_default())
    };
    writers.iter().filter_map(line).collect::<Vec<_>>().join("<br>")
}

fn uses(pipeline: &CompiledPipeline, table: &Table, column: &Name) -> String {
    let (source, mut links) = ((table.name.clone(), column.clone()), Vec::new());
    for load in pipeline.loads.iter().filter(|load| load.reads.contains(&table.name)) {
        for lineage in load.lineage.iter().filter(|lineage| lineage.sources.contains(&source)) {
            let link = column_link(pipeline, &lineage.table, &lineage.column);
            links.extend((!links.contains(&link)).then_some(link));
        }
    }
    listed(links)
}

fn table_link(pipeline: &CompiledPipeline, name: &TableName) -> String {
    match pipeline.tables.iter().any(|table| table.name == *name) {
        true => link(&anchor(pipeline, name), name),
        false => Escaped(name).to_string(),
    }
}

fn column_link(pipeline: &CompiledPipeline, name: &TableName, column: &Name) -> String {
    let (table, text) = (pipeline.tables.iter().find(|table| table.name == *name), format!("{name}.{column}"));
    match table.and_then(|table| table.columns.iter().position(|known| known.name == *column)) {
        Some(position) => link(&format!("{}c{position}", anchor(pipeline, name)), text),
        None => Escaped(text).to_string(),
    }
}

fn link(id: &str, text: impl std::fmt::Display) -> String {
    format!("<a href=\"#{id}\">{}</a>", Escaped(text))
}
