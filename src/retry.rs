//! Trying again after an error that passes by itself.

use std::time::Duration;

use uuid::Uuid;

use crate::interrupt::sleep;
use crate::{Error, Warning};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Why the same work may succeed a little later.
#[derive(Clone, Copy, Debug)]
pub enum Transient {
    /// A deadlock or a serialisation failure: the engine chose another transaction over this one.
    Conflict,
    /// The database is moving, starting or at a limit.
    #[cfg_attr(not(any(feature = "sqlserver", feature = "postgres", feature = "trino")), allow(dead_code))]
    Unavailable,
}

pub struct Retries {
    limit: u32,
    made: u32,
    /// Each retry adds one warning.
    pub warnings: Vec<Warning>,
}

impl Retries {
    pub fn up_to(limit: u32) -> Self {
        Self { limit, made: 0, warnings: Vec::new() }
    }

    /// Pauses before the next attempt, or gives the error back if there is to be none.
    pub async fn pause_after(&mut self, error: Error) -> Result<(), Error> {
        let Some(kind) = error.transience() else { return Err(error) };
        if self.made == self.limit {
            return Err(if self.made == 0 { error } else { error.after_attempts(u64::from(self.made) + 1) });
        }
        sleep(pause(kind, self.made)).await;
        self.made += 1;
        self.warnings.push(Warning(format!(
            "attempt {} failed and was retried: {}",
            self.made,
            error.details().cause()
        )));
        Ok(())
    }
}

/// Doubles each time, and has a random part so that rivals do not meet again.
fn pause(kind: Transient, made: u32) -> Duration {
    let first = match kind {
        Transient::Conflict => Duration::from_millis(50),
        Transient::Unavailable => Duration::from_secs(1),
    };
    let pause = first.saturating_mul(2_u32.saturating_pow(made)).min(LONGEST_PAUSE);
    pause + pause * u32::from(Uuid::new_v4().as_bytes()[0]) / 512
}
