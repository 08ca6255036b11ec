//! Which block each step belongs to: a branch of an `IF`, a `TRY` block or a `CATCH` block.

use crate::model::{Counter, Test};
use crate::plan::builder::{Steps, set, when};
use crate::syntax::Course;

pub struct Blocks {
    /// The innermost block is last.
    open: Vec<Block>,
    /// This holds on the runs that take the innermost block.
    runs: Test,
    /// A `RETURN` sets this, and so does an error that ends a `CATCH` block.
    is_over: Counter,
    may_be_over: bool,
    steps: Steps,
    /// These steps of the innermost block are still to be put under its test.
    pending: Steps,
    /// Each `CATCH` block has its number, from 1, and its steps.
    handlers: Vec<(u64, Steps)>,
    tries: u64,
}

enum Block {
    /// The counters are 1 on a run that takes the first branch, or the second.
    If {
        outer: Test,
        branches: [Counter; 2],
    },
    Try(u64),
    Catch {
        number: u64,
        outer: Test,
        outer_steps: Steps,
    },
}

impl Blocks {
    pub fn new(is_over: Counter) -> Self {
        let (open, steps, pending, handlers) = Default::default();
        Self { open, runs: Test::ALWAYS, is_over, may_be_over: false, steps, pending, handlers, tries: 0 }
    }

    pub fn add(&mut self, steps: Steps) {
        self.pending.extend(steps);
        if self.may_be_over {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let is_over = Test::all([self.may_be_over.into(), self.is_over.is_positive()]);
        self.steps.extend(when(Test::all([self.runs.clone(), !is_over]), std::mem::take(&mut self.pending)));
    }

    /// Returns the steps after which no other statement runs.
    pub fn leave(&mut self) -> Steps {
        self.may_be_over = true;
        set(self.is_over, 1)
    }

    /// Returns the steps that let statements run again after a failure.
    pub fn resume(&self) -> Steps {
        set(self.is_over, 0)
    }

    pub fn begin_if(&mut self, holds: Test, branches @ [first, second]: [Counter; 2]) {
        self.add([when(holds, set(first, 1)), when(!first.is_positive(), set(second, 1))].concat());
        self.flush();
        let outer = std::mem::replace(&mut self.runs, first.is_positive());
        self.open.push(Block::If { outer, branches });
    }

    pub fn begin_else(&mut self) {
        self.flush();
        if let Some(Block::If { branches: [_, second], .. }) = self.open.last() {
            self.runs = second.is_positive();
        }
    }

    pub fn end_if(&mut self) {
        self.flush();
        if let Some(Block::If { outer, .. }) = self.open.pop() {
            self.runs = outer;
        }
    }

    pub fn begin_try(&mut self) {
        self.tries += 1;
        self.add(set(Counter::HANDLER, self.tries));
        self.open.push(Block::Try(self.tries));
    }

    pub fn begin_catch(&mut self) {
        let Some(Block::Try(number)) = self.open.pop() else { return };
        let leaving = set(Counter::HANDLER, self.handler());
        self.add(leaving.clone());
        self.flush();
        let (outer, outer_steps) =
            (std::mem::replace(&mut self.runs, Test::ALWAYS), std::mem::replace(&mut self.steps, leaving));
        self.open.push(Block::Catch { number, outer, outer_steps });
    }

    /// A block that reaches its end has dealt with the error, so no outer one runs.
    pub fn end_catch(&mut self) {
        self.add(set(Counter::HANDLER, 0));
        self.flush();
        let Some(Block::Catch { number, outer, outer_steps }) = self.open.pop() else { return };
        self.runs = outer;
        self.handlers.push((number, std::mem::replace(&mut self.steps, outer_steps)));
    }

    /// Returns the number of the `CATCH` block to which a failure here leads, or 0.
    fn handler(&self) -> u64 {
        self.open
            .iter()
            .rev()
            .find_map(|block| if let Block::Try(number) = block { Some(*number) } else { None })
            .unwrap_or(0)
    }

    pub fn is_guarded(&self) -> bool {
        self.handler() > 0
    }

    pub fn is_directly_in_catch(&self) -> bool {
        matches!(self.open.iter().rfind(|block| !matches!(block, Block::If { .. })), Some(Block::Catch { .. }))
    }

    pub fn course(&self) -> Course {
        if self.open.iter().any(|block| matches!(block, Block::Catch { .. })) {
            Course::Recovery
        } else {
            Course::Normal
        }
    }

    /// Returns the steps of a run that has not failed, and those of each `CATCH` block.
    pub fn finish(&mut self) -> (Steps, Vec<(u64, Steps)>) {
        self.flush();
        (std::mem::take(&mut self.steps), std::mem::take(&mut self.handlers))
    }
}
