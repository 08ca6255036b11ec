//! How SQL Server reads a date and a time from text, under `us_english`.
//!
//! SQL Server's rules are written here as regular-expression replacements. The compiler applies them to a literal, and
//! DuckDB and PostgreSQL apply them to a column, so they keep to the syntax that all three share.
//! The replacements cut the text into `date@time@offset`, and
//! then turn each part into numbers. A valid text ends as [`FIELDS`] describes.

use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime};
use regex_lite::Regex;

use crate::model::SqlType;
use crate::typed::Moment;

/// After a `#`, these are separated by `|`: the year, the month or its name, the day, the hour, the minute, the second,
/// the digits of its fraction, the milliseconds, any `AM` or `PM`, and the hours and the minutes of the offset.
pub const FIELDS: &str = "^#[^@]*$";
/// A month's number follows from where its first three letters stand in this text.
pub const MONTHS: &str = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC";

const MONTH: &str = "JAN(?:UARY)?|FEB(?:RUARY)?|MAR(?:CH)?|APR(?:IL)?|MAY|JUNE?|JULY?|AUG(?:UST)?|SEP(?:TEMBER)?\
    |OCT(?:OBER)?|NOV(?:EMBER)?|DEC(?:EMBER)?";
const CLOCK: &str = "[0-9]+:[0-9:.]+ ?(?:[AP]M)?|[0-9]+ ?[AP]M";
const OFFSET: &str = "Z|[+-] ?(?:(?:0?[0-9]|1[0-3]):[0-5]?[0-9]|14:00)|";
const ISO_DATE: &str = "([0-9]{4})-([0-9]{2})-([0-9]{2})";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub parser: Parser,
    pub numbers: Numbers,
}

/// SQL Server has one parser for `datetime` and `smalldatetime`, and a stricter one for the newer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parser {
    Old,
    New,
}

/// Which dates of three separated numbers a style takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// With no style, the month precedes the day, and the year may have any width.
    Usual,
    Short(Order),
    Long(Order),
    Iso,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Mdy,
    Dmy,
    Ymd,
}

