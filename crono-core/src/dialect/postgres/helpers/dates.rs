//! Helpers for dates and times. None depends on `DateStyle`, the time zone or the locale.

use super::{DEFERRED, EXPRESSION, Helper, deferred, expression, procedure};
use crate::dialect::common::date_text::{fields, hour_of_day};
use crate::dialect::common::replaced;
use crate::functions::date_text::{FIELDS, MONTHS, Reading};
use crate::model::SqlType;

pub const HELPERS: &[Helper] = &[
    // `datetime` counts in steps of 1/300 of a second, and shows them as .000, .003 and .007.
    procedure(
        "crono_datetime(x timestamp) RETURNS timestamp",
        "BEGIN RETURN date_trunc('minute', x)
        + ((CAST(date_part('microseconds', x) AS integer) * 3 + 5000) / 10000 * 10 + 1) / 3 * INTERVAL '1 millisecond'; END",
    ),
    expression(
        "crono_in_calendar(x timestamp) RETURNS timestamp",
        "SELECT crono_in_range(x, TIMESTAMP '0001-01-01', TIMESTAMP '9999-12-31 23:59:59.999999', false)",
    ),
    // Counted from the Sunday before the year 1, so that weeks start on Sunday.
    expression(
        "crono_steps(x timestamp, step bigint) RETURNS bigint",
        "SELECT (CAST(extract(epoch FROM x) * 1000000 AS bigint) + 62135683200000000) / step",
    ),
    expression(
        "crono_months(x timestamp) RETURNS integer",
        "SELECT CAST(date_part('year', x) * 12 + date_part('month', x) - 1 AS integer)",
    ),
    expression(
        "crono_week(x timestamp) RETURNS integer",
        "SELECT CAST(date_part('doy', x) + 12 - date_part('dow', x) AS integer) / 7",
    ),
    expression(
        "crono_time(h integer, m integer, s integer, fraction integer, digits integer) RETURNS time",
        "SELECT make_time(crono_in_range(h, 0, 23, false), m, crono_in_range(s, 0, 59, false))
        + CAST(crono_in_range(fraction, 0, CAST(10 ^ digits AS integer) - 1, false) AS bigint) * 1000000
        / CAST(10 ^ digits AS integer) * INTERVAL '1 microsecond'",
    ),
    procedure(
        "crono_at_most(x timestamp, latest timestamp) RETURNS timestamp",
        "BEGIN RETURN least(x, latest); END",
    ),
    expression(
        "crono_microsecond_if(x text, pattern text) RETURNS interval",
        r#"SELECT CAST(x COLLATE "C" ~ pattern AS integer) * INTERVAL '1 microsecond'"#,
    ),
    // Windows' rules for earlier years differ from the engine's in most zones.
    deferred(
        "crono_local_time(x timestamptz, zone text) RETURNS timestamp",
        "BEGIN
            IF x < TIMESTAMPTZ '1996-01-01 00:00+00' AND zone NOT LIKE 'Etc/%' THEN
                PERFORM crono_fail('A time before 1996 cannot be moved to the time zone ' || zone, false);
            END IF;
            RETURN timezone(zone, x);
        END",
    ),
    expression(
        "crono_zone_shift(x timestamp, zone text) RETURNS interval",
        "SELECT crono_local_time(timezone('UTC', x), zone) - x",
    ),
    // A time that the clocks skip or repeat has the offset from before their change.
    deferred(
        "crono_zoned_instant(x timestamp, zone text) RETURNS timestamptz",
        "DECLARE
            earlier interval := crono_zone_shift(x - INTERVAL '1 day', zone);
            later interval := crono_zone_shift(x + INTERVAL '1 day', zone);
        BEGIN
            RETURN timezone('UTC', x - CASE WHEN crono_zone_shift(x - earlier, zone) <> earlier
                AND crono_zone_shift(x - later, zone) = later THEN later ELSE earlier END);
        END",
    ),
];

/// Returns the helpers that read dates from text.
pub fn readers() -> Vec<Helper> {
    let assembling = format!(
        r#"DECLARE
            f text[] := string_to_array(substr(fields, 2), '|');
            y integer; m integer; d integer; h integer;
        BEGIN
            IF fields COLLATE "C" ~ '{FIELDS}' THEN
                y := f[1]; d := f[3]; h := f[4]; h := {};
                m := CASE WHEN f[2] COLLATE "C" < 'A' THEN CAST(f[2] AS integer) ELSE strpos('{MONTHS}', left(f[2], 3)) / 4 + 1 END;
                IF y > 0 AND m BETWEEN 1 AND 12 AND d <= 31 AND h < 24 AND greatest(CAST(f[5] AS integer), CAST(f[6] AS integer)) < 60 THEN
                    IF date_part('month', make_date(y, m, 1) + (d - 1)) = m THEN
                        RETURN make_date(y, m, d) + make_time(h, CAST(f[5] AS integer), CAST(f[6] AS integer))
                            + (CAST(rpad(f[7], 6, '0') AS integer) + CAST(f[8] AS integer) * 1000) * INTERVAL '1 microsecond'
                            - CAST(in_utc AS integer) * (CAST(f[10] AS integer) * 60 + CAST(f[11] AS integer)) * INTERVAL '1 minute';
                    END IF;
                END IF;
            END IF;
            PERFORM crono_fail('Conversion failed: ''' || x || ''' is not a date or a time', tries);
            RETURN NULL;
        END"#,
        hour_of_day("h", "f[9]"),
    );
    // The quick way takes only days that every year has, so that its cast cannot fail.
    let day = |between: &str| {
        format!(
            "[1-9][0-9]{{3}}{between}((0[1-9]|1[0-2]){between}(0[1-9]|1[0-9]|2[0-8])\
             |(0[13-9]|1[0-2]){between}(29|30)|(0[13578]|1[02]){between}31)"
        )
    };
    let reader = |reading: Reading| {
        let plain = reading.plain_time().map(|time| format!("|{}{time}", day("-"))).unwrap_or_default();
        let body = format!(
            r#"BEGIN
            IF x COLLATE "C" ~ '^({}{plain})$' THEN RETURN CAST(left(x, 26) AS timestamp); END IF;
            RETURN crono_assembled({}, x, in_utc, tries);
        END"#,
            day(""),
            fields(reading, r#"upper(x COLLATE "C")"#, replaced),
        );
        Helper::generated(
            DEFERRED,
            format!("{}(x text, in_utc boolean, tries boolean) RETURNS timestamp", reading.helper()),
            body,
        )
    };
    let is_date = format!(
        "SELECT CAST(coalesce(octet_length(btrim(x)) > 0 AND {}(x, false, true) >= TIMESTAMP '1753-01-01', false) AS integer)",
        Reading::of(SqlType::DateTime, 0).helper()
    );
    let heading = "crono_assembled(fields text, x text, in_utc boolean, tries boolean) RETURNS timestamp";
    let mut helpers = vec![Helper::generated(DEFERRED, heading.to_owned(), assembling)];
    helpers.extend(Reading::all().into_iter().map(reader));
    helpers.push(Helper::generated(EXPRESSION, "crono_is_date(x text) RETURNS integer".to_owned(), is_date));
    helpers
}
