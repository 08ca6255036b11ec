//! Macros for dates and times.
//!
//! Trino computes nothing finer than a millisecond, and some of its casts are a second off before 1970. A time's text
//! is always exact, so these go through that.

use crate::dialect::common::date_text::{fields, hour_of_day};
use crate::dialect::trino::conversions::replaced;
use crate::functions::date_text::{FIELDS, MONTHS, Reading};
use crate::model::SqlType;

pub const MACROS: &[(&str, &str)] = &[
    ("crono_text(x)", "CAST(CAST(x AS timestamp(6)) AS varchar)"),
    ("crono_fraction(x)", "CAST(substr(crono_text(x), -6) AS integer)"),
    ("crono_time_of(x)", "CAST(substr(crono_text(x), 12) AS time(6))"),
    (
        "crono_at(day, clock)",
        "CAST(CAST(day AS varchar) || ' ' || CAST(CAST(clock AS time(6)) AS varchar) AS timestamp(6))",
    ),
    (
        "crono_wall_time(x, region)",
        "CAST(substr(CAST(at_timezone(CAST(x AS timestamp(6) with time zone), region) AS varchar), 1, 26) AS timestamp(6))",
    ),
    ("crono_in_utc(x)", "CAST(crono_text(x) || ' UTC' AS timestamp(6) with time zone)"),
    // Microseconds are counted from the year 1, so that rounding is the same before 1970.
    (
        "crono_microseconds(x)",
        "date_diff('second', TIMESTAMP '0001-01-01 00:00:00', date_trunc('second', x)) * 1000000 + crono_fraction(x)",
    ),
    (
        "crono_timestamp(n)",
        r"CASE WHEN n NOT BETWEEN 0 AND 315537897599999999 THEN fail('The date is out of range for its type')
        ELSE CAST(CAST(date_add('second', n / 1000000 % 86400, date_add('day', n / 86400000000, TIMESTAMP '0001-01-01 00:00:00')) AS varchar)
        || '.' || lpad(CAST(n % 1000000 AS varchar), 6, '0') AS timestamp(6)) END",
    ),
    ("crono_round_time(x, step)", "crono_timestamp((crono_microseconds(x) + step / 2) / step * step)"),
    // `datetime` counts in steps of 1/300 of a second, and shows them as .000, .003 and .007.
    ("crono_datetime(x)", "crono_timestamp(((crono_microseconds(x) * 3 + 5000) / 10000 * 10 + 1) / 3 * 1000)"),
    ("crono_days(x)", "(crono_microseconds(x) - 59926608000000000) / 86400000000e0"),
    ("crono_from_days(n)", "crono_timestamp(59926608000000000 + CAST(CAST(n AS double) * 86400000000 AS bigint))"),
    (
        "crono_in_days(x, earliest, latest)",
        r"CASE WHEN CAST(x AS date) NOT BETWEEN CAST(earliest AS date) AND CAST(latest AS date)
        THEN fail('The date is out of range for its type') ELSE x END",
    ),
    (
        "crono_in_calendar(x)",
        "CASE WHEN year(x) NOT BETWEEN 1 AND 9999 THEN fail('The date is out of range for its type') ELSE x END",
    ),
    ("crono_add_time(x, n, step)", "crono_timestamp(crono_microseconds(x) + CAST(n AS bigint) * step)"),
    (
        "crono_add_months(x, n)",
        r"CASE WHEN crono_months(x) + n NOT BETWEEN 12 AND 119999 THEN fail('The date is out of range for its type')
        ELSE date_add('month', n, x) END",
    ),
    // The year 1 starts on a Monday, so one more day makes weeks start on Sunday.
    ("crono_steps(x, step)", "(crono_microseconds(x) + 86400000000) / step"),
    ("crono_months(x)", "year(x) * 12 + month(x) - 1"),
    ("crono_week(x)", "(day_of_year(x) + 12 - day_of_week(x) % 7) / 7"),
    ("crono_week_start(x)", "crono_in_calendar(date_add('day', -(day_of_week(x) % 7), CAST(x AS date)))"),
    (
        "crono_part(part, x)",
        r"CASE part WHEN 'year' THEN year(x) WHEN 'quarter' THEN quarter(x) WHEN 'month' THEN month(x) WHEN 'dayofyear' THEN day_of_year(x)
        WHEN 'day' THEN day(x) WHEN 'hour' THEN hour(x) WHEN 'minute' THEN minute(x) ELSE second(x) END",
    ),
    ("crono_formatted(x, pattern)", "date_format(date_trunc('second', x), pattern)"),
    (
        "crono_with_fraction(x, pattern, digits)",
        "replace(crono_formatted(x, pattern), '#', substr(crono_text(x) || '0', 21, digits))",
    ),
    (
        "crono_date(y, m, d)",
        r"CASE WHEN y NOT BETWEEN 1 AND 9999 OR m NOT BETWEEN 1 AND 12 OR d NOT BETWEEN 1 AND 31 THEN fail('A part of the date is out of its range')
        ELSE CAST(lpad(CAST(y AS varchar), 4, '0') || '-' || CAST(m AS varchar) || '-' || CAST(d AS varchar) AS date) END",
    ),
    (
        "crono_time(h, m, s, fraction, digits)",
        r"CASE WHEN h NOT BETWEEN 0 AND 23 OR m NOT BETWEEN 0 AND 59 OR s NOT BETWEEN 0 AND 59
        OR fraction NOT BETWEEN 0 AND power(10, digits) - 1 THEN fail('A part of the time is out of its range')
        WHEN h + m + s + fraction IS NOT NULL
        THEN CAST(format('%02d:%02d:%02d.%06d', h, m, s, CAST(fraction AS bigint) * 1000000 / CAST(power(10, digits) AS bigint)) AS time(6)) END",
    ),
    // Text that rounds up stops at `latest`.
    (
        "crono_rounded_up(x, written, pattern, latest)",
        "CASE WHEN x >= latest THEN latest WHEN regexp_like(written, pattern) THEN crono_add_time(x, 1, 1) ELSE x END",
    ),
    // Windows' rules for earlier years differ from the engine's in most zones.
    (
        "crono_local_time(x, region)",
        r"CASE WHEN year(crono_wall_time(x, 'UTC')) < 1996 AND NOT starts_with(region, 'Etc/')
        THEN fail('A time before 1996 cannot be moved to the time zone ' || region) ELSE crono_wall_time(x, region) END",
    ),
    ("crono_zone_shift(x, region)", "date_diff('second', x, crono_local_time(crono_in_utc(x), region))"),
    // A time that the clocks skip or repeat has the offset from before their change.
    (
        "crono_shifted_instant(x, region, earlier, later)",
        r"crono_in_utc(date_add('second', -CASE WHEN crono_zone_shift(date_add('second', -earlier, x), region) <> earlier
        AND crono_zone_shift(date_add('second', -later, x), region) = later THEN later ELSE earlier END, x))",
    ),
    (
        "crono_zoned_instant(x, region)",
        r"crono_shifted_instant(CAST(x AS timestamp(6)), region,
        crono_zone_shift(date_add('day', -1, CAST(x AS timestamp(6))), region), crono_zone_shift(date_add('day', 1, CAST(x AS timestamp(6))), region))",
    ),
];

