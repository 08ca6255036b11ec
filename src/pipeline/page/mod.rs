//! `docs`: the pipeline as one HTML page, with no script and nothing to fetch.

mod drawing;
mod layout;
mod tables;

use std::fmt;

use crono_core::model::{CompiledPipeline, PipelineLoad, TableName, listed};

use super::Pipeline;
use crate::Error;
use crate::error::counted;

const STYLE: &str = include_str!("style.css");

impl Pipeline {
    /// A page with the loads drawn as a graph, and each table's columns, types and origins.
    pub fn docs(&self) -> Result<String, Error> {
        let (pipeline, name) = (self.compiled()?, Escaped(self.name));
        let (targets, sources): (Vec<_>, Vec<_>) =
            pipeline.tables.iter().partition(|table| pipeline.loads.iter().any(|load| load.load.writes(&table.name)));
        let is_test = |load: &&PipelineLoad| load.load.outputs.is_empty();
        let (tests, views) =
            (pipeline.loads.iter().filter(is_test), pipeline.loads.iter().filter(|load| load.load.is_view()).count());
        let tests: Vec<String> = tests.map(|test| tables::test(pipeline, test)).collect();
        let loads = pipeline.loads.len() - views - tests.len();
        let sizes = [(loads, "load"), (targets.len() - views, "target"), (sources.len(), "source")].into_iter();
        let others = [(views, "view"), (tests.len(), "test")].into_iter().filter(|(count, _)| *count > 0);
        let sizes = listed(sizes.chain(others).map(|(count, noun)| counted(count as u64, noun)));
        let tests = if tests.is_empty() { String::new() } else { format!("<h2>Tests</h2>\n{}", tests.concat()) };
        let [targets, sources] = [targets, sources]
            .map(|tables| tables.into_iter().map(|table| tables::section(pipeline, table)).collect::<String>());
        Ok(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{name}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
             <h1>{name} <small>{}</small></h1>\n<p class=\"quiet\">{sizes}. Each box leads to its table.</p>\n\
             <div class=\"graph\">\n{}</div>\n<h2>Targets</h2>\n{targets}{tests}<h2>Sources</h2>\n{sources}</body>\n</html>\n",
            Escaped(self.version),
            drawing::svg(pipeline),
        ))
    }
}

/// The one way in which text enters the page.
struct Escaped<T>(T);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => write!(f, "{character}"),
        })
    }
}

/// The `id` of a table's section, which holds nothing of its name.
fn anchor(pipeline: &CompiledPipeline, name: &TableName) -> String {
    format!("t{}", pipeline.tables.iter().position(|table| table.name == *name).unwrap_or_default())
}

/// The `id` of the section of a load's main table. A test has a section of its own.
fn anchor_of_load(pipeline: &CompiledPipeline, load: &PipelineLoad) -> String {
    let position = || pipeline.loads.iter().position(|other| other.load.name == load.load.name).unwrap_or_default();
    load.load.target().map_or_else(|| format!("l{}", position()), |target| anchor(pipeline, &target.table.name))
}
