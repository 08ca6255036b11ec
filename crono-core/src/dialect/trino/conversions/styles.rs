//! `convert` with a style, and the conversions that give NULL where they fail.

use super::{cast, convert, moments, replaced, sized_text};
use crate::dialect::common::styles::{finished, plain_style, with_long_exponent};
use crate::dialect::writer::Fragment;
use crate::functions::{DateStyle, Layout, Style};
use crate::model::{Length, SqlType};

pub fn styled(value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
    if tries {
        // The value's own errors must not be hidden.
        let attempt = styled(Fragment::atom("tried".to_owned()), from, to, style, false);
        return Fragment::atom(format!("element_at(transform(ARRAY[{value}], tried -> crono_try({attempt})), 1)"));
    }
    let Some(style) = style else { return convert(value, from, to) };
    let (text, written_as) = match (&style.layout, from.is_text()) {
        (Layout::Date(_), true) => return moments::read(&value, to, style.number),
        (Layout::Hexadecimal { prefix }, true) => {
            let bytes = Fragment::atom(format!("crono_read_hexadecimal({value}, '{prefix}')"));
            return convert(bytes, SqlType::VarBinary(Length::Max), to);
        }
        (Layout::Date(layout), false) => (moment_text(value, from, layout, style.number), SqlType::LONG_TEXT),
        // Only whole bytes are shown.
        (Layout::Hexadecimal { prefix }, false) => {
            let shown =
                if let Some(Length::Of(size)) = to.length() { format!(", {}", size / 2 * 2) } else { String::new() };
            (format!("substr('{prefix}' || to_hex({value}), 1{shown})"), SqlType::LONG_TEXT)
        }
        (Layout::Money { has_commas, decimals }, _) => {
            let text = format!("CAST(CAST({value} AS decimal(19,{decimals})) AS varchar)");
            (if *has_commas { format!("crono_thousands({text}, ',')") } else { text }, SqlType::Float)
        }
        (Layout::Scientific { digits }, _) => {
            let text = format!("crono_scientific({}, {digits})", cast(value, SqlType::Float));
            (with_long_exponent(&text, replaced), SqlType::Float)
        }
    };
    sized_text(Fragment::atom(text), written_as, to)
}

pub fn plain_moment_text(value: Fragment, from: SqlType) -> String {
    plain_style(from).map(|(layout, number)| moment_text(value, from, layout, number)).unwrap_or_default()
}

fn moment_text(value: Fragment, from: SqlType, layout: &DateStyle, number: u8) -> String {
    let instant = moments::convert(value, from, SqlType::DateTime2(7));
    let (DateStyle { date, between, time, fraction, half }, digits) = layout.for_type(from);
    let pattern = format!("{date}{between}{time}").replace("%M", "%i");
    let text = match fraction {
        Some(mark) => format!("crono_with_fraction({instant}, '{pattern}{mark}#{half}', {digits})"),
        None => format!("crono_formatted({instant}, '{pattern}{half}')"),
    };
    finished(text, (from, number), !time.is_empty(), replaced)
}
