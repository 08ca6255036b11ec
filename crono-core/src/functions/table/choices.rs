//! NULL, choices among values, conversions, and what fits no other topic.

use crate::functions::returns::*;
use crate::functions::{Form, Function, Kind, Nulls, PerEngine, Shorthand, Takes, When, function};
use crate::model::{Length, SqlType};
use Takes::{Alike, Anything};

pub const CHOICES: &[Function] = &[
    function("coalesce", "value, fallback, ...", "The first value that is not NULL")
        .typed(&[Alike], COMMON)
        .counting(2..=254)
        .null(Nulls::IfAll)
        .written(PerEngine {
            sqlserver: "COALESCE({*})",
            duckdb: "coalesce({*})",
            postgres: "coalesce({*})",
            trino: "coalesce({*})",
        }),
    function("isnull", "value, fallback", "The value, or else the fallback cut to the value's type")
        .typed(&[Takes::LikeFirst; 2], FIRST)
        .null(Nulls::IfAll)
        .written(PerEngine {
            sqlserver: "ISNULL({*})",
            duckdb: "coalesce({*})",
            postgres: "coalesce({*})",
            trino: "coalesce({*})",
        }),
    function("nullif", "value, other", "NULL if the two are equal, and otherwise the value")
        .typed(&[Takes::Comparable, Takes::Compared], FIRST)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "CAST(NULLIF({*}) AS {type})",
            duckdb: "CAST(nullif({*}) AS {type})",
            postgres: "CAST(nullif({*}) AS {type})",
            trino: "CAST(nullif({*}) AS {type})",
        }),
    function("zeroifnull", "number", "The number, or 0 for NULL")
        .typed(&[Anything], FIRST)
        .null(Nulls::Never)
        .shorthand(Shorthand::ZeroIfNull),
    function("nullifzero", "number", "The number, or NULL for 0")
        .typed(&[Anything], FIRST)
        .null(Nulls::Possible)
        .shorthand(Shorthand::NullIfZero),
    function("emptyifnull", "text", "The text, or empty text for NULL")
        .typed(&[Takes::Text], FIRST)
        .null(Nulls::Never)
        .shorthand(Shorthand::EmptyIfNull),
    function("nullifempty", "text", "The text, or NULL if it is empty or all spaces")
        .typed(&[Takes::Text], FIRST)
        .null(Nulls::Possible)
        .shorthand(Shorthand::NullIfEmpty),
    function("iif", "condition, then, otherwise", "`then` if the condition is true, and else `otherwise`")
        .typed(&[Anything; 3], COMMON)
        .shorthand(Shorthand::If),
    function("if", "condition, then, otherwise", "As `iif`").typed(&[Anything; 3], COMMON).shorthand(Shorthand::If),
    function("choose", "position, value, ...", "The value at that position, from 1. NULL if there is none")
        .typed(&[Takes::Type(SqlType::Int), Anything], COMMON)
        .counting(2..=254)
        .null(Nulls::Possible)
        .shorthand(Shorthand::Choose),
    extreme("greatest", "The highest of up to 16 values that is not NULL", Shorthand::Greatest),
    extreme("least", "The lowest of up to 16 values that is not NULL", Shorthand::Least),
    extreme("maximum", "As `greatest`", Shorthand::Greatest),
    extreme("minimum", "As `least`", Shorthand::Least),
];

pub const CONVERSIONS: &[Function] = &[
    conversion("cast", "value AS type", "The value as that type"),
    conversion("convert", "type, value [, style]", "As `cast`, with text in one of the styles below"),
    conversion("try_cast", "value AS type", "As `cast`, but NULL where that fails").null(Nulls::Possible),
    conversion("try_convert", "type, value [, style]", "As `convert`, but NULL where that fails").null(Nulls::Possible),
    function(
        "hashbytes",
        "algorithm, value",
        "The `'MD5'`, `'SHA1'` or `'SHA2_256'` hash of the value's bytes. `'SHA2_512'` is \
            not on DuckDB, and `'SHA1'` is slow on PostgreSQL",
    )
    .typed(
        &[Takes::Word(&["MD5", "SHA", "SHA1", "SHA2_256", "SHA2_512"]), Takes::TextOrBinary],
        Returns::Type(SqlType::VarBinary(Length::Of(8000))),
    )
    .written(PerEngine {
        sqlserver: "CAST(HASHBYTES({*}) AS {type})",
        duckdb: "unhex(sha256({1:bytes}))",
        postgres: "sha256({1:bytes})",
        trino: "sha256({1:bytes})",
    })
    .except(&[
        Form::new(
            When::Word(&["MD5"]),
            PerEngine {
                sqlserver: "CAST(HASHBYTES({*}) AS {type})",
                duckdb: "unhex(md5({1:bytes}))",
                postgres: "decode(md5({1:bytes}), 'hex')",
                trino: "md5({1:bytes})",
            },
        ),
        Form::new(
            When::Word(&["SHA", "SHA1"]),
            PerEngine {
                sqlserver: "CAST(HASHBYTES({*}) AS {type})",
                duckdb: "unhex(sha1({1:bytes}))",
                postgres: "pg_temp.crono_sha1({1:bytes})",
                trino: "sha1({1:bytes})",
            },
        ),
        Form::partial(
            When::Word(&["SHA2_512"]),
            PerEngine {
                sqlserver: Some("CAST(HASHBYTES({*}) AS {type})"),
                duckdb: None,
                postgres: Some("sha512({1:bytes})"),
                trino: Some("sha512({1:bytes})"),
            },
        ),
    ]),
    function("newid", "", "A random identifier, another for each row")
        .typed(&[], Returns::Type(SqlType::UniqueIdentifier))
        .of_kind(Kind::Volatile)
        .written(PerEngine { sqlserver: "NEWID()", duckdb: "uuid()", postgres: "gen_random_uuid()", trino: "uuid()" }),
    function("native", "'SQL'", "The engine's own SQL, unchecked. It needs a type: see [Expressions](expressions.md)")
        .typed(&[Takes::Word(&[])], WRITTEN)
        .null(Nulls::Possible)
        .shorthand(Shorthand::Native),
];

/// SQL Server has `GREATEST` only from 2022. The `CASE` in its place grows with the count's square.
const fn extreme(name: &'static str, description: &'static str, shorthand: Shorthand) -> Function {
    function(name, "value, ...", description)
        .typed(&[Alike], COMMON)
        .counting(1..=16)
        .null(Nulls::IfAll)
        .shorthand(shorthand)
}

const fn conversion(name: &'static str, parameters: &'static str, description: &'static str) -> Function {
    function(name, parameters, description).typed(&[Anything], WRITTEN).shorthand(Shorthand::Conversion)
}
