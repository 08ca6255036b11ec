//! `convert` with a style, and the conversions that give NULL where they fail.

use super::{as_moment, convert, sized_text};
use crate::dialect::common::styles::with_offset;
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
        Layout::Date(layout) if from.is_text() => return read_moment(value, to, layout),
        Layout::Date(layout) => moment_text(value, from, layout, style.number),
        Layout::Money { has_commas, decimals } => {
            let text = format!("CAST(CAST({value} AS DECIMAL(19,{decimals})) AS VARCHAR)");
            let text = if *has_commas { format!("crono_commas({text})") } else { text };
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

fn read_moment(text: Fragment, to: SqlType, layout: &DateStyle) -> Fragment {
    let order = match layout.date.get(..2) {
        Some("%d") => "%d %m %Y",
        Some("%y") => "%Y %m %d",
        _ => return convert(text, SqlType::LONG_TEXT, to),
    };
    let local = format!("crono_read_any_timestamp({text}, '{order}')");
    let instant = match to {
        SqlType::DateTimeOffset(_) => format!("({local} - crono_offset({text}))"),
        _ => local,
    };
    as_moment(Fragment::atom(instant), SqlType::DateTime2(7), to)
}

fn moment_text(value: Fragment, from: SqlType, layout: &DateStyle, number: u8) -> String {
    let instant = as_moment(value, from, SqlType::DateTime2(7));
    let (DateStyle { date, between, time, fraction }, digits) = layout.for_type(from);
    let mut text = match fraction {
        Some(mark) => format!("left(strftime({instant}, '{date}{between}{time}{mark}%f00'), -{})", 8 - digits),
        None => format!("strftime({instant}, '{date}{between}{time}')"),
    };
    match number {
        0 | 100 => text = format!("regexp_replace(regexp_replace({text}, ' 0(\\d[ :])', '  \\1', 'g'), '^0', '')"),
        126 | 127 => text = format!("regexp_replace({text}, '\\.0+$', '')"),
        _ => {}
    }
    with_offset(text, from, number, !time.is_empty())
}
