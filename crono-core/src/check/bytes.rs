//! Conversions between binary values and the types whose bytes only SQL Server knows. Each is a formula in a value `x`.

use crate::model::{Length, SqlType};

pub fn formula(from: SqlType, to: SqlType) -> Option<String> {
    // The bytes of an amount of money are those of an integer that counts its ten-thousandths.
    let integer = if [from, to].contains(&SqlType::SmallMoney) { "int" } else { "bigint" };
    match (from, to) {
        (SqlType::Binary(_) | SqlType::VarBinary(_), SqlType::Money | SqlType::SmallMoney) => {
            Some(format!("cast(cast(x AS {integer}) * 0.0001 AS {to})"))
        }
        (SqlType::Money | SqlType::SmallMoney, SqlType::Binary(_) | SqlType::VarBinary(_)) => {
            Some(format!("cast(cast(cast(x AS decimal(19,4)) * 10000 AS {integer}) AS {to})"))
        }
        (_, SqlType::Binary(_) | SqlType::VarBinary(_)) => {
            let bytes = of_moment(from)?;
            let fits = !matches!(to.length()?, Length::Of(room) if usize::from(room) < bytes.len());
            fits.then(|| format!("cast({} AS {to})", bytes.join(" + ")))
        }
        _ => None,
    }
}

/// Returns how many bytes SQL Server needs for a time of day with these digits of a second.
pub fn clock_bytes(digits: u8) -> u8 {
    3 + u8::from(digits > 2) + u8::from(digits > 4)
}

/// Returns each byte of a date or a time. Its numbers start with their least byte, and a time starts with its digits.
fn of_moment(ty: SqlType) -> Option<Vec<String>> {
    let reversed = |number: &str, count: u8| {
        Vec::from_iter((0..count).map(|at| format!("substring(cast({number} AS binary(8)), {}, 1)", 8 - at)))
    };
    let day = reversed("datediff_big(day, cast('0001-01-01' AS date), cast(x AS date))", 3);
    let clock = |digits: u8| {
        let step = 10_u32.pow(9 - u32::from(digits));
        let steps = format!("datediff_big(nanosecond, cast('00:00' AS time), cast(x AS time)) / {step}");
        [vec![format!("0x0{digits}")], reversed(&steps, clock_bytes(digits))].concat()
    };
    match ty {
        SqlType::Date => Some(day),
        SqlType::Time(digits) => Some(clock(digits)),
        SqlType::DateTime2(digits) => Some([clock(digits), day].concat()),
        _ => None,
    }
}
