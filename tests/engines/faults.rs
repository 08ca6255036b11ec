//! Whatever goes wrong, the target is wholly as before or wholly loaded, and the control table agrees.

pub mod cuts;
pub mod fixture;
pub mod kills;
mod proxy;
pub mod retries;
pub mod rivals;
pub mod sources;
pub mod steps;
pub mod waits;
pub mod watched;

/// The number in an environment variable that asks for a longer run.
fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} takes a whole number")))
}
