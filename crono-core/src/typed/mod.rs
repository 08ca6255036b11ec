//! The checker's output: a tree in which every name is resolved, every value has SQL Server's type
//! for it, every conversion is a node, and no shorthand is left.

mod body;
mod collation;
mod following;
mod lineage;
mod literal;
mod load;
mod procedure;
mod query;
mod references;
mod rules;
mod standard;
mod table_call;
mod value;
mod visit;
mod visit_mut;

pub use body::*;
pub use collation::{Collation, Conflict};
pub use following::*;
pub use lineage::lineage;
pub use literal::*;
pub use load::*;
pub use procedure::*;
pub use query::*;
pub use rules::*;
pub use standard::*;
pub use table_call::*;
pub use value::*;
