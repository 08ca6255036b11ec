//! Limits on a parsed tree's depth and width, checked before anything recurses over it.

use pest::Token;
use pest::iterators::Pairs;

use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{CHAIN, DEPTH, LIST, NESTING};

/// A node whose children are being read.
struct Open {
    rule: Rule,
    /// The queries around its next child. Stacked `SELECT`s and `PIVOT`s nest with no parentheses.
    queries: usize,
    /// The blocks and `IF`s around its next child.
    blocks: usize,
    commas: usize,
    /// The number of the rule's operators since the last `AND` or `OR`, which make flat lists.
    chain: usize,
    longest_chain: usize,
    deepest_child: usize,
}

impl Open {
    fn new(rule: Rule, queries: usize) -> Self {
        Self { rule, queries, blocks: 0, commas: 0, chain: 0, longest_chain: 0, deepest_child: 0 }
    }

    fn is_expression(&self) -> bool {
        matches!(self.rule, Rule::expression | Rule::arithmetic)
    }

    /// Lists of values and rows cost the same for each entry, however long they are.
    fn lists_columns(&self) -> bool {
        !matches!(self.rule, Rule::in_list | Rule::values | Rule::insert_statement)
    }

    fn add_child(&mut self, rule: Rule, span: Span) -> Parsed<Self> {
        match rule {
            Rule::comma if self.lists_columns() => self.commas += 1,
            Rule::pivot | Rule::unpivot => self.queries += 1,
            Rule::AND | Rule::OR => self.chain = 0,
            _ if self.is_expression() && is_operator(rule) => self.chain += 1,
            _ => {}
        }
        self.longest_chain = self.longest_chain.max(self.chain);
        let queries = self.queries + usize::from(rule == Rule::query);
        let blocks = self.blocks + usize::from(matches!(rule, Rule::if_statement | Rule::block | Rule::attempt));
        let (message, help) = if blocks > NESTING {
            (format!("statements are nested more than {NESTING} levels deep here"), "split the load in two")
        } else if queries > NESTING {
            (format!("queries are nested more than {NESTING} levels deep here"), "split the load in two")
        } else if self.chain > CHAIN {
            (format!("this expression chains more than {CHAIN} operators"), "group its parts in parentheses")
        } else if self.commas >= LIST && rule != Rule::comma {
            (format!("this list has more than {LIST} entries"), "shorten it, or split the load in two")
        } else {
            return Ok(Self { blocks, ..Self::new(rule, queries) });
        };
        Err(Diagnostic::error(span, message).help(help))
    }

    fn depth(&self) -> usize {
        self.deepest_child + self.longest_chain + usize::from(self.is_expression())
    }
}

fn is_operator(rule: Rule) -> bool {
    matches!(rule, Rule::NOT | Rule::sign | Rule::complement | Rule::comparison | Rule::additive | Rule::multiplicative)
        || matches!(rule, Rule::is_null | Rule::between | Rule::in_list | Rule::like | Rule::collate)
}

pub fn refuse_extremes(nodes: &Pairs<'_, Rule>) -> Parsed<()> {
    let mut open = vec![Open::new(Rule::body, 0)];
    let mut last = Span::default();
    for token in nodes.clone().tokens() {
        let Some(node) = open.last_mut() else { break };
        match token {
            Token::Start { rule, pos } => {
                let rest = &nodes.get_input()[pos.pos()..];
                if let Some(first) = rest.chars().next() {
                    last = Span { start: pos.pos(), end: pos.pos() + first.len_utf8() };
                }
                let child = node.add_child(rule, last)?;
                open.push(child);
            }
            Token::End { .. } => {
                let depth = node.depth();
                if depth > DEPTH {
                    let message = format!("the expression that ends here is more than {DEPTH} operators deep");
                    let help = "compute its inner part in a `SELECT` stacked below this one";
                    return Err(Diagnostic::error(last, message).help(help));
                }
                open.pop();
                if let Some(parent) = open.last_mut() {
                    parent.deepest_child = parent.deepest_child.max(depth);
                }
            }
        }
    }
    Ok(())
}
