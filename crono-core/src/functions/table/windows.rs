//! Window functions, which give each row a value from the rows around it.

use crate::functions::returns::*;
use crate::functions::{Form, Function, Kind, Nulls, PerEngine, Takes, When, function};
use crate::model::SqlType;
use Takes::{Anything, LikeFirst};

const ROWS: Takes = Takes::Type(SqlType::BigInt);

const fn ranking(name: &'static str, description: &'static str, returns: Returns) -> Function {
    function(name, "", description).typed(&[], returns).of_kind(Kind::Window)
}

const fn neighbour(name: &'static str, description: &'static str) -> Function {
    function(name, "value [, rows [, fallback]]", description)
        .typed(&[Anything, ROWS, LikeFirst], FIRST)
        .counting(1..=3)
        .of_kind(Kind::Window)
        .null(Nulls::Possible)
}

const fn frame_end(name: &'static str, description: &'static str) -> Function {
    function(name, "value", description).typed(&[Anything], FIRST).of_kind(Kind::FramedWindow).null(Nulls::Possible)
}

pub const WINDOWS: &[Function] = &[
    ranking("row_number", "The row's number in its partition, from 1", BIGINT).written(PerEngine {
        sqlserver: "ROW_NUMBER(){over}",
        duckdb: "row_number(){over}",
        postgres: "row_number(){over}",
        trino: "row_number(){over}",
    }),
    ranking("rank", "The number of the first row that ties with this one", BIGINT).written(PerEngine {
        sqlserver: "RANK(){over}",
        duckdb: "rank(){over}",
        postgres: "rank(){over}",
        trino: "rank(){over}",
    }),
    ranking("dense_rank", "The rank, with no gaps after ties", BIGINT).written(PerEngine {
        sqlserver: "DENSE_RANK(){over}",
        duckdb: "dense_rank(){over}",
        postgres: "dense_rank(){over}",
        trino: "dense_rank(){over}",
    }),
    ranking("percent_rank", "The rank, scaled from 0 to 1", FLOAT).written(PerEngine {
        sqlserver: "PERCENT_RANK(){over}",
        duckdb: "percent_rank(){over}",
        postgres: "percent_rank(){over}",
        trino: "percent_rank(){over}",
    }),
    ranking("cume_dist", "The share of rows that come before this one or tie with it", FLOAT).written(PerEngine {
        sqlserver: "CUME_DIST(){over}",
        duckdb: "cume_dist(){over}",
        postgres: "cume_dist(){over}",
        trino: "cume_dist(){over}",
    }),
    function("ntile", "groups", "The row's group, from 1, among that many of nearly equal size")
        .typed(&[ROWS], BIGINT)
        .of_kind(Kind::Window)
        .written(PerEngine {
            sqlserver: "CAST(NTILE({0}){over} AS {type})",
            duckdb: "ntile({0}){over}",
            postgres: "CAST(ntile(CAST({0} AS integer)){over} AS bigint)",
            trino: "ntile({0}){over}",
        }),
    neighbour("lag", "The value one or that many rows before, or else the fallback")
        .written(PerEngine {
            sqlserver: "LAG({*}){over}",
            duckdb: "lag({0}, crono_length({1}), {2}){over}",
            postgres: "lag(CAST({0} AS {type}), pg_temp.crono_length({1}), {2}){over}",
            trino: "lag({0}, crono_length({1}), {2}){over}",
        })
        .except(&[
            Form::new(
                When::Count(1),
                PerEngine {
                    sqlserver: "LAG({0}){over}",
                    duckdb: "lag({0}){over}",
                    postgres: "lag(CAST({0} AS {type})){over}",
                    trino: "lag({0}){over}",
                },
            ),
            Form::new(
                When::Count(2),
                PerEngine {
                    sqlserver: "LAG({*}){over}",
                    duckdb: "lag({0}, crono_length({1})){over}",
                    postgres: "lag(CAST({0} AS {type}), pg_temp.crono_length({1})){over}",
                    trino: "lag({0}, crono_length({1})){over}",
                },
            ),
        ]),
    neighbour("lead", "The value one or that many rows after, or else the fallback")
        .written(PerEngine {
            sqlserver: "LEAD({*}){over}",
            duckdb: "lead({0}, crono_length({1}), {2}){over}",
            postgres: "lead(CAST({0} AS {type}), pg_temp.crono_length({1}), {2}){over}",
            trino: "lead({0}, crono_length({1}), {2}){over}",
        })
        .except(&[
            Form::new(
                When::Count(1),
                PerEngine {
                    sqlserver: "LEAD({0}){over}",
                    duckdb: "lead({0}){over}",
                    postgres: "lead(CAST({0} AS {type})){over}",
                    trino: "lead({0}){over}",
                },
            ),
            Form::new(
                When::Count(2),
                PerEngine {
                    sqlserver: "LEAD({*}){over}",
                    duckdb: "lead({0}, crono_length({1})){over}",
                    postgres: "lead(CAST({0} AS {type}), pg_temp.crono_length({1})){over}",
                    trino: "lead({0}, crono_length({1})){over}",
                },
            ),
        ]),
    frame_end("first_value", "The value in the frame's first row").written(PerEngine {
        sqlserver: "FIRST_VALUE({0}){over}",
        duckdb: "first_value({0}){over}",
        postgres: "first_value(CAST({0} AS {type})){over}",
        trino: "first_value({0}){over}",
    }),
    frame_end("last_value", "The value in the frame's last row, which by default ties with this one").written(
        PerEngine {
            sqlserver: "LAST_VALUE({0}){over}",
            duckdb: "last_value({0}){over}",
            postgres: "last_value(CAST({0} AS {type})){over}",
            trino: "last_value({0}){over}",
        },
    ),
    function(
        "percentile_cont",
        "fraction",
        "The value at that fraction of its `WITHIN GROUP (ORDER BY ...)`, between two if need be",
    )
    .typed(&[Takes::Number], FLOAT)
    .of_kind(Kind::Percentile)
    .null(Nulls::Possible),
    function(
        "percentile_disc",
        "fraction",
        "The first value of its `WITHIN GROUP (ORDER BY ...)` that reaches that fraction",
    )
    .typed(&[Takes::Number], Returns::Rule("as the sorted value", |_| None))
    .of_kind(Kind::Percentile)
    .null(Nulls::Possible),
];
