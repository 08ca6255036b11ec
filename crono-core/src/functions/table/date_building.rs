//! Making a date or a time from its parts, from another date or from text.

use super::arguments::{INSTANT, MOMENT, WHOLE_NUMBER};
use crate::functions::returns::*;
use crate::functions::{Form, Function, Nulls, PerEngine, Takes, When, function};
use crate::model::SqlType;

pub const DATE_BUILDING: &[Function] = &[
    function("eomonth", "date [, months]", "The last day of the date's month, or of one that many months later")
        .typed(&[Takes::Type(SqlType::Date), WHOLE_NUMBER], DATE)
        .counting(1..=2)
        .written(PerEngine {
            sqlserver: "EOMONTH(DATEADD(month, {1}, {0}))",
            duckdb: "last_day(crono_add_months({0}, {1}))",
            postgres: "CAST(pg_temp.crono_in_calendar(date_trunc('month', {0:instant}) + ({1} + 1) * \
                INTERVAL '1 month' - INTERVAL '1 day') AS date)",
            trino: "last_day_of_month(crono_add_months({0}, {1}))",
        })
        .except(&[Form::new(
            When::Count(1),
            PerEngine {
                sqlserver: "EOMONTH({0})",
                duckdb: "last_day({0})",
                postgres: "(CAST(date_trunc('month', {0:instant}) + INTERVAL '1 month' AS date) - 1)",
                trino: "last_day_of_month({0})",
            },
        )]),
    function("datefromparts", "year, month, day", "That date. A part out of its range is an error")
        .typed(&[WHOLE_NUMBER; 3], DATE)
        .written(PerEngine {
            sqlserver: "DATEFROMPARTS({*})",
            duckdb: "crono_in_years(make_date({*}), 1, 9999)",
            postgres: "CAST(pg_temp.crono_in_calendar(make_date({*})) AS date)",
            trino: "crono_date({*})",
        }),
    function("datetimefromparts", "year, month, day, hour, minute, second, millisecond", "That date and time")
        .typed(&[WHOLE_NUMBER; 7], DATETIME)
        .usually(Form::through(
            INSTANT,
            When::Always,
            PerEngine {
                sqlserver: "CAST(DATETIMEFROMPARTS({*}) AS {type})",
                duckdb: "(make_date({0}, {1}, {2}) + crono_time({3}, {4}, {5}, {6}, 3))",
                postgres: "(make_date({0}, {1}, {2}) + pg_temp.crono_time({3}, {4}, {5}, {6}, 3))",
                trino: "crono_at(crono_date({0}, {1}, {2}), crono_time({3}, {4}, {5}, {6}, 3))",
            },
        )),
    function("smalldatetimefromparts", "year, month, day, hour, minute", "That date and time")
        .typed(&[WHOLE_NUMBER; 5], Returns::Type(SqlType::SmallDateTime))
        .usually(Form::through(
            INSTANT,
            When::Always,
            PerEngine {
                sqlserver: "SMALLDATETIMEFROMPARTS({*})",
                duckdb: "(make_date({0}, {1}, {2}) + crono_time({3}, {4}, 0, 0, 0))",
                postgres: "(make_date({0}, {1}, {2}) + pg_temp.crono_time({3}, {4}, 0, 0, 0))",
                trino: "crono_at(crono_date({0}, {1}, {2}), crono_time({3}, {4}, 0, 0, 0))",
            },
        )),
    function(
        "datetime2fromparts",
        "year, month, day, hour, minute, second, fraction, precision",
        "That date and time, with `precision` digits in `fraction`",
    )
    .typed(
        &[
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            WHOLE_NUMBER,
            Takes::Precision,
        ],
        DATETIME2_OF_PRECISION,
    )
    .written(PerEngine {
        sqlserver: "DATETIME2FROMPARTS({*})",
        duckdb: "(crono_in_years(make_date({0}, {1}, {2}), 1, 9999) + crono_time({3}, {4}, {5}, \
            {6}, {7}))",
        postgres: "pg_temp.crono_in_calendar(make_date({0}, {1}, {2}) + pg_temp.crono_time({3}, {4}, \
            {5}, {6}, {7}))",
        trino: "crono_at(crono_date({0}, {1}, {2}), crono_time({3}, {4}, {5}, {6}, {7}))",
    }),
    function(
        "timefromparts",
        "hour, minute, second, fraction, precision",
        "That time, with `precision` digits in `fraction`",
    )
    .typed(&[WHOLE_NUMBER, WHOLE_NUMBER, WHOLE_NUMBER, WHOLE_NUMBER, Takes::Precision], TIME_OF_PRECISION)
    .written(PerEngine {
        sqlserver: "TIMEFROMPARTS({*})",
        duckdb: "crono_time({*})",
        postgres: "pg_temp.crono_time({*})",
        trino: "crono_time({*})",
    }),
    function("switchoffset", "datetimeoffset, offset", "The same instant at another offset, such as `'+02:00'`")
        .typed(&[Takes::Moment(SqlType::DateTimeOffset(7)), Takes::Comparable], WITH_OFFSET)
        .usually(Form::only_sqlserver(When::Always, "SWITCHOFFSET({*})")),
    function("todatetimeoffset", "date, offset", "The same date and time, marked with that offset")
        .typed(&[MOMENT, Takes::Comparable], WITH_OFFSET)
        .usually(Form::only_sqlserver(When::Always, "TODATETIMEOFFSET({*})")),
    function("isdate", "text", "1 if the text is a valid `datetime`, and otherwise 0")
        .typed(&[Takes::Text], INT)
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "ISDATE({0})",
            duckdb: "crono_is_date({0})",
            postgres: "pg_temp.crono_is_date({0})",
            trino: "crono_is_date({0})",
        }),
];
