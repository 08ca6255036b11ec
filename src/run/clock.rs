//! The load's time, and keeping history's periods in order.

use chrono::{DateTime, NaiveDateTime, SubsecRound, TimeDelta, Utc};
use crono_core::model::{OpenEnd, SqlType, Validity};

use crate::error::{Details, Error};
use crate::parameter::misfit;
use crate::value::Value;

/// No clock steps back this far, so an end further ahead is another `open_end`.
const FURTHEST_END: TimeDelta = TimeDelta::days(366);

/// The loads of one table take turns of a microsecond at one `as_of`, and no table has this many.
const TURNS: TimeDelta = TimeDelta::milliseconds(1);

#[derive(Clone, Copy)]
pub struct Clock {
    pub utc: NaiveDateTime,
    is_fixed: bool,
}

fn refusal(cause: String, help: &str) -> Error {
    Error::Clock { details: Details::new(cause, help) }
}

impl Clock {
    pub fn new(now: NaiveDateTime, as_of: Option<DateTime<Utc>>) -> Result<Self, Error> {
        let utc = as_of.map_or(now, |instant| instant.naive_utc());
        match misfit(&Value::DateTime(utc), SqlType::INSTANT) {
            Some(help) => Err(refusal(format!("`as_of` cannot be {utc}"), &help)),
            None => Ok(Self { utc: utc.trunc_subsecs(6), is_fixed: as_of.is_some() }),
        }
    }

    /// Moves the clock past a version that another load of the same run has just started or ended.
    pub fn after_other_load(self, latest: NaiveDateTime) -> Self {
        let is_same_run = (TimeDelta::zero()..TURNS).contains(&(latest - self.utc));
        Self { utc: if is_same_run { latest + TimeDelta::microseconds(1) } else { self.utc }, ..self }
    }

    /// The instant at which new versions start: after every start of their keys, and not before any
    /// end. A real clock that lags is moved on; a fixed one is refused.
    pub fn next_start(
        &self,
        latest_start: Option<NaiveDateTime>,
        latest_end: Option<NaiveDateTime>,
        validity: &Validity,
    ) -> Result<NaiveDateTime, Error> {
        let after_start = latest_start.and_then(|start| start.checked_add_signed(TimeDelta::microseconds(1)));
        let unless_ended = after_start.map_or(self.utc, |start| start.max(self.utc));
        let start = latest_end.map_or(unless_ended, |end| end.max(unless_ended));
        if self.is_fixed && start > self.utc {
            let latest = latest_start.max(latest_end).unwrap_or(start);
            let cause = format!(
                "`as_of` is {}, but a key that changed already has a version that starts or ends at {latest}",
                self.utc
            );
            return Err(refusal(cause, "replay days in order, each with a later `as_of`"));
        }
        if start - unless_ended > FURTHEST_END {
            let cause = format!(
                "the table has versions that end at {start}, but current ones should end at {}",
                validity.open_end
            );
            return Err(refusal(
                cause,
                "write the table's own after `OPEN END`, set `open_end` in crono.toml to it, or update those rows",
            ));
        }
        if let OpenEnd::At(open_end) = validity.open_end
            && start >= open_end
        {
            let cause = format!("a version that starts at {start} would not start before `open_end`, {open_end}");
            return Err(refusal(cause, "use an earlier `as_of`, or a later `open_end` in crono.toml"));
        }
        Ok(start)
    }
}
