//! Macros for dates and times.

use crate::dialect::common::date_text::{fields, hour_of_day};
use crate::dialect::common::replaced;
use crate::functions::date_text::{FIELDS, MONTHS, Reading};
use crate::model::SqlType;

pub const MACROS: &[(&str, &str)] = &[
    // Counted from the year 1, so that rounding is the same before 1970.
    ("crono_microseconds(x)", "epoch_us(x) + 62135596800000000"),
    ("crono_timestamp(x)", "make_timestamp(x - 62135596800000000)"),
    ("crono_round_time(x, step)", "crono_timestamp((crono_microseconds(x) + step // 2) // step * step)"),
    // `datetime` counts in steps of 1/300 of a second, and shows them as .000, .003 and .007.
    ("crono_datetime(x)", "crono_timestamp(((crono_microseconds(x) * 3 + 5000) // 10000 * 10 + 1) // 3 * 1000)"),
    ("crono_days(x)", "(epoch_us(x) + 2208988800000000) / 86400000000"),
    // A lambda reads `x` once, so that nested calls do not multiply.
    (
        "crono_in_years(x, earliest, latest)",
        "list_transform([x], lambda v: CASE WHEN year(v) NOT BETWEEN earliest AND latest \
         THEN error('The date is out of range for its type') ELSE v END)[1]",
    ),
    (
        "crono_small_datetime(x)",
        "list_transform([x], lambda v: CASE WHEN v < TIMESTAMP '1900-01-01' OR v >= TIMESTAMP '2079-06-07' \
         THEN error('The date is out of range for its type') ELSE v END)[1]",
    ),
    (
        "crono_add_time(x, n, step)",
        "crono_in_years(crono_timestamp(crono_microseconds(x) + CAST(n AS BIGINT) * step), 1, 9999)",
    ),
    // DuckDB takes `x` plus a month and `x` plus 30 days for one expression, unless `x` is disguised.
    ("crono_add_months(x, n)", "crono_in_years(crono_timestamp(crono_microseconds(x)) + to_months(n), 1, 9999)"),
    // The year 1 starts on a Monday, so one more day makes weeks start on Sunday.
    ("crono_steps(x, step)", "(crono_microseconds(x) + 86400000000) // step"),
    ("crono_months(x)", "year(x) * 12 + month(x) - 1"),
    ("crono_week(x)", "(dayofyear(x) + 12 - dayofweek(x)) // 7"),
    (
        "crono_time(h, m, s, fraction, digits)",
        "CASE WHEN h NOT BETWEEN 0 AND 23 OR m NOT BETWEEN 0 AND 59 OR s NOT BETWEEN 0 AND 59 \
         OR fraction NOT BETWEEN 0 AND pow(10, digits) - 1 THEN error('A part of the time is out of its range') \
         ELSE make_time(h, m, s) + to_microseconds(CAST(fraction AS BIGINT) * 1000000 // CAST(pow(10, digits) AS BIGINT)) END",
    ),
    ("crono_at_most(x, latest)", "list_transform([x], lambda v: CASE WHEN v > latest THEN latest ELSE v END)[1]"),
    ("crono_microsecond_if(x, pattern)", "to_microseconds(CAST(regexp_matches(x, pattern) AS INTEGER))"),
    // Windows' rules for earlier years differ from the engine's in most zones.
    (
        "crono_local_time(x, zone)",
        "list_transform([x], lambda v: CASE WHEN year(timezone('UTC', v)) < 1996 AND NOT starts_with(zone, 'Etc/') \
         THEN error('A time before 1996 cannot be moved to the time zone ' || zone) ELSE timezone(zone, v) END)[1]",
    ),
    ("crono_zone_shift(x, zone)", "epoch_us(crono_local_time(timezone('UTC', x), zone)) - epoch_us(x)"),
    // A time that the clocks skip or repeat has the offset from before their change.
    (
        "crono_zoned_instant(x, zone)",
        "list_transform([x], lambda l: list_transform([[crono_zone_shift(l - INTERVAL 1 DAY, zone), crono_zone_shift(l + INTERVAL 1 DAY, zone)]], \
         lambda shifts: timezone('UTC', l - to_microseconds(CASE WHEN crono_zone_shift(l - to_microseconds(shifts[1]), zone) <> shifts[1] \
         AND crono_zone_shift(l - to_microseconds(shifts[2]), zone) = shifts[2] THEN shifts[2] ELSE shifts[1] END)))[1])[1]",
    ),
];

/// Returns the macros that read dates from text.
pub fn readers() -> Vec<(String, String)> {
    let number = |field: usize| format!("CAST(f[{field}] AS INTEGER)");
    let assembling = format!(
        "list_transform([string_split(CASE WHEN regexp_matches(fields, '{FIELDS}') THEN fields[2:] END, '|')], lambda f: \
         CASE WHEN f IS NULL THEN error('Conversion failed: ''' || x || ''' is not a date or a time') \
         ELSE crono_in_years(make_date({}, coalesce(TRY_CAST(f[2] AS INTEGER), instr('{MONTHS}', left(f[2], 3)) // 4 + 1), {}), 1, 9999) \
         + crono_time({}, {}, {}, CAST(rpad(f[7], 6, '0') AS INTEGER) + {} * 1000, 6) \
         - to_minutes(CAST(in_utc AS INTEGER) * ({} * 60 + {})) END)[1]",
        number(1),
        number(3),
        hour_of_day(&number(4), "f[9]"),
        number(5),
        number(6),
        number(8),
        number(10),
        number(11),
    );
    let reader = |reading: Reading| {
        let plain = reading.plain_time().map(|time| {
            format!(r"WHEN regexp_full_match(x, '[1-9]\d{{3}}-\d\d-\d\d{time}') THEN CAST(left(x, 26) AS TIMESTAMP) ")
        });
        let body = format!(
            r"CASE {}WHEN regexp_full_match(x, '[1-9]\d{{7}}') THEN strptime(x, '%Y%m%d') WHEN x IS NOT NULL THEN list_transform([{}], lambda found: crono_assembled(found, x, in_utc))[1] END",
            plain.unwrap_or_default(),
            fields(reading, "upper(x)", replaced),
        );
        (format!("{}(x, in_utc)", reading.helper()), body)
    };
    let is_date = format!(
        "CAST(coalesce(list_transform([x], lambda tried: trim(tried) <> '' \
         AND year(TRY({})) BETWEEN 1753 AND 9999)[1], false) AS INTEGER)",
        format_args!("{}(tried, false)", Reading::of(SqlType::DateTime, 0).helper().replace("crono_", "crono_try_"))
    );
    let first = ("crono_assembled(fields, x, in_utc)".to_owned(), assembling);
    let readers = Reading::all().into_iter().map(reader);
    [first].into_iter().chain(readers).chain([("crono_is_date(x)".to_owned(), is_date)]).collect()
}
