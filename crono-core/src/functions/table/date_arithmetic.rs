//! Moving a date, and counting the steps between two.

use super::arguments::{INSTANT, MOMENT, WHOLE_NUMBER};
use crate::functions::returns::*;
use crate::functions::{Form, Function, PerEngine, Takes, Unit, When, function};
use crate::model::SqlType;

const MONTHS: When = When::Word(&["year", "quarter", "month"]);

pub const DATE_ARITHMETIC: &[Function] = &[
    function(
        "dateadd",
        "part, number, date",
        "The date moved by whole parts. A day that the month lacks becomes its last",
    )
    .typed(&[Takes::Part(Unit::Added), WHOLE_NUMBER, Takes::Moment(SqlType::DateTime)], LAST)
    .usually(Form::through(
        INSTANT,
        When::Always,
        PerEngine {
            sqlserver: "DATEADD({*})",
            duckdb: "crono_add_time({2:instant}, {1}, {step})",
            postgres: "pg_temp.crono_in_calendar({2:instant} + {1} * INTERVAL '{step} microseconds')",
            trino: "crono_add_time({2:instant}, {1}, {step})",
        },
    ))
    .except(&[
        Form::through(
            INSTANT,
            MONTHS,
            PerEngine {
                sqlserver: "DATEADD({*})",
                duckdb: "crono_add_months({2:instant}, {1} * {step})",
                postgres: "pg_temp.crono_in_calendar({2:instant} + {1} * INTERVAL '{step} months')",
                trino: "crono_add_months({2:instant}, {1} * {step})",
            },
        ),
        Form::only_sqlserver(When::Word(&["nanosecond"]), "DATEADD({*})"),
    ]),
    function("datediff", "part, start, end", "How many boundaries of that part lie between. Weeks start on Sunday")
        .typed(&[Takes::Part(Unit::Counted), MOMENT, MOMENT], INT)
        .written(PerEngine {
            sqlserver: "DATEDIFF({*})",
            duckdb: "CAST(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}) AS INTEGER)",
            postgres: STEPS_BETWEEN,
            trino: "CAST(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}) AS integer)",
        })
        .except(&[
            WEEKS,
            QUARTERS,
            Form::new(
                MONTHS,
                PerEngine {
                    sqlserver: "DATEDIFF({*})",
                    duckdb: "CAST(crono_months({2:instant}) // {step} - crono_months({1:instant}) // {step} AS \
                        INTEGER)",
                    postgres: MONTHS_BETWEEN,
                    trino: "CAST(crono_months({2:instant}) / {step} - crono_months({1:instant}) / {step} AS integer)",
                },
            ),
            Form::only_sqlserver(When::Word(&["nanosecond"]), "DATEDIFF({*})"),
        ]),
    function("datediff_big", "part, start, end", "As `datediff`, for counts beyond `int`")
        .typed(&[Takes::Part(Unit::Counted), MOMENT, MOMENT], BIGINT)
        .written(PerEngine {
            sqlserver: "DATEDIFF_BIG({*})",
            duckdb: "(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}))",
            postgres: STEPS_BETWEEN,
            trino: "(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}))",
        })
        .except(&[
            WEEKS,
            QUARTERS,
            Form::new(
                MONTHS,
                PerEngine {
                    sqlserver: "DATEDIFF_BIG({*})",
                    duckdb: "(crono_months({2:instant}) // {step} - crono_months({1:instant}) // {step})",
                    postgres: MONTHS_BETWEEN,
                    trino: "(crono_months({2:instant}) / {step} - crono_months({1:instant}) / {step})",
                },
            ),
            Form::new(
                When::Word(&["nanosecond"]),
                PerEngine {
                    sqlserver: "DATEDIFF_BIG({*})",
                    duckdb: "((crono_steps({2:instant}, 1) - crono_steps({1:instant}, 1)) * 1000)",
                    postgres: "((pg_temp.crono_steps({2:instant}, 1) - pg_temp.crono_steps({1:instant}, 1)) * 1000)",
                    trino: "((crono_steps({2:instant}, 1) - crono_steps({1:instant}, 1)) * 1000)",
                },
            ),
        ]),
];

/// Weeks are counted from the year 1, which starts on a Monday.
const WEEKS: Form = Form::new(
    When::Word(&["week"]),
    PerEngine {
        sqlserver: "CAST((DATEDIFF(day, CAST('00010101' AS datetime2), {2}) + 1) / 7 \
            - (DATEDIFF(day, CAST('00010101' AS datetime2), {1}) + 1) / 7 AS {type})",
        duckdb: "CAST(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}) AS {type})",
        postgres: STEPS_BETWEEN,
        trino: "CAST(crono_steps({2:instant}, {step}) - crono_steps({1:instant}, {step}) AS {type})",
    },
);
const QUARTERS: Form = Form::new(
    When::Word(&["quarter"]),
    PerEngine {
        sqlserver: "CAST(DATEDIFF(month, CAST('00010101' AS datetime2), {2}) / 3 \
            - DATEDIFF(month, CAST('00010101' AS datetime2), {1}) / 3 AS {type})",
        duckdb: "CAST(crono_months({2:instant}) // 3 - crono_months({1:instant}) // 3 AS {type})",
        postgres: MONTHS_BETWEEN,
        trino: "CAST(crono_months({2:instant}) / 3 - crono_months({1:instant}) / 3 AS {type})",
    },
);

const STEPS_BETWEEN: &str =
    "CAST(pg_temp.crono_steps({2:instant}, {step}) - pg_temp.crono_steps({1:instant}, {step}) AS {type})";
const MONTHS_BETWEEN: &str =
    "CAST(pg_temp.crono_months({2:instant}) / {step} - pg_temp.crono_months({1:instant}) / {step} AS {type})";
