//! The clock, which stands still for the whole of a load.

use super::arguments::INSTANT;
use crate::functions::returns::*;
use crate::functions::{Function, PerEngine, function};

pub const CLOCK: &[Function] = &[
    function("getdate", "", "The start of the load, or of a procedure's statement, in the server's time zone. Also written `CURRENT_TIMESTAMP`")
        .typed(&[], DATETIME)
        .written(PerEngine {
            sqlserver: "CAST({local} AS datetime)",
            duckdb: "crono_datetime({local})",
            postgres: "pg_temp.crono_datetime({local})", trino: "crono_datetime({local})",
        }),
    function("getutcdate", "", "The start of the load, or of a procedure's statement, in UTC").typed(&[], DATETIME).written(PerEngine {
        sqlserver: "CAST({utc} AS datetime)",
        duckdb: "crono_datetime({utc})",
        postgres: "pg_temp.crono_datetime({utc})", trino: "crono_datetime({utc})",
    }),
    function("sysdatetime", "", "The start of the load, or of a procedure's statement, in the server's time zone")
        .typed(&[], Returns::Type(INSTANT))
        .written(PerEngine { sqlserver: "CAST({local} AS datetime2(7))", duckdb: "{local}", postgres: "{local}", trino: "{local}" }),
    function("sysutcdatetime", "", "The start of the load, or of a procedure's statement, in UTC").typed(&[], Returns::Type(INSTANT)).written(PerEngine {
        sqlserver: "CAST({utc} AS datetime2(7))",
        duckdb: "{utc}",
        postgres: "{utc}", trino: "{utc}",
    }),
    function("today", "", "The date of `getdate()`. Also written `CURRENT_DATE`").typed(&[], DATE).written(PerEngine {
        sqlserver: "CAST({local} AS date)",
        duckdb: "CAST({local} AS DATE)",
        postgres: "CAST({local} AS date)", trino: "CAST({local} AS date)",
    }),
    function("tomorrow", "", "The day after `today()`").typed(&[], DATE).written(PerEngine {
        sqlserver: "DATEADD(day, 1, CAST({local} AS date))",
        duckdb: "(CAST({local} AS DATE) + 1)",
        postgres: "(CAST({local} AS date) + 1)", trino: "date_add('day', 1, CAST({local} AS date))",
    }),
];