/// Replaces every match of its pattern. In the replacement, `\1` stands for the first group.
pub struct Replacement(pub String, pub &'static str);

impl Reading {
    pub fn of(ty: SqlType, style: u8) -> Self {
        let parser = if matches!(ty, SqlType::DateTime | SqlType::SmallDateTime) { Parser::Old } else { Parser::New };
        let numbers = match (style, parser) {
            (0, _) => Numbers::Usual,
            (1 | 10, _) | (22, Parser::New) => Numbers::Short(Order::Mdy),
            (3..=5, _) => Numbers::Short(Order::Dmy),
            (2 | 11, _) => Numbers::Short(Order::Ymd),
            (101 | 110, _) => Numbers::Long(Order::Mdy),
            (103..=105, _) => Numbers::Long(Order::Dmy),
            (102 | 111 | 20 | 21 | 120 | 121, _) | (23 | 25 | 126 | 127, Parser::New) => Numbers::Long(Order::Ymd),
            (126 | 127, Parser::Old) => Numbers::Iso,
            _ => Numbers::None,
        };
        Self { parser, numbers }
    }

    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for reading in (0..=127).flat_map(|style| [SqlType::DateTime, SqlType::Date].map(|ty| Self::of(ty, style))) {
            all.extend((!all.contains(&reading)).then_some(reading));
        }
        all
    }

    /// Returns the name of the engine's helper that reads in this way.
    pub fn helper(self) -> String {
        format!("crono_read_{:?}_{:?}", self.parser, self.numbers).replace('(', "_").replace(')', "").to_lowercase()
    }

    /// Returns a pattern for what may follow `yyyy-mm-dd` in a text that an engine's own cast reads alike.
    pub fn plain_time(self) -> Option<String> {
        let (separator, digits) = match (self.parser, self.numbers) {
            (Parser::New, Numbers::Usual | Numbers::Long(Order::Ymd)) => ("[ T]", 7),
            (Parser::Old, Numbers::Usual) => ("[ T]", 3),
            (Parser::Old, Numbers::Long(Order::Ymd | Order::Mdy)) => (" ", 3),
            (Parser::Old, Numbers::Iso) => ("T", 3),
            _ => return None,
        };
        Some(format!("({separator}([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{{1,{digits}}})?)?"))
    }

    /// The replacements apply to the text in capitals, in this order.
    pub fn replacements(self) -> Vec<Replacement> {
        let spaces = if self.parser == Parser::Old { " +" } else { r"[ \t]+" };
        let cleaning =
            [rule(spaces, " "), rule("[^A-Z0-9 :,./+-]", "!"), rule("^ | $", ""), rule(" ?([-/.]) ?", r"\1")];
        let years = [
            rule("^#([0-9])[|]", r"#200\1|"),
            rule("^#0?([0-4][0-9])[|]", r"#20\1|"),
            rule("^#0?([5-9][0-9])[|]", r"#19\1|"),
        ];
        let groups =
            [cleaning.into(), self.cuts(), self.numbered_dates(), self.named_dates(), years.into(), self.times()];
        groups.into_iter().flatten().collect()
    }

    fn cuts(self) -> Vec<Replacement> {
        let iso_time = "T([0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.][0-9]+)?)";
        let (iso, zoned_day, other) = match (self.parser, self.numbers) {
            (Parser::New, _) => (
                Some(rule(format!("^{ISO_DATE}{iso_time}({OFFSET})$"), r"#\1|\2|\3@\4@\5")),
                Some(rule(format!("^{ISO_DATE}Z$"), r"#\1|\2|\3@@")),
                rule(format!("^([^@:]* |)({CLOCK}) ?({OFFSET})$"), r"\1@\2@\3"),
            ),
            (Parser::Old, numbers) => {
                let takes_iso = matches!(numbers, Numbers::Usual | Numbers::Iso);
                (
                    takes_iso.then(|| rule(format!("^{ISO_DATE}{iso_time}(?: ?Z)?( ?[AP]M|)$"), r"#\1|\2|\3@\4\5@")),
                    takes_iso.then(|| rule(format!("^([0-9]{{4}}(?:-[0-9]{{2}}-[0-9]{{2}})?|{CLOCK}) ?Z$"), r"\1")),
                    rule(format!("^([^@:]* |)({CLOCK})( [^@:]*|)$"), r"\1\3@\2@"),
                )
            }
        };
        [iso, zoned_day, Some(other), Some(rule("^([^@]*)$", r"\1@@")), Some(rule("^ +| +(@)", r"\1"))]
            .into_iter()
            .flatten()
            .collect()
    }

    fn numbered_dates(self) -> Vec<Replacement> {
        let (short, long) = (self.short_number(), "[0-9]{4}");
        let date = |[first, second, third]: [&str; 3], fields| {
            rule(format!("^({first})[-/.]({second})[-/.]({third})@"), fields)
        };
        let in_place = |order, year| match order {
            Order::Mdy => date([short, short, year], r"#\3|\1|\2@"),
            Order::Dmy => date([short, short, year], r"#\3|\2|\1@"),
            Order::Ymd => date([year, short, short], r"#\1|\2|\3@"),
        };
        // The old parser takes a number of four digits for the year, wherever it stands.
        let anywhere = |order| match order {
            Order::Dmy => {
                let others = [date([long, short, short], r"#\1|\3|\2@"), date([short, long, short], r"#\2|\3|\1@")];
                Vec::from_iter(others.into_iter().chain([in_place(Order::Dmy, long)]))
            }
            Order::Mdy | Order::Ymd => {
                vec![in_place(Order::Ymd, long), date([short, long, short], r"#\2|\1|\3@"), in_place(Order::Mdy, long)]
            }
        };
        let mut rules = vec![
            rule("^@", "#1900|1|1@"),
            rule("^([0-9]{4})@", r"#\1|1|1@"),
            rule("^([0-9]{2}|[0-9]{4})([0-9]{2})([0-9]{2})@", r"#\1|\2|\3@"),
        ];
        rules.extend((self.parser == Parser::New).then(|| rule("^[0-9]+(-[0-9]+[/.]|/[0-9]+[-.]|[.][0-9]+[-/])", "!")));
        rules.extend(match (self.numbers, self.parser) {
            (Numbers::Usual, Parser::Old) => {
                anywhere(Order::Mdy).into_iter().chain([in_place(Order::Mdy, short)]).collect()
            }
            (Numbers::Usual, Parser::New) => {
                vec![in_place(Order::Ymd, long), in_place(Order::Mdy, "[0-9]{1,2}|[0-9]{4}")]
            }
            (Numbers::Short(order), _) => vec![in_place(order, "[0-9]{1,2}")],
            (Numbers::Long(order), Parser::Old) => anywhere(order),
            (Numbers::Long(order), Parser::New) => vec![in_place(order, long)],
            (Numbers::Iso, _) => vec![rule(format!("^{ISO_DATE}@@"), r"#\1|\2|\3@@")],
            (Numbers::None, _) => Vec::new(),
        });
        rules
    }

    /// A number of four digits is the year. Otherwise the first number is the day.
    fn named_dates(self) -> Vec<Replacement> {
        let short = self.short_number();
        let commas = match self.parser {
            Parser::Old => rule("([A-Z]|^[0-9]{1,3}| [0-9]{1,3}) ?, ?([^ ,@])", r"\1 \2"),
            Parser::New => rule(" ?, ?([0-9]+)@", r" \1@"),
        };
        vec![
            rule("^([0-9]+)[-/.]([A-Z]+)[-/.]([0-9]+)@", r"\1 \2 \3@"),
            rule("^([0-9]{1,3}) ?, ?([A-Z])", if self.parser == Parser::Old { r"\1 \2" } else { "!" }),
            commas,
            rule("^([A-Z]+ [0-9]{1,3}) ?, ?([0-9])", if self.parser == Parser::Old { r"\1 \2" } else { "!" }),
            rule(format!("^([0-9 ]*)({MONTH})([0-9 ]*)@"), r"~\2 \1 \3@"),
            rule("^~([A-Z]+) +([0-9]{4}) *@", r"#\2|\1|1@"),
            rule(format!("^~([A-Z]+) +([0-9]{{4}}) +({short}) *@"), r"#\2|\1|\3@"),
            rule(format!("^~([A-Z]+) +({short}) +({short}|[0-9]{{4}}) *@"), r"#\3|\1|\2@"),
        ]
    }

    fn times(self) -> Vec<Replacement> {
        let number = self.short_number();
        let rest = match self.parser {
            Parser::Old => format!("(?::({number})(?::({number}))?(?:[.]([0-9]{{1,3}}))?)?"),
            Parser::New => format!("(?::({number})(?::({number})(?:[.]([0-9]{{1,9}}))?)?)?"),
        };
        vec![
            rule("@Z?$", "@+0:0"),
            rule("@([+-]) ?([0-9]+):([0-9]+)$", r"@\1\2|\1\3"),
            rule("@@", "@0@"),
            rule(format!("@({number}):({number}):({number}):([0-9]{{1,3}}) ?([AP]M|)@"), r"|\1|\2|\3||\4|\5|"),
            rule(format!("@({number}){rest} ?([AP]M|)@"), r"|\1|0\2|0\3|\4|0|\5|"),
        ]
    }

    fn short_number(self) -> &'static str {
        if self.parser == Parser::Old { "[0-9]{1,3}" } else { "[0-9]{1,2}" }
    }
}

