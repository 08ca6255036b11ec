//! The indexes that a procedure adds to its temporary tables, which must last when such a table is made anew.

use super::Planner;
use crate::model::{Counter, Index, StatementId, Table, TableName};
use crate::plan::ProcedureOperation;
use crate::plan::builder::{Steps, execute, set, when};
use crate::typed::Temporary;

pub struct AddedIndex<'a> {
    index: &'a Index,
    creation: StatementId,
    /// This is 1 once the run has reached a statement that adds the index.
    is_added: Counter,
}

impl<'a> Planner<'a, '_, '_> {
    pub(super) fn add_index(&mut self, indexed: &'a Table, index: &'a Index) -> Steps {
        let ((creation, is_added), table) = (self.added_index(indexed, index), &indexed.name);
        let refilled = self.temporary(table).filter(|_| index.is_key() && !self.body.builder.engine.indexes_new_rows);
        let adding = match refilled {
            None => execute(creation),
            Some(temporary) => {
                let setting_aside = execute(self.statement("Apply", ProcedureOperation::SetAside(temporary)));
                let taking_back = execute(self.statement("Apply", ProcedureOperation::TakeBack(temporary)));
                [setting_aside, self.restore_indexes(table), taking_back].concat()
            }
        };
        when(!is_added.is_positive(), [set(is_added, 1), adding].concat())
    }

    /// Empties a table, and starts its identity again.
    pub(super) fn renew(&mut self, table: &TableName) -> Steps {
        let renewing = self.temporary(table).map(|it| execute(self.statement("Apply", ProcedureOperation::Renew(it))));
        [renewing.unwrap_or_default(), self.restore_indexes(table)].concat()
    }

    fn added_index(&mut self, table: &'a Table, index: &'a Index) -> (StatementId, Counter) {
        if let Some(known) = self.indexes.get(&table.name).into_iter().flatten().find(|known| known.index == index) {
            return (known.creation, known.is_added);
        }
        let [is_added @ Counter(number)] = self.body.builder.counters();
        let creation = self.statement("Apply", ProcedureOperation::Index(table, index, number));
        self.indexes.entry(&table.name).or_default().push(AddedIndex { index, creation, is_added });
        (creation, is_added)
    }

    fn restore_indexes(&self, table: &TableName) -> Steps {
        let indexes = self.indexes.get(table).into_iter().flatten();
        indexes.flat_map(|index| when(index.is_added.is_positive(), execute(index.creation))).collect()
    }

    fn temporary(&self, name: &TableName) -> Option<&'a Temporary> {
        self.procedure.temporaries.iter().find(|temporary| temporary.table.name == *name)
    }
}
