//! `GROUP BY` as written. `ROLLUP` and `CUBE` become the sets that they stand for.

use super::expression::{Expression, expression};
use super::nodes::{Children, Node, span_of};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};

/// This is SQL Server's limit.
const SETS: usize = 4096;

#[derive(Clone, Debug)]
pub enum Grouping {
    /// No `GROUP BY`: with aggregates, by the other items.
    Inferred,
    All,
    By(Vec<Expression>),
    /// The rows are grouped once for each set, which holds positions among the expressions.
    Sets(Vec<Expression>, Sets),
}

type Sets = Vec<Vec<usize>>;

impl Grouping {
    pub fn is_listed(&self) -> bool {
        matches!(self, Self::By(_) | Self::Sets(..))
    }
}

pub fn grouping(node: Node<'_>) -> Parsed<Grouping> {
    let (parts, mut values) = (Children::of(node), Vec::new());
    if parts.has(Rule::ALL) {
        return Ok(Grouping::All);
    }
    let (span, is_plain) =
        (parts.span, parts.clone().rest().all(|node| node.as_rule() == Rule::expression || !is_element(&node)));
    let sets = match parts.has(Rule::WITH) {
        true => levels(parts, &mut values)?,
        false => elements(parts, &mut values)?
            .into_iter()
            .try_fold(vec![Vec::new()], |sets, more| product(&sets, &more, span))?,
    };
    Ok(if is_plain && sets.len() == 1 { Grouping::By(values) } else { Grouping::Sets(values, sets) })
}

fn is_element(node: &Node<'_>) -> bool {
    matches!(node.as_rule(), Rule::expression | Rule::grouping_list | Rule::rollup | Rule::grouping_sets)
}

/// Returns the sets of each element of a list, whose expressions it adds to `values`.
fn elements(parts: Children<'_>, values: &mut Vec<Expression>) -> Parsed<Vec<Sets>> {
    let element = |node: Node<'_>| match node.as_rule() {
        Rule::expression => {
            values.push(expression(node)?);
            Ok(vec![vec![values.len() - 1]])
        }
        Rule::grouping_list => Ok(vec![elements(Children::of(node), values)?.concat().concat()]),
        Rule::rollup => levels(Children::of(node), values),
        _ => {
            let (span, sets) = (span_of(&node), elements(Children::of(node), values)?.concat());
            product(&sets, &[Vec::new()], span)
        }
    };
    parts.rest().filter(is_element).map(element).collect()
}

fn levels(parts: Children<'_>, values: &mut Vec<Expression>) -> Parsed<Sets> {
    let (span, is_cube) = (parts.span, parts.has(Rule::CUBE));
    let units = elements(parts, values)?.concat();
    match is_cube {
        true => units.into_iter().try_fold(vec![Vec::new()], |sets, unit| product(&sets, &[unit, Vec::new()], span)),
        false if units.len() > 32 => Err(too_many(span)),
        false => Ok((0..=units.len()).rev().map(|count| units[..count].concat()).collect()),
    }
}

fn product(left: &[Vec<usize>], right: &[Vec<usize>], span: Span) -> Parsed<Sets> {
    if left.len() * right.len() > SETS {
        return Err(too_many(span));
    }
    Ok(left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat())).collect())
}

fn too_many(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this makes more sets of groups than SQL Server allows")
        .help("list those that are needed in `GROUPING SETS`")
}
