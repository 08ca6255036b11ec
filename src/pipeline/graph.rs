//! `graph`: which loads follow which.

use std::fmt::Write;

use crono_core::model::listed;

use super::selection::{predecessors, selected};
use super::{Options, Pipeline, target_names};
use crate::Error;

/// How to write a graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphFormat {
    /// A line for each load, with those that it follows.
    #[default]
    Text,
    /// The graph is written as a Mermaid flowchart.
    Mermaid,
    /// The graph is written in Graphviz's language.
    Dot,
}

impl Pipeline {
    /// The selected loads, and the order among them.
    pub fn graph(&self, format: GraphFormat, options: &Options) -> Result<String, Error> {
        let (selection, loads) = (self.check(options)?, &self.compiled()?.loads);
        let follows = predecessors(loads, &selection);
        let (mut nodes, mut edges) = (String::new(), String::new());
        for (at, load) in selected(loads, &selection) {
            let (name, earlier) = (&load.load.name, &follows[at]);
            let lines = [vec![name.clone()], target_names(load)].concat();
            let label = |escaped: fn(&str) -> String, line_break: &str| {
                lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join(line_break)
            };
            let _ = match format {
                GraphFormat::Text if earlier.is_empty() => writeln!(nodes, "{name}"),
                GraphFormat::Text => {
                    writeln!(nodes, "{name} <- {}", listed(earlier.iter().map(|&at| &loads[at].load.name)))
                }
                GraphFormat::Mermaid => {
                    edges.extend(earlier.iter().map(|from| format!("    n{from} --> n{at}\n")));
                    writeln!(nodes, "    n{at}[\"{}\"]", label(for_mermaid, "<br>"))
                }
                GraphFormat::Dot => {
                    edges.extend(earlier.iter().map(|from| format!("    n{from} -> n{at};\n")));
                    writeln!(nodes, "    n{at} [label=\"{}\"];", label(for_dot, "\\n"))
                }
            };
        }
        Ok(match format {
            GraphFormat::Text => nodes,
            GraphFormat::Mermaid => format!("flowchart LR\n{nodes}{edges}"),
            GraphFormat::Dot => format!("digraph {{\n    rankdir=LR;\n    node [shape=box];\n{nodes}{edges}}}\n"),
        })
    }
}

/// A label may hold HTML and Markdown, so each mark is written as its code.
fn for_mermaid(text: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "_. ".contains(c);
    text.chars().map(|c| if is_safe(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}

fn for_dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
