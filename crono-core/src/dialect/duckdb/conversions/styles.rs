//! `convert` with a style, and the conversions that give NULL where they fail.

use super::{as_moment, convert, read_moment, sized_text};
use crate::dialect::common::replaced;
use crate::dialect::common::styles::{finished, with_long_exponent};
use crate::dialect::duckdb::macros::forgiving;
use crate::dialect::writer::Fragment;
use crate::functions::{DateStyle, Layout, Style};
use crate::model::{Length, SqlType};

pub fn styled(value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
    if tries {
        // `TRY` holds neither aggregates nor subqueries, and must not hide the value's own errors.
        let attempt = forgiving(&styled(Fragment::atom("tried".to_owned()), from, to, style, false).to_string());
        return Fragment::atom(format!("list_transform([{value}], lambda tried: TRY({attempt}))[1]"));
    }
    let Some(style) = style else { return convert(value, from, to) };
    let text = match &style.layout {
        Layout::Date(_) if from.is_text() => return read_moment(&value, to, style.number),
        Layout::Date(layout) => moment_text(value, from, layout, style.number),
        Layout::Money { has_commas, decimals } => {
            let text = format!("CAST(CAST({value} AS DECIMAL(19,{decimals})) AS VARCHAR)");
            let text = if *has_commas { format!("crono_commas({text})") } else { text };
            return sized_text(Fragment::atom(text), SqlType::Float, to);
        }
        Layout::Scientific { digits } => {
            let text = with_long_exponent(
                &format!("printf('%.{}e', CAST(crono_finite({value}) AS DOUBLE))", digits - 1),
                replaced,
            );
            return sized_text(Fragment::atom(text), SqlType::Float, to);
        }
        Layout::Hexadecimal { prefix } if from.is_text() => {
            let bytes = Fragment::atom(format!("crono_read_hexadecimal({value}, '{prefix}')"));
            return convert(bytes, SqlType::VarBinary(Length::Max), to);
        }
        // Only whole bytes are shown.
        Layout::Hexadecimal { prefix } => match to.length() {
            Some(Length::Of(size)) => format!("left('{prefix}' || hex({value}), {})", size / 2 * 2),
            _ => format!("('{prefix}' || hex({value}))"),
        },
    };
    sized_text(Fragment::atom(text), SqlType::LONG_TEXT, to)
}

fn moment_text(value: Fragment, from: SqlType, layout: &DateStyle, number: u8) -> String {
    let instant = as_moment(value, from, SqlType::DateTime2(7));
    let (DateStyle { date, between, time, fraction, half }, digits) = layout.for_type(from);
    let text = match fraction {
        Some(mark) => format!(
            r"regexp_replace(strftime({instant}, '{date}{between}{time}{mark}%f0#{half}'), '\d{{{}}}#', '')",
            7 - digits
        ),
        None => format!("strftime({instant}, '{date}{between}{time}{half}')"),
    };
    finished(text, (from, number), !time.is_empty(), replaced)
}
