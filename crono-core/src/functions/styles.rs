//! The styles of `convert`.

use crate::model::{Family, SqlType};

#[derive(Debug, PartialEq)]
pub struct Style {
    pub number: u8,
    pub layout: Layout,
}

#[derive(Debug, PartialEq)]
pub enum Layout {
    Date(DateStyle),
    Money { has_commas: bool, decimals: u8 },
    Scientific { digits: u8 },
    Hexadecimal { prefix: &'static str },
}

/// The formats are `strftime`'s, and empty for a part that is left out.
#[derive(Debug, PartialEq)]
pub struct DateStyle {
    pub date: &'static str,
    pub between: &'static str,
    pub time: &'static str,
    /// What stands before the fraction of a `datetime`'s second, if that is shown.
    pub fraction: Option<char>,
    /// This follows the time and its fraction.
    pub half: &'static str,
}

impl DateStyle {
    /// The parts that a value of this type has, and how many digits of a second it shows.
    pub fn for_type(&self, ty: SqlType) -> (Self, u8) {
        let date = if matches!(ty, SqlType::Time(_)) { "" } else { self.date };
        let time = if ty == SqlType::Date { "" } else { self.time };
        let between = if date.is_empty() || time.is_empty() { "" } else { self.between };
        let is_coarse = matches!(ty, SqlType::DateTime | SqlType::SmallDateTime);
        let digits = if is_coarse { 3 } else { ty.second_digits().unwrap_or(0) };
        let fraction = self.fraction.filter(|_| digits > 0 && !time.is_empty());
        let half = if time.is_empty() { "" } else { self.half };
        (Self { date, between, time, fraction: fraction.map(|mark| if is_coarse { mark } else { '.' }), half }, digits)
    }
}

const fn moment(number: u8, date: &'static str, time: &'static str, fraction: Option<char>) -> Style {
    let between = if number >= 126 { "T" } else { " " };
    let half = match number {
        0 | 9 | 100 | 109 => "%p",
        22 => " %p",
        _ => "",
    };
    Style { number, layout: Layout::Date(DateStyle { date, between, time, fraction, half }) }
}

const fn date(number: u8, date: &'static str) -> Style {
    moment(number, date, "", None)
}

const fn scientific(number: u8, digits: u8) -> Style {
    Style { number, layout: Layout::Scientific { digits } }
}

const ISO: &str = "%Y-%m-%d";
const CLOCK: &str = "%H:%M:%S";

impl Style {
    pub const DATES: &[Self] = &[
        moment(0, "%b %d %Y", "%I:%M", None),
        date(1, "%m/%d/%y"),
        date(2, "%y.%m.%d"),
        date(3, "%d/%m/%y"),
        date(4, "%d.%m.%y"),
        date(5, "%d-%m-%y"),
        date(6, "%d %b %y"),
        date(7, "%b %d, %y"),
        moment(8, "", CLOCK, None),
        moment(9, "%b %d %Y", "%I:%M:%S", Some(':')),
        date(10, "%m-%d-%y"),
        date(11, "%y/%m/%d"),
        date(12, "%y%m%d"),
        moment(13, "%d %b %Y", CLOCK, Some(':')),
        moment(14, "", CLOCK, Some(':')),
        moment(20, ISO, CLOCK, None),
        moment(21, ISO, CLOCK, Some('.')),
        moment(22, "%m/%d/%y", "%I:%M:%S", None),
        date(23, ISO),
        moment(24, "", CLOCK, None),
        moment(25, ISO, CLOCK, Some('.')),
        moment(26, "%Y-%d-%m", CLOCK, Some('.')),
        moment(27, "%m-%d-%Y", CLOCK, Some('.')),
        moment(28, "%m-%Y-%d", CLOCK, Some('.')),
        moment(29, "%d-%m-%Y", CLOCK, Some('.')),
        moment(30, "%d-%Y-%m", CLOCK, Some('.')),
        date(31, "%Y-%d-%m"),
        date(32, "%m-%d-%Y"),
        date(33, "%m-%Y-%d"),
        date(34, "%d-%m-%Y"),
        date(35, "%d-%Y-%m"),
        moment(100, "%b %d %Y", "%I:%M", None),
        date(101, "%m/%d/%Y"),
        date(102, "%Y.%m.%d"),
        date(103, "%d/%m/%Y"),
        date(104, "%d.%m.%Y"),
        date(105, "%d-%m-%Y"),
        date(106, "%d %b %Y"),
        date(107, "%b %d, %Y"),
        moment(108, "", CLOCK, None),
        moment(109, "%b %d %Y", "%I:%M:%S", Some(':')),
        date(110, "%m-%d-%Y"),
        date(111, "%Y/%m/%d"),
        date(112, "%Y%m%d"),
        moment(113, "%d %b %Y", CLOCK, Some(':')),
        moment(114, "", CLOCK, Some(':')),
        moment(120, ISO, CLOCK, None),
        moment(121, ISO, CLOCK, Some('.')),
        moment(126, ISO, CLOCK, Some('.')),
        moment(127, ISO, CLOCK, Some('.')),
    ];

    const MONEY: &[Self] = &[
        Self { number: 0, layout: Layout::Money { has_commas: false, decimals: 2 } },
        Self { number: 1, layout: Layout::Money { has_commas: true, decimals: 2 } },
        Self { number: 2, layout: Layout::Money { has_commas: false, decimals: 4 } },
        Self { number: 126, layout: Layout::Money { has_commas: false, decimals: 4 } },
    ];

    const FLOATS: &[Self] = &[scientific(1, 8), scientific(2, 16), scientific(3, 17), scientific(126, 16)];
    const REALS: &[Self] = &[scientific(1, 8), scientific(2, 16), scientific(3, 17), scientific(126, 8)];

    const BINARY: &[Self] = &[
        Self { number: 1, layout: Layout::Hexadecimal { prefix: "0x" } },
        Self { number: 2, layout: Layout::Hexadecimal { prefix: "" } },
    ];

    /// Returns the styles that Crono has for this conversion, or `None` if SQL Server ignores its style.
    pub fn between(from: SqlType, to: SqlType) -> Option<&'static [Self]> {
        use Family::*;
        match (from.family(), to.family()) {
            (Date | Time, Text) | (Text, Date | Time) => Some(Self::DATES),
            (Money, Text) => Some(Self::MONEY),
            (Binary, Text) | (Text, Binary) => Some(Self::BINARY),
            (Float, Text) => Some(if from == SqlType::Real { Self::REALS } else { Self::FLOATS }),
            (Xml, Text) | (_, Xml) => Some(&[]),
            _ => None,
        }
    }
}
