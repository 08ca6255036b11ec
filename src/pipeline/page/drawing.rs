//! The graph as SVG: a box for each source and each load.

use crono_core::model::{CompiledPipeline, Output, TableName};

use super::layout::{Place, arrange};
use super::{Escaped, anchor, anchor_of_load};
use crate::pipeline::target_names;

/// The width of a character in the boxes' monospaced font, in pixels.
const CHARACTER: f64 = 7.3;
const LINE: f64 = 16.0;
const PADDING: f64 = 9.0;
const BETWEEN_COLUMNS: f64 = 56.0;

struct Node {
    class: &'static str,
    anchor: String,
    lines: Vec<String>,
}

impl Node {
    fn width(&self) -> f64 {
        // Most characters beyond the alphabets are twice as wide.
        let cells = |line: &String| line.chars().map(|c| if c < '\u{1100}' { 1.0 } else { 2.0 }).sum::<f64>();
        self.lines.iter().map(cells).fold(0.0, f64::max) * CHARACTER + 2.0 * PADDING
    }

    fn height(&self) -> f64 {
        self.lines.len() as f64 * LINE + PADDING
    }
}

pub fn svg(pipeline: &CompiledPipeline) -> String {
    let (nodes, edges) = graph(pipeline);
    let layout = arrange(&nodes.iter().map(Node::height).collect::<Vec<_>>(), &edges);
    let mut widths = vec![0.0_f64; layout.nodes.iter().map(|place| place.0 + 1).max().unwrap_or(0)];
    for (node, &(column, _)) in nodes.iter().zip(&layout.nodes) {
        widths[column] = widths[column].max(node.width());
    }
    let left = |column: usize| widths[..column].iter().map(|width| width + BETWEEN_COLUMNS).sum::<f64>() + 1.0;
    let right = |column: usize| left(column) + widths[column];

    let (width, height) = (left(widths.len()).max(BETWEEN_COLUMNS) - BETWEEN_COLUMNS + 1.0, layout.height);
    let mut svg = format!(
        "<svg width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" aria-label=\"The loads and their sources\">\n\
         <marker id=\"arrow\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"7\" markerHeight=\"7\" orient=\"auto\">\
         <path d=\"M0 0L8 4L0 8z\"/></marker>\n"
    );
    for path in &layout.edges {
        let curve = |(&(from, y1), &(to, y2)): (&Place, &Place)| {
            let (x1, middle, x2) = (right(from), right(from) + BETWEEN_COLUMNS / 2.0, left(to));
            format!("{x1:.0} {y1:.0}C{middle:.0} {y1:.0} {middle:.0} {y2:.0} {x2:.0} {y2:.0}")
        };
        let curves: Vec<String> = path.iter().zip(path.iter().skip(1)).map(curve).collect();
        svg += &format!("<path class=\"edge\" marker-end=\"url(#arrow)\" d=\"M{}\"/>\n", curves.join("L"));
    }
    for (node, &(column, middle)) in nodes.iter().zip(&layout.nodes) {
        let (x, y) = (left(column), middle - node.height() / 2.0);
        svg += &format!(
            "<a class=\"{}\" href=\"#{}\"><rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{:.0}\" height=\"{:.0}\" rx=\"5\"/>",
            node.class,
            node.anchor,
            widths[column],
            node.height(),
        );
        for (line, number) in node.lines.iter().zip(1..) {
            svg += &format!(
                "<text x=\"{:.0}\" y=\"{:.0}\">{}</text>",
                x + PADDING,
                y + f64::from(number) * LINE,
                Escaped(line)
            );
        }
        svg += "</a>\n";
    }
    svg + "</svg>\n"
}

/// The sources come first. A table that loads write is one too, for a load that reads it before them.
fn graph(pipeline: &CompiledPipeline) -> (Vec<Node>, Vec<(usize, usize)>) {
    let loads = &pipeline.loads;
    let inputs = |at: usize| {
        let is_loaded = move |name: &TableName| loads[..at].iter().any(|earlier| earlier.load.writes(name));
        loads[at].reads.iter().filter(move |name| !is_loaded(name))
    };
    let mut sources: Vec<&TableName> = Vec::new();
    (0..loads.len()).flat_map(inputs).for_each(|name| sources.extend((!sources.contains(&name)).then_some(name)));
    let mut nodes: Vec<Node> = sources
        .iter()
        .map(|&table| Node { class: "source", anchor: anchor(pipeline, table), lines: vec![table.to_string()] })
        .collect();
    let mut edges = Vec::new();
    for (at, load) in loads.iter().enumerate() {
        let read = inputs(at).filter_map(|name| sources.iter().position(|source| *source == name));
        edges.extend(
            read.chain(load.after.iter().map(|earlier| sources.len() + earlier)).map(|from| (from, nodes.len())),
        );
        let lines = [vec![load.load.name.clone()], target_names(load), vec![load.load.strategy.clone()]].concat();
        let class = match &load.load.outputs[..] {
            [] => "load test",
            [Output::View(_)] => "load view",
            _ => "load",
        };
        nodes.push(Node { class, anchor: anchor_of_load(pipeline, load), lines });
    }
    (nodes, edges)
}