fn rule(pattern: impl Into<String>, replacement: &'static str) -> Replacement {
    Replacement(pattern.into(), replacement)
}

/// Reads a literal that is converted to this type with no style.
pub fn read_literal(text: &str, ty: SqlType) -> Option<Moment> {
    static COMPILED: LazyLock<[Vec<(Regex, String)>; 2]> = LazyLock::new(|| {
        let compiled = |Replacement(pattern, replacement)| {
            let braced =
                (1..=9).fold(replacement.to_owned(), |text, n| text.replace(&format!(r"\{n}"), &format!("${{{n}}}")));
            Some((Regex::new(&pattern).ok()?, braced))
        };
        [SqlType::DateTime, SqlType::Date]
            .map(|ty| Reading::of(ty, 0).replacements().into_iter().filter_map(compiled).collect())
    });
    let rules = &COMPILED[usize::from(Reading::of(ty, 0).parser == Parser::New)];
    let text =
        rules.iter().fold(text.to_ascii_uppercase(), |text, (pattern, to)| pattern.replace_all(&text, to).into_owned());
    let fields: Vec<&str> = text.strip_prefix('#')?.split('|').collect();
    let [year, month, day, hour, minute, second, fraction, milliseconds, half, hours, minutes] = fields[..] else {
        return None;
    };
    let number = |digits: &str| digits.parse::<u32>().ok();
    let month = number(month).or_else(|| u32::try_from(MONTHS.find(month.get(..3)?)? / 4 + 1).ok())?;
    let hour = match (half, number(hour)?) {
        ("AM", 13..) | ("PM", 0) => return None,
        ("AM", hour) => hour % 12,
        ("PM", hour @ ..12) => hour + 12,
        (_, hour) => hour,
    };
    let nanoseconds = number(&format!("{fraction:0<9}"))? + number(milliseconds)? * 1_000_000;
    let offset = hours.parse::<i32>().ok()? * 60 + minutes.parse::<i32>().ok()?;
    Some(Moment {
        date: Some(NaiveDate::from_ymd_opt(year.parse().ok().filter(|&year| year > 0)?, month, number(day)?)?),
        time: NaiveTime::from_hms_nano_opt(hour, number(minute)?, number(second)?, nanoseconds)?,
        offset_minutes: Some(offset).filter(|&offset| offset != 0),
    })
}
