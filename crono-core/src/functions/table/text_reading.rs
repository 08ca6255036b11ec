//! Searching text, and converting between text and codes or numbers.

use super::arguments::WHOLE_NUMBER;
use crate::functions::returns::*;
use crate::functions::{Form, Function, Nulls, PerEngine, Takes, When, function};
use crate::model::{Length, SqlType};
use crate::typed::Value;
use Takes::Text;

const NO_NUL: &[Form] = &[Form::not_on_postgres(When::Test(is_zero))];

pub const TEXT_READING: &[Function] = &[
    function("charindex", "part, text [, start]", "Where the part first stands, from 1, or else 0")
        .typed(&[Text, Text, WHOLE_NUMBER], POSITION)
        .counting(2..=3)
        .written(PerEngine {
            sqlserver: "CHARINDEX({*})",
            duckdb: "CAST(crono_find_from({*}) AS {type})",
            postgres: "CAST(pg_temp.crono_find_from({*}) AS {type})",
            trino: "CAST(crono_find_from({*}) AS {type})",
        })
        .except(&[Form::new(
            When::Count(2),
            PerEngine {
                sqlserver: "CHARINDEX({*})",
                duckdb: "CAST(crono_find({*}) AS {type})",
                postgres: "CAST(pg_temp.crono_find({*}) AS {type})",
                trino: "CAST(crono_find({*}) AS {type})",
            },
        )]),
    function("patindex", "pattern, text", "Where a `LIKE` pattern first matches, from 1, or else 0")
        .typed(&[Text, Text], POSITION)
        .written(PerEngine {
            sqlserver: "CAST(PATINDEX({*}) AS {type})",
            duckdb: "CAST(crono_find_pattern({*}, ' *') AS {type})",
            postgres: "CAST(pg_temp.crono_find_pattern({*}, ' *') AS {type})",
            trino: "CAST(crono_find_pattern({*}, ' *') AS {type})",
        })
        .except(&[Form::new(
            When::Unicode,
            PerEngine {
                sqlserver: "CAST(PATINDEX({*}) AS {type})",
                duckdb: "CAST(crono_find_pattern({*}, '') AS {type})",
                postgres: "CAST(pg_temp.crono_find_pattern({*}, '') AS {type})",
                trino: "CAST(crono_find_pattern({*}, '') AS {type})",
            },
        )]),
    function("ascii", "text", "The first character's code in the code page. NULL for empty text")
        .typed(&[Text], INT)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "CASE WHEN DATALENGTH({0}) > 0 THEN ASCII({0}) END",
            duckdb: "CAST(crono_code(nullif(left({0}, 1), '')) AS INTEGER)",
            postgres: "get_byte(nullif(pg_temp.crono_narrow_bytes(left({0}, 1)), ''), 0)",
            trino: "CAST(crono_code(crono_unicode({0})) AS integer)",
        }),
    function("unicode", "text", "The first character's UTF-16 code. NULL for empty text")
        .typed(&[Text], INT)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "CASE WHEN DATALENGTH({0}) > 0 THEN UNICODE({0}) END",
            duckdb: "crono_first_unit(nullif(unicode({0}), -1))",
            postgres: "pg_temp.crono_first_unit(nullif(ascii({0}), 0))",
            trino: "crono_first_unit(crono_unicode({0}))",
        }),
    function("char", "code", "The code page's character. NULL outside 0 to 255. PostgreSQL has no character 0")
        .typed(&[WHOLE_NUMBER], Returns::Type(SqlType::Char(1)))
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "CHAR({0})",
            duckdb: "crono_character({0})",
            postgres: "CAST(pg_temp.crono_character({0}) AS {type})",
            trino: "crono_character({0})",
        })
        .except(NO_NUL),
    function("nchar", "code", "The Unicode character. NULL outside 0 to 65535. PostgreSQL has no character 0")
        .typed(&[WHOLE_NUMBER], Returns::Type(SqlType::NChar(1)))
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "CAST(NCHAR({0}) AS {type})",
            duckdb: "chr(CASE WHEN {0} BETWEEN 0 AND 65535 THEN {0} END)",
            postgres: "CAST(chr(pg_temp.crono_in_range({0}, 0, 65535, true)) AS {type})",
            trino: "chr(element_at(transform(ARRAY[{0}], n -> CASE WHEN n BETWEEN 0 AND 65535 THEN n END), 1))",
        })
        .except(NO_NUL),
    function(
        "str",
        "number [, length [, decimals]]",
        "The number rounded and aligned right in 10 or `length` characters, or else stars",
    )
    .typed(&[Takes::Type(SqlType::Float), WHOLE_NUMBER, WHOLE_NUMBER], NUMBER_TEXT)
    .counting(1..=3)
    .null(Nulls::Possible)
    .written(PerEngine {
        sqlserver: "STR({*})",
        duckdb: "crono_str({*})",
        postgres: "pg_temp.crono_str(pg_temp.crono_exact({0}), {1}, {2})",
        trino: "crono_str({*})",
    })
    .except(&[
        Form::new(
            When::Count(1),
            PerEngine {
                sqlserver: "STR({*})",
                duckdb: "crono_str({0}, 10, 0)",
                postgres: "pg_temp.crono_str(pg_temp.crono_exact({0}), 10, 0)",
                trino: "crono_str({0}, 10, 0)",
            },
        ),
        Form::new(
            When::Count(2),
            PerEngine {
                sqlserver: "STR({*})",
                duckdb: "crono_str({*}, 0)",
                postgres: "pg_temp.crono_str(pg_temp.crono_exact({0}), {1}, 0)",
                trino: "crono_str({*}, 0)",
            },
        ),
    ]),
    function(
        "quotename",
        "text [, quote]",
        "The text in brackets, or in that quote. NULL beyond 128 characters, and for a character that is no quote",
    )
    .typed(&[Text, Text], Returns::Type(SqlType::NVarChar(Length::Of(258))))
    .counting(1..=2)
    .null(Nulls::Possible)
    .written(PerEngine {
        sqlserver: "QUOTENAME({*})",
        duckdb: "crono_quote_with({*})",
        postgres: "pg_temp.crono_quote_with({*})",
        trino: "crono_quote_with({*})",
    })
    .except(&[Form::new(
        When::Count(1),
        PerEngine {
            sqlserver: "QUOTENAME({0})",
            duckdb: "crono_quote({0}, '[', ']')",
            postgres: "pg_temp.crono_quote({0}, '[', ']')",
            trino: "crono_quote({0}, '[', ']')",
        },
    )]),
    function("soundex", "text", "A code of four characters for how the text sounds in English")
        .typed(&[Text], Returns::Type(SqlType::VarChar(Length::Of(5))))
        .usually(Form::only_sqlserver(When::Always, "SOUNDEX({0})")),
    function("difference", "text, text", "How alike two texts sound, from 0 to 4")
        .typed(&[Text, Text], INT)
        .usually(Form::only_sqlserver(When::Always, "DIFFERENCE({*})")),
];

fn is_zero(arguments: &[Value]) -> bool {
    matches!(arguments, [code] if code.whole_number() == Some(0))
}
