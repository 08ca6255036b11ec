//! Giving new rows their identities.

use crono_core::model::{Family, Name, listed};

use super::Connection;
use super::plans::Plan;
use super::staged::Staged;
use crate::Error;
use crate::driver::unexpected_answer;

/// Up to this many new rows are numbered in their order. More are numbered in buckets, so that no node sees them all.
const ORDERED_ROWS: u64 = 200_000;
/// Trino takes at most 254 values in an `ARRAY`.
pub const BUCKETS: usize = 250;

/// The order leaves ties only among equal rows, so every statement that reads them sees the same numbers.
pub fn order(staged: &Staged, is_given: &[bool], plan: &Plan) -> String {
    let asked = plan.order.iter().enumerate().map(|(at, (_, direction))| format!("order_{at} {direction}"));
    let others =
        staged.table.columns.iter().enumerate().filter(|(at, it)| is_given[*at] && it.ty.family() != Family::Opaque);
    let place = |name: &Name| staged.table.columns.iter().position(|column| column.name == *name);
    let keys =
        staged.table.indexes.iter().flat_map(|index| &index.columns).filter_map(place).filter(|at| is_given[*at]);
    let columns = keys.chain(others.map(|(at, _)| at)).map(|at| format!("new_{at} NULLS FIRST"));
    listed(asked.chain(columns).chain(["crono_effect".to_owned()]))
}

impl Connection {
    /// Returns the expression that numbers these rows of a work table from 1.
    pub async fn numbering(&mut self, rows: &str, count: u64, order: &str) -> Result<String, Error> {
        if count <= ORDERED_ROWS {
            return Ok(format!("row_number() OVER (ORDER BY {order})"));
        }
        let mut sizes = [0; BUCKETS];
        for row in self.rows(&format!("SELECT crono_bucket, count(*) FROM ({rows}) GROUP BY 1")).await? {
            let [bucket, size] = [0, 1].map(|column| row.get(column)?.count());
            let place = bucket.and_then(|bucket| sizes.get_mut(usize::try_from(bucket).ok()?));
            let (place, size) = place.zip(size).ok_or_else(unexpected_answer)?;
            *place = size;
        }
        let starts = listed(sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size))));
        Ok(format!(
            "ARRAY[{starts}][crono_bucket + 1] + row_number() OVER (PARTITION BY crono_bucket ORDER BY {order})"
        ))
    }
}
