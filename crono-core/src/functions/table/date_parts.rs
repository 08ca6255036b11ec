//! Reading a part of a date, and cutting a date down to one.

use super::arguments::MOMENT;
use crate::functions::returns::*;
use crate::functions::{Form, Function, PerEngine, Takes, Unit, When, function};
use crate::model::{Length, SqlType};
use crate::typed::Value;

pub const DATE_PARTS: &[Function] = &[
    function(
        "datepart",
        "part, date",
        "That part as a number. `week` and `weekday` count from Sunday, as under `us_english`",
    )
    .typed(&[Takes::Part(Unit::Read), MOMENT], INT)
    .written(PerEngine {
        sqlserver: "DATEPART({*})",
        duckdb: "CAST(date_part({0}, {1:instant}) AS INTEGER)",
        postgres: "CAST(floor(date_part({0}, {1:instant})) AS integer)",
        trino: "CAST(crono_part({0}, {1:instant}) AS integer)",
    })
    .except(&[
        Form::new(
            When::Word(&["week"]),
            PerEngine {
                sqlserver: "DATEPART({*})",
                duckdb: "CAST(crono_week({1:instant}) AS INTEGER)",
                postgres: "pg_temp.crono_week({1:instant})",
                trino: "CAST(crono_week({1:instant}) AS integer)",
            },
        ),
        Form::new(
            When::Word(&["iso_week"]),
            PerEngine {
                sqlserver: "DATEPART({*})",
                duckdb: "CAST(week({1:instant}) AS INTEGER)",
                postgres: "CAST(date_part('week', {1:instant}) AS integer)",
                trino: "CAST(week({1:instant}) AS integer)",
            },
        ),
        Form::new(
            When::Word(&["weekday"]),
            PerEngine {
                sqlserver: "DATEPART({*})",
                duckdb: "CAST(dayofweek({1:instant}) + 1 AS INTEGER)",
                postgres: "CAST(date_part('dow', {1:instant}) + 1 AS integer)",
                trino: "CAST(day_of_week({1:instant}) % 7 + 1 AS integer)",
            },
        ),
        Form::new(
            FRACTIONS,
            PerEngine {
                sqlserver: "DATEPART({*})",
                duckdb: "CAST(microsecond({1:instant}) % 1000000 // {step} AS INTEGER)",
                postgres: "(CAST(date_part('microseconds', {1:instant}) AS integer) % 1000000 / {step})",
                trino: "(crono_fraction({1:instant}) / {step})",
            },
        ),
        Form::for_postgres(DAY_OF_YEAR, "CAST(date_part('doy', {1:instant}) AS integer)"),
        Form::only_sqlserver(UNSTORED, "DATEPART({*})"),
    ]),
    function("datename", "part, date", "That part as text: a name for `month` and `weekday`, and otherwise its number")
        .typed(&[Takes::Part(Unit::Read), MOMENT], Returns::Type(SqlType::NVarChar(Length::Of(30))))
        .written(PerEngine {
            sqlserver: "CAST(DATENAME({*}) AS {type})",
            duckdb: "CAST(date_part({0}, {1:instant}) AS VARCHAR)",
            postgres: "CAST(floor(date_part({0}, {1:instant})) AS text)",
            trino: "CAST(crono_part({0}, {1:instant}) AS varchar)",
        })
        .except(&[
            Form::new(
                When::Word(&["month"]),
                PerEngine {
                    sqlserver: "CAST(DATENAME({*}) AS {type})",
                    duckdb: "monthname({1:instant})",
                    postgres: "to_char({1:instant}, 'FMMonth')",
                    trino: "crono_formatted({1:instant}, '%M')",
                },
            ),
            Form::new(
                When::Word(&["week"]),
                PerEngine {
                    sqlserver: "CAST(DATENAME({*}) AS {type})",
                    duckdb: "CAST(crono_week({1:instant}) AS VARCHAR)",
                    postgres: "CAST(pg_temp.crono_week({1:instant}) AS text)",
                    trino: "CAST(crono_week({1:instant}) AS varchar)",
                },
            ),
            Form::new(
                When::Word(&["iso_week"]),
                PerEngine {
                    sqlserver: "CAST(DATENAME({*}) AS {type})",
                    duckdb: "CAST(week({1:instant}) AS VARCHAR)",
                    postgres: "to_char({1:instant}, 'FMIW')",
                    trino: "CAST(week({1:instant}) AS varchar)",
                },
            ),
            Form::new(
                When::Word(&["weekday"]),
                PerEngine {
                    sqlserver: "CAST(DATENAME({*}) AS {type})",
                    duckdb: "dayname({1:instant})",
                    postgres: "to_char({1:instant}, 'FMDay')",
                    trino: "crono_formatted({1:instant}, '%W')",
                },
            ),
            Form::new(
                FRACTIONS,
                PerEngine {
                    sqlserver: "CAST(DATENAME({*}) AS {type})",
                    duckdb: "CAST(microsecond({1:instant}) % 1000000 // {step} AS VARCHAR)",
                    postgres: "CAST(CAST(date_part('microseconds', {1:instant}) AS integer) % 1000000 / {step} AS \
                        text)",
                    trino: "CAST(crono_fraction({1:instant}) / {step} AS varchar)",
                },
            ),
            Form::for_postgres(DAY_OF_YEAR, "to_char({1:instant}, 'FMDDD')"),
            Form::only_sqlserver(UNSTORED, "CAST(DATENAME({*}) AS {type})"),
        ]),
    // SQL Server has `DATETRUNC` only from 2022.
    function(
        "datetrunc",
        "part, date",
        "The start of that part, from `year` to `second`. Not for `time` or `datetimeoffset`",
    )
    .typed(&[Takes::Part(Unit::Truncated), MOMENT], LAST)
    .written(PerEngine {
        sqlserver: "DATEADD({0}, DATEDIFF({0}, CAST('19000101' AS {type}), {1}), CAST('19000101' AS \
            {type}))",
        duckdb: "CAST(date_trunc({0}, {1}) AS {type})",
        postgres: "CAST(date_trunc({0}, {1:instant}) AS {type})",
        trino: "CAST(date_trunc({0}, {1}) AS {type})",
    })
    .except(&[
        Form::missing(When::Test(has_no_plain_date)),
        Form::new(
            When::Word(&["quarter"]),
            PerEngine {
                sqlserver: "CAST(DATEFROMPARTS(YEAR({1}), (MONTH({1}) - 1) / 3 * 3 + 1, 1) AS {type})",
                duckdb: "CAST(date_trunc({0}, {1}) AS {type})",
                postgres: "CAST(date_trunc({0}, {1:instant}) AS {type})",
                trino: "CAST(date_trunc({0}, {1}) AS {type})",
            },
        ),
        Form::new(
            When::Word(&["day", "dayofyear"]),
            PerEngine {
                sqlserver: "CAST(CAST({1} AS date) AS {type})",
                duckdb: "CAST(CAST({1} AS DATE) AS {type})",
                postgres: "CAST(CAST({1} AS date) AS {type})",
                trino: "CAST(CAST({1} AS date) AS {type})",
            },
        ),
        Form::new(
            When::Word(&["week"]),
            PerEngine {
                sqlserver: "CAST(DATEADD(day, -((DATEDIFF(day, CAST('00010101' AS datetime2), {1}) + 1) % 7), \
                    CAST({1} AS date)) AS {type})",
                duckdb: "CAST(date_trunc('week', {1} + INTERVAL 1 DAY) - INTERVAL 1 DAY AS {type})",
                postgres: "CAST(pg_temp.crono_in_calendar(date_trunc('week', {1} + INTERVAL '1 day') - \
                    INTERVAL '1 day') AS {type})",
                trino: "CAST(crono_week_start({1}) AS {type})",
            },
        ),
        Form::new(
            When::Word(&["hour", "minute", "second"]),
            PerEngine {
                sqlserver: "DATEADD({0}, DATEDIFF({0}, CAST(CAST({1} AS date) AS {type}), {1}), CAST(CAST({1} \
                    AS date) AS {type}))",
                duckdb: "date_trunc({0}, {1})",
                postgres: "date_trunc({0}, {1})",
                trino: "date_trunc({0}, {1})",
            },
        ),
    ]),
    function("year", "date", "The year").typed(&[MOMENT], INT).written(PerEngine {
        sqlserver: "YEAR({0})",
        duckdb: "CAST(year({0:instant}) AS INTEGER)",
        postgres: "CAST(date_part('year', {0:instant}) AS integer)",
        trino: "CAST(year({0:instant}) AS integer)",
    }),
    function("month", "date", "The month, from 1").typed(&[MOMENT], INT).written(PerEngine {
        sqlserver: "MONTH({0})",
        duckdb: "CAST(month({0:instant}) AS INTEGER)",
        postgres: "CAST(date_part('month', {0:instant}) AS integer)",
        trino: "CAST(month({0:instant}) AS integer)",
    }),
    function("day", "date", "The day of the month").typed(&[MOMENT], INT).written(PerEngine {
        sqlserver: "DAY({0})",
        duckdb: "CAST(day({0:instant}) AS INTEGER)",
        postgres: "CAST(date_part('day', {0:instant}) AS integer)",
        trino: "CAST(day({0:instant}) AS integer)",
    }),
    function("yyyymmdd", "date", "The date as a number such as 20260131, for a date key")
        .typed(&[MOMENT], INT)
        .written(PerEngine {
            sqlserver: "(YEAR({0}) * 10000 + MONTH({0}) * 100 + DAY({0}))",
            duckdb: "CAST(strftime({0:instant}, '%Y%m%d') AS INTEGER)",
            postgres: "CAST(to_char({0:instant}, 'YYYYMMDD') AS integer)",
            trino: "CAST(crono_formatted({0:instant}, '%Y%m%d') AS integer)",
        }),
];

const DAY_OF_YEAR: When = When::Word(&["dayofyear"]);
const FRACTIONS: When = When::Word(&["millisecond", "microsecond"]);

/// Only SQL Server keeps nanoseconds and offsets.
const UNSTORED: When = When::Word(&["nanosecond", "tzoffset"]);

fn has_no_plain_date(arguments: &[Value]) -> bool {
    arguments.iter().any(|argument| matches!(argument.ty, SqlType::Time(_) | SqlType::DateTimeOffset(_)))
}
