//! What a `CATCH` block needs of the run that has failed. The failure undoes all that the database holds, so the run
//! keeps it outside the database as it goes.

use std::collections::{HashMap, HashSet};

use super::Planner;
use crate::model::{Counter, Name, Slot, Step, TableName, Test};
use crate::plan::builder::{Steps, choose, execute, when};
use crate::plan::{Frame, Operation, ProcedureOperation, standard};
use crate::syntax::Course;
use crate::typed::{Gauge, Log, Procedure, Statement, with_course};

pub struct Kept {
    /// Each variable that a `CATCH` block reads has a slot, and a column there.
    pub variables: Vec<(Name, Slot, usize)>,
    slots: HashMap<Name, Slot>,
}

impl Kept {
    pub fn of(statements: &[Statement], procedure: &Procedure) -> Self {
        let mut read = HashSet::new();
        for (statement, course) in with_course(statements) {
            if let (Statement::Start(start), Course::Recovery) = (statement, course) {
                read.extend(&start.variables);
            }
        }
        let declared =
            statements.iter().filter_map(|it| if let Statement::Declare(it) = it { Some(&it.name) } else { None });
        let of_failure = Gauge::OF_FAILURE.map(Gauge::name);
        let mut kept = Self { variables: Vec::new(), slots: HashMap::new() };
        for name in declared.chain(procedure.variables.iter().map(|it| &it.name)).filter(|name| read.contains(name)) {
            let own = Slot(1 + procedure.logs.len() + kept.variables.len());
            let (slot, column) =
                of_failure.iter().position(|it| it == name).map_or((own, 0), |column| (Slot::FAILURE, column));
            kept.variables.push((name.clone(), slot, column));
            kept.slots.insert(name.clone(), slot);
        }
        kept
    }
}

impl<'a> Planner<'a, '_, '_> {
    pub(super) fn keep_variables(&mut self, variables: impl IntoIterator<Item = &'a Name>) -> Steps {
        let keep = |name: &Name| {
            let slot = *self.kept.slots.get(name)?;
            Some(Step::Keep(
                self.statement("Keep a variable for a `CATCH` block", ProcedureOperation::Read(name.clone())),
                slot,
            ))
        };
        variables.into_iter().filter_map(keep).collect()
    }

    fn logs(&self) -> impl DoubleEndedIterator<Item = (Slot, &'a Log)> + use<'a> {
        self.procedure.logs.iter().enumerate().map(|(position, log)| (Slot(position + 1), log))
    }

    /// T-SQL would undo what is written inside the procedure's own transaction, so that is kept only at its `COMMIT`.
    pub(super) fn keep_logs(&mut self, is_written: impl Fn(&TableName) -> bool) -> Steps {
        let logs = self.logs().filter(|(_, log)| is_written(&log.table) || is_written(&log.notes.name));
        let heading = "Keep the rows of a log for a `CATCH` block";
        let keeping = logs
            .map(|(slot, log)| Step::Keep(self.body.builder.statement(heading, Operation::Select(&log.rows)), slot));
        let keeping = keeping.collect();
        when(Test::all([(self.blocks.course() == Course::Normal).into(), !self.transactions.is_positive()]), keeping)
    }

    /// Returns the steps of a run that follows a failure, or none if the procedure has no `CATCH` block.
    pub(super) fn recovery(&mut self, preparing: &Steps, handlers: Vec<(u64, Steps)>) -> Steps {
        if handlers.is_empty() {
            return Steps::new();
        }
        let restoring = self.body.frame("After a failure, restore the variables", Frame::RestoreVariables);
        let mut steps = [self.blocks.resume(), self.writes.close_loads(), preparing.clone(), restoring].concat();
        for (slot, log) in self.logs() {
            steps.extend(execute(self.statement(
                "After a failure, restore the rows of a log",
                ProcedureOperation::Refill(slot, &log.notes),
            )));
            let counts = self.body.builder.counters();
            steps.extend(standard::write(&mut self.body.builder, &log.restoring, None, counts));
        }
        steps.extend(choose(
            handlers.into_iter().map(|(number, steps)| (!Counter::HANDLER.amount().differs_from(number), steps)),
        ));
        for forgetting in self.logs().rev().filter_map(|(_, log)| log.forgetting.as_ref()) {
            let counts = self.body.builder.counters();
            steps.extend(standard::write(&mut self.body.builder, forgetting, None, counts));
        }
        steps
    }
}
