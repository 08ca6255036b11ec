//! A table that a procedure clears must not be filled again with only the rows past the watermark that it had before.

use std::collections::{BTreeSet, HashMap};

use super::Filling;
use super::flow::Flow;
use crate::model::{Name, TableName};
use crate::review::clearing::{Clearing, only_tidies, reaches_below};
use crate::review::region::Region;
use crate::typed::{Action, Body, Certainty, Condition, Control, Statement};

/// A statement that fills a table is compared with no more than this many of the latest clearings.
const LATEST: usize = 20;

/// The clearings that a run may have made when it reaches a statement.
#[derive(Default)]
pub struct Reloads<'a> {
    made: HashMap<&'a TableName, Vec<Made<'a>>>,
    /// The innermost `IF` is last.
    open: Vec<Choice<'a>>,
}

struct Made<'a> {
    position: usize,
    region: Region,
    /// A `DELETE` that may read the watermark too has its filter here. It usually removes just the rows that are read again.
    by_watermark: Option<&'a [Condition]>,
    /// This is None if every run that gets here has made the clearing. Otherwise these variables have a say in it.
    deciding: Option<Vec<&'a Name>>,
}

struct Choice<'a> {
    deciding: &'a [Name],
    /// The present branch has made a clearing of each of these tables.
    own: Vec<&'a TableName>,
    has_returned: bool,
    /// The first branch has made these, which no run of the second one sees.
    aside: Vec<(&'a TableName, Made<'a>)>,
}

impl<'a> Reloads<'a> {
    pub fn note(&mut self, position: usize, statement: &'a Statement, flow: &Flow<'a>) {
        let variables = flow.start(position).map_or(&[][..], |(_, start)| &start.variables);
        match statement {
            Statement::Standard(standard) => {
                let filter = if let Action::Delete(rows) = &standard.action { &rows.filter[..] } else { &[] };
                let region = Clearing::of(standard).and_then(|clearing| clearing.region());
                if let Some(region) = region.filter(|_| !only_tidies(filter)) {
                    let by_watermark = variables.iter().any(|variable| flow.is_looked_up(variable)).then_some(filter);
                    self.add(&standard.target.name, Made { position, region, by_watermark, deciding: None });
                }
            }
            Statement::Control(Control::If(_)) => {
                self.open.push(Choice { deciding: variables, own: Vec::new(), has_returned: false, aside: Vec::new() });
            }
            Statement::Control(Control::Return) => {
                self.open.last_mut().into_iter().for_each(|it| it.has_returned = true)
            }
            Statement::Control(Control::Else) => self.end_branch(),
            Statement::Control(Control::EndIf) => {
                self.end_branch();
                let Some(Choice { deciding, aside, .. }) = self.open.pop() else { return };
                for (table, mut made) in aside {
                    made.deciding.get_or_insert_default().extend(deciding);
                    self.add(table, made);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, table: &'a TableName, made: Made<'a>) {
        self.made.entry(table).or_default().push(made);
        self.open.last_mut().into_iter().for_each(|choice| choice.own.push(table));
    }

    fn end_branch(&mut self) {
        let Some(choice) = self.open.last_mut() else { return };
        let made = choice.own.drain(..).filter_map(|table| Some((table, self.made.get_mut(table)?.pop()?)));
        let (made, has_returned) = (Vec::from_iter(made), std::mem::take(&mut choice.has_returned));
        choice.aside.extend(made.into_iter().rev().filter(|_| !has_returned));
    }

    /// Whether a statement before this one may have cleared rows of the table.
    pub fn has_cleared(&self, table: &TableName) -> bool {
        self.made.get(table).is_some_and(|made| !made.is_empty())
    }

    /// Returns the position of the latest clearing whose rows a statement may have to put back.
    /// `parts` are the positions of that statement and of its definitions.
    pub fn replaced(
        &self,
        Filling { table, query, rows, has_key }: &Filling,
        parts: &BTreeSet<usize>,
        body: &Body,
        flow: &Flow,
    ) -> Option<usize> {
        // What decides on a full reload may well have lowered the watermark too.
        let follows = |deciding: &Vec<&Name>| {
            parts.iter().any(|&at| {
                matches!(
                    body.statements[at],
                    Statement::Assign(_, Certainty::Sometimes) | Statement::Pick(_, Certainty::Sometimes)
                ) || flow.start(at).is_some_and(|(_, start)| start.variables.iter().any(|it| deciding.contains(&it)))
            })
        };
        let mut latest = self.made.get(table)?.iter().rev().take(LATEST);
        let replaced = latest.find(|it| {
            !it.region.is_apart(rows, |_| true)
                && !it.deciding.as_ref().is_some_and(follows)
                && it.by_watermark.is_none_or(|filter| reaches_below(filter, query, *has_key))
        });
        replaced.map(|made| made.position)
    }
}
