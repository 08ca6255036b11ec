//! A bound on the SQL that is written. An engine's way of writing a value may repeat its operands,
//! and nesting then multiplies them.

use super::{Fragment, Writer};
use crate::limits::{self, EXPANDED_KILOBYTES, SQL_MEGABYTES, WRITTEN_DEPTH};
use crate::model::Construct;
use crate::typed::{Source, Value};

/// Why a program was not written.
#[derive(Clone, Copy, Debug)]
pub enum Excess {
    Length,
    Depth,
    Expansion,
    Lacking(Construct),
}

#[derive(Default)]
pub struct Budget {
    bytes: usize,
    depth: usize,
    excess: Option<Excess>,
}

impl Writer {
    pub(super) fn value(&mut self, value: &Value) -> Fragment {
        self.metered(|writer| writer.unmetered_value(value), Fragment::bytes)
            .unwrap_or_else(|| Fragment::atom(String::new()))
    }

    pub(super) fn source(&mut self, source: &Source) -> String {
        self.metered(|writer| writer.unmetered_source(source), String::len).unwrap_or_default()
    }

    pub(super) fn meter_expansion(&mut self, sql: &str) {
        if self.budget.excess.is_none() && self.syntax.longest_expansion(sql) > EXPANDED_KILOBYTES << 10 {
            self.budget.excess = Some(Excess::Expansion);
        }
    }

    /// Notes that the program has this construct, so that it is refused if the engine lacks that.
    pub(super) fn require(&mut self, construct: Construct) {
        if self.lacks(construct) {
            self.budget.excess.get_or_insert(Excess::Lacking(construct));
        }
    }

    pub(super) fn lacks(&self, construct: Construct) -> bool {
        self.syntax.engine().capabilities().lacks.contains(&construct)
    }

    /// Past a limit the writer leaves things out, so its program must not be used.
    pub(super) fn within_limits<T>(&self, program: T) -> Result<T, Excess> {
        self.budget.excess.map_or(Ok(program), Err)
    }

    fn metered<T>(&mut self, write: impl FnOnce(&mut Self) -> T, length: impl FnOnce(&T) -> usize) -> Option<T> {
        if self.budget.depth == WRITTEN_DEPTH {
            self.budget.excess.get_or_insert(Excess::Depth);
        }
        if self.budget.excess.is_some() {
            return None;
        }
        let before = self.budget.bytes;
        self.budget.depth += 1;
        let text = write(self);
        self.budget.depth -= 1;
        // The text holds its operands, which are counted already.
        self.budget.bytes = self.budget.bytes.max(before + length(&text));
        if self.budget.bytes > limits::bytes(SQL_MEGABYTES) {
            self.budget.excess.get_or_insert(Excess::Length);
        }
        self.budget.excess.is_none().then_some(text)
    }
}
