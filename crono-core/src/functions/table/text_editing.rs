//! Measuring, cutting, changing and joining text.

use super::arguments::WHOLE_NUMBER;
use crate::functions::returns::*;
use crate::functions::{Form, Function, Nulls, PerEngine, Shorthand, Takes, When, function};
use crate::model::{Family, SqlType};
use crate::typed::Value;
use Takes::{Text, TextOrBinary};

const BINARY: When = When::First(Family::Binary);

pub const TEXT_EDITING: &[Function] = &[
    function("len", "text", "The number of characters, without trailing spaces").typed(&[Text], POSITION).written(
        PerEngine {
            sqlserver: "LEN({0})",
            duckdb: "CAST(length(rtrim({0}, ' ')) AS {type})",
            postgres: "CAST(length(rtrim({0})) AS {type})",
            trino: "CAST(length(rtrim({0}, ' ')) AS {type})",
        },
    ),
    function(
        "datalength",
        "value",
        "The number of bytes in which SQL Server stores the value, with two for a Unicode character",
    )
    .typed(&[Takes::Anything], POSITION)
    .written(PerEngine {
        sqlserver: "DATALENGTH({0})",
        duckdb: "CAST(octet_length({0:bytes}) AS {type})",
        postgres: "CAST(octet_length({0:bytes}) AS {type})",
        trino: "CAST(length({0:bytes}) AS {type})",
    })
    .except(&[Form::only_sqlserver(When::Test(is_neither_text_nor_binary), "DATALENGTH({0})")]),
    function("left", "text, length", "The first characters").typed(&[Text, WHOLE_NUMBER], CUT_TEXT).written(
        PerEngine {
            sqlserver: "LEFT({*})",
            duckdb: "left({0}, crono_length({1}))",
            postgres: "substr({0}, 1, {1})",
            trino: "substr({0}, 1, crono_length({1}))",
        },
    ),
    function("right", "text, length", "The last characters").typed(&[Text, WHOLE_NUMBER], CUT_TEXT).written(
        PerEngine {
            sqlserver: "RIGHT({*})",
            duckdb: "right({0}, crono_length({1}))",
            postgres: "right({0}, pg_temp.crono_length({1}))",
            trino: "crono_right({*})",
        },
    ),
    function(
        "substring",
        "text, start, length",
        "The characters, or a binary value's bytes, from `start`, which counts from 1",
    )
    .typed(&[TextOrBinary, WHOLE_NUMBER, WHOLE_NUMBER], CUT_TEXT)
    .written(PerEngine {
        sqlserver: "SUBSTRING({*})",
        duckdb: "crono_substring({*})",
        postgres: "substr({*})",
        trino: "crono_substring({*})",
    })
    .except(&[Form::new(
        BINARY,
        PerEngine {
            sqlserver: "SUBSTRING({*})",
            duckdb: "unhex(crono_substring(hex({0}), 2 * {1} - 1, 2 * CAST({2} AS BIGINT)))",
            postgres: "substr({*})",
            trino: "crono_substring({*})",
        },
    )]),
    function("upper", "text", "The text in capitals").typed(&[Text], SAME_TEXT).written(PerEngine {
        sqlserver: "UPPER({0})",
        duckdb: "crono_upper({0})",
        postgres: "pg_temp.crono_upper({0})",
        trino: "upper({0})",
    }),
    function("lower", "text", "The text in small letters").typed(&[Text], SAME_TEXT).written(PerEngine {
        sqlserver: "LOWER({0})",
        duckdb: "crono_lower({0})",
        postgres: "pg_temp.crono_lower({0})",
        trino: "crono_lower({0})",
    }),
    trimming("ltrim", "The text without leading spaces, or those characters, which needs SQL Server 2022")
        .written(PerEngine {
            sqlserver: "LTRIM({0})",
            duckdb: "ltrim({0}, ' ')",
            postgres: "ltrim({0})",
            trino: "ltrim({0}, ' ')",
        })
        .except(&[Form::new(
            When::Count(2),
            PerEngine { sqlserver: "LTRIM({*})", duckdb: "ltrim({*})", postgres: "ltrim({*})", trino: "ltrim({*})" },
        )]),
    trimming("rtrim", "The text without trailing spaces, or those characters, which needs SQL Server 2022")
        .written(PerEngine {
            sqlserver: "RTRIM({0})",
            duckdb: "rtrim({0}, ' ')",
            postgres: "rtrim({0})",
            trino: "rtrim({0}, ' ')",
        })
        .except(&[Form::new(
            When::Count(2),
            PerEngine { sqlserver: "RTRIM({*})", duckdb: "rtrim({*})", postgres: "rtrim({*})", trino: "rtrim({*})" },
        )]),
    trimming("trim", "The text without spaces at either end. `trim(characters FROM text)` needs SQL Server 2017")
        .written(PerEngine {
            sqlserver: "LTRIM(RTRIM({0}))",
            duckdb: "trim({0}, ' ')",
            postgres: "btrim({0})",
            trino: "trim({0}, ' ')",
        })
        .except(&[Form::new(
            When::Count(2),
            PerEngine {
                sqlserver: "TRIM({1} FROM {0})",
                duckdb: "trim({*})",
                postgres: "btrim({*})",
                trino: "trim({*})",
            },
        )]),
    function("reverse", "text", "The characters in reverse order").typed(&[Text], SAME_TEXT).written(PerEngine {
        sqlserver: "REVERSE({0})",
        duckdb: "array_to_string(list_reverse(string_split({0}, '')), '')",
        postgres: "reverse({0})",
        trino: "reverse({0})",
    }),
    function("replace", "text, old, new", "The text with every `old` replaced").typed(&[Text; 3], LONG_TEXT).usually(
        Form::through(
            SqlType::LONG_TEXT,
            When::Always,
            PerEngine {
                sqlserver: "REPLACE({*})",
                duckdb: "replace({*})",
                postgres: "pg_temp.crono_replace({*})",
                trino: "crono_replace({*})",
            },
        ),
    ),
    function(
        "translate",
        "text, characters, replacements",
        "The text with each character replaced by its counterpart. Needs SQL Server 2017",
    )
    .typed(&[Text; 3], LONG_TEXT)
    .written(PerEngine {
        sqlserver: "TRANSLATE({*})",
        duckdb: "crono_translate({*})",
        postgres: "pg_temp.crono_translate({*})",
        trino: "crono_translate({*})",
    }),
    function("stuff", "text, start, length, new", "The text with that part replaced. NULL if `start` is outside it")
        .typed(&[Text, WHOLE_NUMBER, WHOLE_NUMBER, Text], STUFFED_TEXT)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "STUFF({*})",
            duckdb: "crono_stuff({*})",
            postgres: "pg_temp.crono_stuff({*})",
            trino: "crono_stuff({*})",
        }),
    function("replicate", "text, count", "The text repeated. NULL for a negative count")
        .typed(&[Text, WHOLE_NUMBER], REPEATED_TEXT)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "REPLICATE({*})",
            duckdb: "crono_repeat({*}, 8000)",
            postgres: "pg_temp.crono_repeat({*}, 8000)",
            trino: "crono_repeat({*}, 8000)",
        })
        .except(&[
            Form::new(
                When::Unlimited,
                PerEngine {
                    sqlserver: "REPLICATE({*})",
                    duckdb: "crono_repeat({*}, 2147483647)",
                    postgres: "pg_temp.crono_repeat({*}, 2147483647)",
                    trino: "crono_repeat({*}, 2147483647)",
                },
            ),
            Form::new(
                When::Unicode,
                PerEngine {
                    sqlserver: "REPLICATE({*})",
                    duckdb: "crono_repeat({*}, 4000)",
                    postgres: "pg_temp.crono_repeat({*}, 4000)",
                    trino: "crono_repeat({*}, 4000)",
                },
            ),
        ]),
    function("space", "count", "That many spaces. NULL for a negative count")
        .typed(&[WHOLE_NUMBER], SPACES)
        .null(Nulls::Possible)
        .written(PerEngine {
            sqlserver: "SPACE({0})",
            duckdb: "crono_repeat(' ', {0}, 8000)",
            postgres: "pg_temp.crono_repeat(' ', {0}, 8000)",
            trino: "crono_repeat(' ', {0}, 8000)",
        }),
    function("concat", "value, value, ...", "The values as one text, with NULL as empty")
        .typed(&[Text], JOINED_TEXT)
        .counting(2..=254)
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "CAST(CONCAT({*}) AS {type})",
            duckdb: "concat({*})",
            postgres: "array_to_string(ARRAY[{*}], '')",
            trino: "array_join(ARRAY[{*}], '')",
        })
        .except(&[Form::through(
            SqlType::LONG_TEXT,
            When::Test(can_be_cut),
            PerEngine {
                sqlserver: "CAST(CONCAT({*}) AS {type})",
                duckdb: "concat({*})",
                postgres: "array_to_string(ARRAY[{*}], '')",
                trino: "array_join(ARRAY[{*}], '')",
            },
        )]),
    function(
        "concat_ws",
        "separator, value, value, ...",
        "The values that are not NULL, with the separator between them",
    )
    .typed(&[Text], JOINED_TEXT)
    .counting(3..=254)
    .null(Nulls::Never)
    .shorthand(Shorthand::ConcatWithSeparator),
];

const fn trimming(name: &'static str, description: &'static str) -> Function {
    function(name, "text [, characters]", description).typed(&[Text; 2], SAME_TEXT).counting(1..=2)
}

fn is_neither_text_nor_binary(arguments: &[Value]) -> bool {
    arguments.iter().any(|argument| !matches!(argument.ty.family(), Family::Text | Family::Binary))
}

fn can_be_cut(parts: &[Value]) -> bool {
    outgrows(parts, concatenation(parts))
}
