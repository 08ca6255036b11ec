//! Aggregates, which give one value for a group of rows.

use crate::functions::returns::*;
use crate::functions::{Form, Function, Kind, Nulls, PerEngine, Shorthand, Takes, When, function};
use crate::model::{Family, SqlType};
use Takes::{Anything, Countable, Sortable, Summable};

// PostgreSQL has no `min` or `max` of these.
const BINARY: When = When::First(Family::Binary);
const GUID: When = When::First(Family::Guid);

/// DuckDB would divide exact numbers as floats, and round.
const EXACT_AVERAGE: &str = "CAST(crono_scaled(crono_unscaled(CAST(sum({*}){over} AS {type})) // \
    count({*}){over}, {unit}) AS {type})";

const fn aggregate(name: &'static str, parameters: &'static str, description: &'static str) -> Function {
    function(name, parameters, description).of_kind(Kind::Aggregate).null(Nulls::Possible)
}

const fn statistic(name: &'static str, description: &'static str) -> Function {
    aggregate(name, "number", description).typed(&[Summable], FLOAT)
}

pub const AGGREGATES: &[Function] = &[
    aggregate("count", "value or *", "The number of values that are not NULL, or of rows")
        .typed(&[Countable], INT)
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "COUNT({*}){over}",
            duckdb: "CAST(count({*}){over} AS INTEGER)",
            postgres: "CAST(count({*}){over} AS integer)", trino: "CAST(count({*}){over} AS integer)",
        }),
    aggregate("count_big", "value or *", "As `count`, for counts beyond `int`")
        .typed(&[Countable], BIGINT)
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "COUNT_BIG({*}){over}",
            duckdb: "count({*}){over}",
            postgres: "count({*}){over}", trino: "count({*}){over}",
        }),
    function("countdistinct", "value", "`count(DISTINCT value)`")
        .typed(&[Anything], INT)
        .null(Nulls::Never)
        .shorthand(Shorthand::CountDistinct),
    aggregate("sum", "number", "The total. One beyond its type is an error")
        .typed(&[Summable], SUM)
        .written(PerEngine {
            sqlserver: "SUM({*}){over}",
            duckdb: "CAST(sum({*}){over} AS {type})",
            postgres: "CAST(sum({*}){over} AS {type})", trino: "CAST(sum({*}){over} AS {type})",
        })
        .except(&[Form::for_postgres(
            When::First(Family::Money),
            "CAST(CAST(sum({*}){over} * 10000 AS bigint) * 0.0001 AS {type})",
        )]),
    aggregate("avg", "number", "The mean, cut to its type: of integers, an integer")
        .typed(&[Summable], AVERAGE)
        .written(PerEngine {
            sqlserver: "AVG({*}){over}",
            duckdb: EXACT_AVERAGE,
            postgres: "CAST(div(sum({*}){over}, count({*}){over} * {unit}) * {unit} AS {type})", trino: "CAST(crono_quotient(crono_unscaled(CAST(sum({*}){over} AS {type})), count({*}){over}) * {unit} AS {type})",
        })
        .except(&[
            Form::new(
                When::First(Family::Float),
                PerEngine { sqlserver: "AVG({*}){over}", duckdb: "avg({*}){over}", postgres: "avg({*}){over}", trino: "avg({*}){over}" },
            ),
            Form::new(
                When::First(Family::Integer),
                PerEngine {
                    sqlserver: "AVG({*}){over}",
                    duckdb: "(CAST(sum({*}){over} AS {type}) // CAST(count({*}){over} AS {type}))",
                    postgres: "(CAST(sum({*}){over} AS {type}) / CAST(count({*}){over} AS {type}))", trino: "(CAST(sum({*}){over} AS {type}) / CAST(count({*}){over} AS {type}))",
                },
            ),
        ]),
    aggregate("max", "value", "The highest value")
        .typed(&[Sortable], FIRST)
        .written(PerEngine { sqlserver: "MAX({*}){over}", duckdb: "max({*}){over}", postgres: "max({*}){over}", trino: "max({*}){over}" })
        .except(&[
            Form::for_postgres(BINARY, "decode(max(encode({0}, 'hex') COLLATE \"C\"){over}, 'hex')"),
            Form::for_postgres(GUID, "CAST(max(CAST({0} AS text) COLLATE \"C\"){over} AS uuid)"),
        ]),
    aggregate("min", "value", "The lowest value")
        .typed(&[Sortable], FIRST)
        .written(PerEngine { sqlserver: "MIN({*}){over}", duckdb: "min({*}){over}", postgres: "min({*}){over}", trino: "min({*}){over}" })
        .except(&[
            Form::for_postgres(BINARY, "decode(min(encode({0}, 'hex') COLLATE \"C\"){over}, 'hex')"),
            Form::for_postgres(GUID, "CAST(min(CAST({0} AS text) COLLATE \"C\"){over} AS uuid)"),
        ]),
    aggregate("grouping", "value", "1 in a [total](queries.md#totals) over this grouped value, and otherwise 0")
        .typed(&[Anything], Returns::Type(SqlType::TinyInt))
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "CAST(GROUPING({*}) AS {type})",
            duckdb: "CAST(grouping({*}) AS {type})",
            postgres: "CAST(grouping({*}) AS {type})", trino: "CAST(grouping({*}) AS {type})",
        }),
    function("grouping_id", "value, ...", "The `grouping` of each value, as the bits of one number")
        .typed(&[Anything], INT)
        .counting(1..=31)
        .null(Nulls::Never)
        .shorthand(Shorthand::GroupingId),
    // PostgreSQL's own deviation of large whole numbers has no fraction.
    statistic("stdev", "The standard deviation of a sample").written(PerEngine {
        sqlserver: "STDEV({*}){over}",
        duckdb: "stddev_samp({*}){over}",
        postgres: "sqrt(CAST(var_samp({*}){over} AS {type}))", trino: "stddev_samp({*}){over}",
    }),
    statistic("stdevp", "The standard deviation of a population").written(PerEngine {
        sqlserver: "STDEVP({*}){over}",
        duckdb: "stddev_pop({*}){over}",
        postgres: "sqrt(CAST(var_pop({*}){over} AS {type}))", trino: "stddev_pop({*}){over}",
    }),
    statistic("var", "The variance of a sample").written(PerEngine {
        sqlserver: "VAR({*}){over}",
        duckdb: "var_samp({*}){over}",
        postgres: "CAST(var_samp({*}){over} AS {type})", trino: "var_samp({*}){over}",
    }),
    statistic("varp", "The variance of a population").written(PerEngine {
        sqlserver: "VARP({*}){over}",
        duckdb: "var_pop({*}){over}",
        postgres: "CAST(var_pop({*}){over} AS {type})", trino: "var_pop({*}){over}",
    }),
    aggregate(
        "string_agg",
        "text, 'separator'",
        "The values as one text, in the order of any `WITHIN GROUP (ORDER BY ...)`. Needs \
            SQL Server 2017",
    )
    .typed(&[Takes::Text, Takes::Word(&[])], LONG_TEXT)
    .of_kind(Kind::OrderedAggregate)
    .written(PerEngine {
        sqlserver: "STRING_AGG({*}){within}",
        duckdb: "crono_fit(string_agg({*}{order}), 8000)",
        postgres: "pg_temp.crono_fit(string_agg({*}{order}), 8000, false)", trino: "crono_fit(crono_joined(array_agg({0}{order}), {1}), 8000)",
    })
    .except(&[
        Form::new(
            When::Unlimited,
            PerEngine {
                sqlserver: "STRING_AGG({*}){within}",
                duckdb: "string_agg({*}{order})",
                postgres: "string_agg({*}{order})", trino: "crono_joined(array_agg({0}{order}), {1})",
            },
        ),
        // SQL Server refuses a Unicode separator between other texts.
        Form::new(
            When::Unicode,
            PerEngine {
                sqlserver: "STRING_AGG(CAST({0} AS {type}), {1}){within}",
                duckdb: "crono_fit(string_agg({*}{order}), 4000)",
                postgres: "pg_temp.crono_fit(string_agg({*}{order}), 4000, false)", trino: "crono_fit(crono_joined(array_agg({0}{order}), {1}), 4000)",
            },
        ),
    ]),
];
