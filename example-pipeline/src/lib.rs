//! A small star schema, loaded from the staging tables of `schema.sql`.

pub mod loads;
pub mod queries;
