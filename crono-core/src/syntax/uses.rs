//! The tables that a body names, for putting loads in order before any is checked.

use super::nodes::{Children, Node, TablePath, identifier, table_path};
use super::{Body, Rule, body, parse_head, read_body};
use crate::model::Name;

pub struct Uses {
    pub body: Body,
    /// This is false if `body` is only the head of a text with a syntax error.
    pub is_whole: bool,
    /// The stored tables that it reads or references.
    pub sources: Vec<TablePath>,
}

/// Of a body with a syntax error, at most the target is known.
pub fn parse_uses(text: &str) -> Option<Uses> {
    let mut walk = Walk::default();
    let whole = read_body(text, |parts| {
        walk.siblings(parts.clone().rest());
        body::body(parts)
    });
    let is_whole = whole.is_ok();
    Some(Uses { body: whole.ok().or_else(|| parse_head(text))?, is_whole, sources: walk.sources })
}

#[derive(Default)]
struct Walk {
    /// The names that `WITH` has put in reach.
    common_tables: Vec<Name>,
    sources: Vec<TablePath>,
}

impl Walk {
    fn siblings<'a>(&mut self, nodes: impl Iterator<Item = Node<'a>>) {
        let depth = self.common_tables.len();
        for node in nodes {
            match node.as_rule() {
                Rule::with => {
                    for table in node.into_inner().filter(|node| node.as_rule() == Rule::common_table) {
                        let name = Children::of(table.clone()).required(Rule::name, identifier);
                        self.common_tables.extend(name.map(|name| name.name));
                        self.siblings(table.into_inner());
                    }
                    continue;
                }
                Rule::table_call => {
                    let path = Children::of(node.clone()).required(Rule::table_name, table_path);
                    self.sources.extend(path.ok().filter(|path| !path.is_bare()));
                }
                Rule::named_table => self.named_table(Children::of(node.clone())),
                Rule::references => {
                    self.sources.extend(Children::of(node.clone()).required(Rule::table_name, table_path));
                }
                _ => {}
            }
            self.siblings(node.into_inner());
        }
        self.common_tables.truncate(depth);
    }

    fn named_table(&mut self, mut parts: Children) {
        let Ok(path) = parts.required(Rule::table_name, table_path) else { return };
        let is_common = path.is_bare() && self.common_tables.contains(&path.table.name);
        if !path.is_temporary() && !is_common {
            self.sources.push(path);
        }
    }
}
