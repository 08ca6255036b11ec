//! The branches of `IF`s in which each statement stands.

use std::iter::successors;

use crate::review::assumptions::Assumptions;
use crate::typed::{Body, Condition, Control, Statement};

pub struct Branches<'a> {
    all: Vec<Branch<'a>>,
    /// Each statement has the innermost of its branches, if it is in one.
    innermost: Vec<Option<usize>>,
}

struct Branch<'a> {
    condition: &'a Condition,
    holds: bool,
    outer: Option<usize>,
}

impl<'a> Branches<'a> {
    pub fn of(body: &'a Body) -> Self {
        let (mut all, mut innermost, mut open) = (Vec::<Branch>::new(), Vec::new(), None::<usize>);
        for statement in &body.statements {
            match (statement, open) {
                (Statement::Control(Control::If(condition)), outer) => {
                    open = Some(all.len());
                    all.push(Branch { condition, holds: true, outer });
                }
                (Statement::Control(Control::Else), Some(first)) => {
                    open = Some(all.len());
                    all.push(Branch { holds: false, ..all[first] });
                }
                (Statement::Control(Control::EndIf), Some(last)) => open = all[last].outer,
                _ => {}
            }
            innermost.push(open);
        }
        Self { all, innermost }
    }

    fn around(&self, position: usize) -> impl Iterator<Item = &Branch<'a>> {
        let branch = |at: Option<usize>| self.all.get(at?);
        successors(branch(self.innermost[position]), move |inner| branch(inner.outer))
    }

    pub fn conditions(&self, position: usize) -> impl Iterator<Item = &'a Condition> {
        self.around(position).map(|branch| branch.condition)
    }

    pub fn exist(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn is_conditional(&self, position: usize) -> bool {
        self.innermost[position].is_some()
    }

    /// Returns what is known of a run that reaches the statements at all these positions.
    pub fn assumptions(&self, positions: &[usize]) -> Assumptions {
        let mut assumptions = Assumptions::default();
        for branch in positions.iter().flat_map(|&position| self.around(position)) {
            assumptions.add(branch.condition, branch.holds);
        }
        assumptions
    }

    /// Returns whether the runs that meet the assumptions take the branches of a statement, if they all do alike.
    pub fn are_taken(&self, position: usize, assumptions: &Assumptions) -> Option<bool> {
        let taken = |branch: &Branch| assumptions.decide(branch.condition).map(|holds| holds == branch.holds);
        let outcomes: Vec<Option<bool>> = self.around(position).map(taken).collect();
        if outcomes.contains(&Some(false)) { Some(false) } else { outcomes.iter().all(Option::is_some).then_some(true) }
    }
}
