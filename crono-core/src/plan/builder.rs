//! Putting a plan's statements and steps together.

use super::Operation;
use crate::model::{
    Amount, Capabilities, Counter, InputValue, Mention, Name, Phase, Refusal, Route, Statement, StatementId, Step,
    Test, visit_mentions,
};
use crate::typed::Body;

pub type Steps = Vec<Step>;

pub struct Builder<'a> {
    pub body: &'a Body,
    pub engine: Capabilities,
    /// Whether only Crono's own loads write the body's tables, so that their source rows account for all its counts.
    pub has_only_loads: bool,
    /// Text is compared under this collation, which the engine and its keys do not follow.
    pub collation: Option<Name>,
    statements: Vec<Statement<Operation<'a>>>,
    counters: usize,
}

impl<'a> Builder<'a> {
    pub fn new(body: &'a Body, engine: Capabilities, collation: Option<&Name>) -> Self {
        let has_only_loads = body.standard_statements().all(|standard| standard.target.name.is_temporary());
        let collation = collation.filter(|_| !engine.tracks_collations).cloned();
        Self { body, engine, has_only_loads, collation, statements: Vec::new(), counters: 0 }
    }

    /// Holds if the run only counts what it would write. Each statement of a procedure must see the writes before it,
    /// so there a dry run makes them all.
    pub fn only_counts(&self) -> Test {
        if self.body.procedure.is_some() { Test::NEVER } else { Test::IsDryRun }
    }

    /// Statements are written and listed in the order in which they are added.
    pub fn statement(&mut self, heading: &str, operation: Operation<'a>) -> StatementId {
        self.bound_statement(heading, operation, Vec::new())
    }

    pub fn bound_statement(&mut self, heading: &str, sql: Operation<'a>, arguments: Vec<InputValue>) -> StatementId {
        self.statements.push(Statement { heading: heading.to_owned(), sql, arguments });
        StatementId(self.statements.len() - 1)
    }

    pub fn counters<const N: usize>(&mut self) -> [Counter; N] {
        self.counters += N;
        std::array::from_fn(|at| Counter(self.counters - N + at))
    }

    /// Returns the statements that `steps` can reach, and numbers them anew there. So a part of the planner may add a
    /// statement under a test that turns out never to hold.
    pub fn finish(self, steps: &mut [Step]) -> Vec<Statement<Operation<'a>>> {
        let mut reached = Vec::new();
        visit_mentions(steps, &mut |mention| {
            if let Mention::Statement(StatementId(at)) = mention {
                reached.push(*at);
            }
        });
        reached.sort_unstable();
        reached.dedup();
        visit_mentions(steps, &mut |mention| {
            if let Mention::Statement(StatementId(at)) = mention {
                *at = reached.partition_point(|earlier| earlier < at);
            }
        });
        let numbered = self.statements.into_iter().enumerate();
        numbered.filter(|(at, _)| reached.binary_search(at).is_ok()).map(|(_, statement)| statement).collect()
    }
}

/// Takes the first route whose test holds. Routes that cannot be taken, or that do nothing, are left out.
pub fn choose(routes: impl IntoIterator<Item = (Test, Steps)>) -> Steps {
    let mut open = Vec::new();
    for (when, steps) in routes.into_iter().filter(|(when, _)| *when != Test::NEVER) {
        let is_last = when == Test::ALWAYS;
        if is_last && open.is_empty() {
            return steps;
        }
        open.push(Route { when, steps });
        if is_last {
            break;
        }
    }
    while open.pop_if(|route| route.steps.is_empty()).is_some() {}
    if open.is_empty() { Vec::new() } else { vec![Step::Choose(open)] }
}

pub fn when(test: impl Into<Test>, steps: Steps) -> Steps {
    choose([(test.into(), steps)])
}

pub fn either(test: impl Into<Test>, steps: Steps, otherwise: Steps) -> Steps {
    choose([(test.into(), steps), (Test::ALWAYS, otherwise)])
}

pub fn refuse(test: Test, refusal: Refusal) -> Steps {
    if test == Test::NEVER { Vec::new() } else { vec![Step::Refuse(test, refusal)] }
}

pub fn phase(phase: Phase, steps: Steps) -> Steps {
    vec![Step::Phase(phase, steps)]
}

pub fn execute(statement: StatementId) -> Steps {
    vec![Step::Execute(statement)]
}

pub fn count(statement: StatementId, counter: Counter) -> Steps {
    vec![Step::Count(statement, vec![counter])]
}

pub fn set(counter: Counter, amount: impl Into<Amount>) -> Steps {
    vec![Step::Set(counter, amount.into())]
}

/// A choice that is made once, early in a run, and that later steps follow.
#[derive(Clone)]
pub struct Decision {
    counter: Counter,
    /// It is kept as it is if the planner knows the outcome.
    test: Test,
}

impl Decision {
    pub fn new(builder: &mut Builder, test: Test) -> Self {
        let [counter] = builder.counters();
        Self { counter, test }
    }

    pub fn make(&self) -> Steps {
        if self.test == Test::ALWAYS { Vec::new() } else { when(self.test.clone(), set(self.counter, 1)) }
    }

    /// Takes back a decision whose outcome the planner does not know.
    pub fn revoke(&self) -> Steps {
        when(self.test != Test::NEVER, set(self.counter, 0))
    }

    pub fn holds(&self) -> Test {
        if [Test::ALWAYS, Test::NEVER].contains(&self.test) { self.test.clone() } else { self.counter.is_positive() }
    }
}
