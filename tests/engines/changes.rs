//! `CHANGES ONLY`. A load with the option is compared with its twin, which is the same load without it.

pub mod leftovers;
pub mod random;
pub mod reasons;
pub mod rivals;
pub mod shapes;

mod queries;
mod twins;
