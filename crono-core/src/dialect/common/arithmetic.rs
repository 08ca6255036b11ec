//! Where arithmetic differs from SQL Server's in the same way on several engines.

use crate::dialect::writer::Fragment;
use crate::model::SqlType;
use crate::typed::Arithmetic;

/// SQL Server fails on the remainder of the lowest `int` or `bigint` by -1, as it does on their quotient.
pub fn remainder_may_overflow(operator: Arithmetic, divisor: &Fragment, ty: SqlType) -> bool {
    operator == Arithmetic::Remainder
        && matches!(ty, SqlType::Int | SqlType::BigInt)
        && divisor.to_string().parse::<u64>().is_err()
}
