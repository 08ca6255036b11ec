//! `convert` with a style, and dates as text.

use super::{Conversion, convert, padded};
use crate::dialect::common::replaced;
use crate::dialect::common::styles::{finished, plain_style, with_long_exponent};
use crate::dialect::writer::Fragment;
use crate::functions::{DateStyle, Layout, Style};
use crate::model::{Length, SqlType};

/// `strftime`'s fields as `to_char` names them. Without `TM`, its names are English in any locale.
const FIELDS: &[(&str, &str)] = &[
    ("%Y", "YYYY"),
    ("%y", "YY"),
    ("%m", "MM"),
    ("%b", "Mon"),
    ("%d", "DD"),
    ("%H", "HH24"),
    ("%I", "HH12"),
    ("%M", "MI"),
    ("%S", "SS"),
];

impl Conversion {
    pub fn in_style(self, value: Fragment, style: &Style) -> Fragment {
        let Self { from, to, tries } = self;
        let value = padded(value, from);
        Fragment::atom(match &style.layout {
            Layout::Date(_) if from.is_text() => self.rounded(self.read_timestamp(&value, style.number)),
            Layout::Scientific { digits } => {
                let pattern = format!("9.{}EEEE", "9".repeat(usize::from(digits - 1)));
                self.sized_text(with_long_exponent(
                    &format!("ltrim(to_char(CAST({value} AS float8), '{pattern}'))"),
                    replaced,
                ))
            }
            Layout::Date(layout) => self.sized_text(self.moment_text(&value, layout, style.number)),
            Layout::Money { has_commas, decimals } => {
                let whole = if *has_commas { "999,999,999,999,999,990" } else { "999999999999999990" };
                let text = format!("to_char({value}, 'FM{whole}.{}')", "0".repeat((*decimals).into()));
                Self { from: SqlType::Float, ..self }.sized_text(text)
            }
            Layout::Hexadecimal { prefix } if from.is_text() => {
                let bytes = Fragment::atom(format!("pg_temp.crono_read_hexadecimal({value}, '{prefix}', {tries})"));
                return convert(bytes, SqlType::VarBinary(Length::Max), to);
            }
            Layout::Hexadecimal { prefix } => {
                let text = format!("'{prefix}' || translate(encode({value}, 'hex'), 'abcdef', 'ABCDEF')");
                // Only whole bytes are shown.
                self.sized_text(match to.length() {
                    Some(Length::Of(size)) => format!("left({text}, {})", size / 2 * 2),
                    _ => text,
                })
            }
        })
    }

    pub(super) fn plain_moment_text(self, value: &Fragment) -> String {
        plain_style(self.from)
            .map_or_else(|| value.operand(), |(layout, number)| self.moment_text(value, layout, number))
    }

    fn moment_text(self, value: &Fragment, layout: &DateStyle, number: u8) -> String {
        let from = self.from;
        let instant = convert(value.clone(), from, SqlType::DateTime2(7));
        let (DateStyle { date, between, time, fraction, half }, digits) = layout.for_type(from);
        let mut format = format!("{date}{}{time}", between.replace('T', "\"T\""));
        format = FIELDS.iter().fold(format, |format, (field, name)| format.replace(field, name));
        if let Some(mark) = fraction {
            let seventh = if digits > 6 { "\"0\"" } else { "" };
            format += &format!("{mark}FF{}{seventh}", digits.min(6));
        }
        format += &half.replace("%p", "AM");
        finished(format!("to_char({instant}, '{format}')"), (from, number), !time.is_empty(), replaced)
    }
}
