//! What a run remembers outside the database, and so still has after a failure.

use std::collections::HashMap;

use crono_core::model::{Counter, Slot};

use crate::Error;
use crate::driver::Rows;
use crate::error::ServerError;
use crate::value::Value;

/// `ERROR_MESSAGE()` gives at most this many characters.
const LONGEST_MESSAGE: usize = 2048;

#[derive(Default)]
pub struct Memory {
    pub counters: HashMap<Counter, u64>,
    pub slots: HashMap<Slot, Rows>,
    /// `CATCH` blocks have raised these messages, apart from the errors that they threw again.
    pub raised: Vec<String>,
    /// Whether a `CHANGES ONLY` load is recomputing just its affected keys.
    pub is_following: bool,
    /// That has failed in an earlier attempt, which gives the later ones this reason to load in full.
    pub setback: Option<String>,
}

impl Memory {
    pub fn start_again(&mut self) {
        *self = Self { setback: self.setback.take(), ..Self::default() };
    }

    /// Returns whether the load is to be tried again in full. The search for its keys can fail on a row that its query
    /// filters out, and any other refusal must be the one that the full load gives.
    pub fn gives_up_following(&mut self, error: &Error) -> bool {
        let is_about_rows = !error.is_interruption()
            && error.transience().is_none()
            && !matches!(error, Error::Connection { .. } | Error::LockTimeout { .. });
        let gives_up = std::mem::take(&mut self.is_following) && is_about_rows;
        if gives_up {
            self.setback = Some(format!("following the changes has failed: {}", error.details().cause()));
        }
        gives_up
    }

    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters.get(&counter).copied().unwrap_or(0)
    }

    pub fn kept(&self, slot: Slot, column: usize) -> Value {
        self.slots.get(&slot).and_then(|rows| rows.first()?.get(column)).cloned().unwrap_or(Value::Null)
    }

    /// Keeps an error for the next `CATCH` block.
    pub fn note(&mut self, ServerError { message, number, severity, state }: &ServerError) {
        let line = self.counter(Counter::LINE).try_into().unwrap_or(0);
        let message = Value::Text(message.replace('\0', "").chars().take(LONGEST_MESSAGE).collect());
        let numbers = [*number, *severity, *state, line].map(Value::Integer);
        self.slots.insert(Slot::FAILURE, vec![[message].into_iter().chain(numbers).collect()]);
    }

    /// Keeps the error of a procedure's statement, and returns it with that statement's line.
    pub fn failed(&mut self, error: Error) -> Error {
        self.note(&error.as_server_error());
        match self.counter(Counter::LINE) {
            0 => error,
            line => error.within(&format!("in line {line} of the load")),
        }
    }
}
