//! Functions that tell who runs a load, and where.

use crate::functions::returns::*;
use crate::functions::{Form, Function, Nulls, PerEngine, Takes, When, function};
use crate::model::{Length, SqlType};

const NAME: Returns = Returns::Type(SqlType::NVarChar(Length::Of(128)));
const ID: Takes = Takes::Type(SqlType::Int);
const TEXT: Takes = Takes::Type(SqlType::NVarChar(Length::Of(776)));

const fn login(name: &'static str, description: &'static str, sqlserver: &'static str) -> Function {
    function(name, "", description).typed(&[], NAME).written(PerEngine {
        sqlserver,
        duckdb: "current_user",
        postgres: "CAST(session_user AS text)",
        trino: "current_user",
    })
}

const fn of_server(function: Function, sql: &'static str) -> Function {
    function.null(Nulls::Possible).usually(Form::only_sqlserver(When::Always, sql))
}

pub const SESSION: &[Function] = &[
    function("db_name", "", "The name of the database").typed(&[], NAME).written(PerEngine {
        sqlserver: "DB_NAME()",
        duckdb: "current_database()",
        postgres: "CAST(current_database() AS text)",
        trino: "current_catalog",
    }),
    login("suser_sname", "The login's name. Also written `SYSTEM_USER`", "SUSER_SNAME()"),
    login("suser_name", "The login's name", "SUSER_NAME()"),
    login("original_login", "The name of the login that connected", "ORIGINAL_LOGIN()"),
    login("user_name", "The user's name in the database. Also written `CURRENT_USER`", "USER_NAME()"),
    of_server(function("host_name", "", "The name of the client's machine").typed(&[], NAME), "HOST_NAME()"),
    of_server(function("app_name", "", "The name of the client's program").typed(&[], NAME), "APP_NAME()"),
    of_server(function("db_id", "", "The number of the database").typed(&[], INT), "DB_ID()"),
    of_server(
        function("object_id", "name [, kind]", "The number of a table or another object")
            .typed(&[TEXT, TEXT], INT)
            .counting(1..=2),
        "OBJECT_ID({*})",
    ),
    of_server(function("object_name", "id", "The name of an object").typed(&[ID], NAME), "OBJECT_NAME({0})"),
    of_server(
        function("object_schema_name", "id", "The name of an object's schema").typed(&[ID], NAME),
        "OBJECT_SCHEMA_NAME({0})",
    ),
];