/// Returns the macros that read dates from text.
pub fn readers() -> Vec<(String, String)> {
    let number = |field: usize| format!("CAST(f[{field}] AS integer)");
    let [year, day, hour, minute, second, milliseconds, hours, minutes] = [1, 3, 4, 5, 6, 8, 10, 11].map(number);
    let from_fields = format!(
        "date_add('minute', if(in_utc, -({hours} * 60 + {minutes}), 0), crono_at(\
         crono_date({year}, coalesce(try_cast(f[2] AS integer), strpos('{MONTHS}', substr(f[2], 1, 3)) / 4 + 1), {day}), \
         crono_time({}, {minute}, {second}, CAST(rpad(f[7], 6, '0') AS integer) + {milliseconds} * 1000, 6)))",
        hour_of_day(&hour, "f[9]"),
    );
    let assembled = format!(
        "CASE WHEN regexp_like(found, '{FIELDS}') THEN crono_from_fields(split(substr(found, 2), '|'), in_utc) \
         WHEN x IS NOT NULL THEN fail('Conversion failed: ''' || x || ''' is not a date or a time') END"
    );
    let reader = |reading: Reading| {
        let plain = reading.plain_time().map(|time| {
            let instant = "CAST(replace(substr(x, 1, 26), 'T', ' ') AS timestamp(6))";
            format!(r"WHEN regexp_like(x, '\A[1-9]\d{{3}}-\d\d-\d\d{time}\z') THEN {instant}")
        });
        let found = fields(reading, "upper(x)", replaced);
        let general = format!("crono_assembled({found}, x, in_utc)");
        let body = plain.map_or_else(|| general.clone(), |plain| format!("CASE {plain} ELSE {general} END"));
        (format!("{}(x, in_utc)", reading.helper()), body)
    };
    let is_date = format!(
        "CAST(coalesce(trim(x, ' ') <> '' AND year(crono_try({}(x, false))) BETWEEN 1753 AND 9999, false) AS integer)",
        Reading::of(SqlType::DateTime, 0).helper()
    );
    let own = [
        ("crono_from_fields(f, in_utc)", from_fields),
        ("crono_assembled(found, x, in_utc)", assembled),
        ("crono_is_date(x)", is_date),
    ];
    own.into_iter()
        .map(|(signature, body)| (signature.to_owned(), body))
        .chain(Reading::all().into_iter().map(reader))
        .collect()
}
