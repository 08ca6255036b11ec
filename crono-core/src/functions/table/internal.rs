//! The functions that only the compiler calls. Their callers give them their types.

use crate::functions::{Form, Function, Kind, PerEngine, Takes, When, function};
use crate::model::SqlType;
use crate::typed::Value;

/// Makes a function that stands in for something of SQL Server's own, and so has no form there.
const fn substitute(name: &'static str, duckdb: &'static str, postgres: &'static str, trino: &'static str) -> Function {
    let texts = PerEngine { sqlserver: None, duckdb: Some(duckdb), postgres: Some(postgres), trino: Some(trino) };
    Function { takes: &[Takes::Text], ..function(name, "", "") }.usually(Form::partial(When::Always, texts))
}

/// The first argument is SQL Server's own expression, and the second gives the same value on the other engines.
pub static EMULATED: Function =
    function("emulated", "", "").written(PerEngine { sqlserver: "{0}", duckdb: "{1}", postgres: "{1}", trino: "{1}" });

/// Takes the text of a number, the least whole digits, the least decimals, and the separator of thousands.
pub static LAID_OUT: Function =
    substitute("laid_out", "crono_laid_out({*})", "pg_temp.crono_laid_out({*})", "crono_laid_out({*})");

/// Rounds a float as .NET does before it formats one.
pub static FIFTEEN_DIGITS: Function = substitute(
    "fifteen_digits",
    "CAST(printf('%.14e', {0}) AS {type})",
    "CAST(to_char({0}, '9.99999999999999EEEE') AS {type})",
    "CAST(crono_printed({0}, 15) AS {type})",
);
pub static SEVEN_DIGITS: Function = substitute(
    "seven_digits",
    "CAST(printf('%.6e', {0}) AS {type})",
    "CAST(to_char({0}, '9.999999EEEE') AS {type})",
    "CAST(crono_printed({0}, 7) AS {type})",
);

/// Takes a document, a path, 1 if that is strict, and the most characters that the value may have.
pub static JSON_SCALAR: Function =
    substitute("json_scalar", "crono_json_value({*})", "pg_temp.crono_json_value({*})", "crono_json_value({*})");
/// Takes a document, a path, and 1 if that is strict.
pub static JSON_FRAGMENT: Function =
    Function { takes: &[Takes::Text], ..function("json_fragment", "", "") }.usually(Form::partial(
        When::Always,
        PerEngine {
            sqlserver: None,
            duckdb: Some("crono_json_query({*})"),
            postgres: Some("pg_temp.crono_json_query({*})"),
            trino: None,
        },
    ));

/// Takes a date and time, the name of a zone in Windows, and its name in the IANA database if that is known.
pub static AT_TIME_ZONE: Function = function("AT TIME ZONE", "", "")
    .written(PerEngine {
        sqlserver: "({0} AT TIME ZONE {1})",
        duckdb: "crono_zoned_instant({0}, {2})",
        postgres: "pg_temp.crono_zoned_instant({0}, {2})",
        trino: "crono_zoned_instant({0}, {2})",
    })
    .except(&[
        Form::only_sqlserver(When::Count(2), "({0} AT TIME ZONE {1})"),
        Form::new(
            When::Test(is_instant),
            PerEngine { sqlserver: "({0} AT TIME ZONE {1})", duckdb: "{0}", postgres: "{0}", trino: "{0}" },
        ),
    ]);
/// Takes an instant, and the name of a zone in the IANA database.
pub static LOCAL_TIME: Function =
    substitute("local_time", "crono_local_time({*})", "pg_temp.crono_local_time({*})", "crono_local_time({*})");

/// Joins text as `FOR XML PATH('')` does. The writer gives SQL Server that clause in its place.
pub static XML_TEXT: Function = substitute(
    "xml_text",
    "string_agg(crono_xml_text({0}), ''{order})",
    "string_agg(pg_temp.crono_xml_text({0}), ''{order})",
    "crono_joined(array_agg(crono_xml_text({0}){order}), '')",
)
.of_kind(Kind::OrderedAggregate);
/// Joins text as `FOR XML PATH(''), TYPE` and its method `value` do.
pub static XML_VALUE: Function = substitute(
    "xml_value",
    "string_agg({0}, ''{order})",
    "string_agg({0}, ''{order})",
    "crono_joined(array_agg({0}{order}), '')",
)
.of_kind(Kind::OrderedAggregate);

pub static UNACCENTED: Function =
    substitute("unaccented", "strip_accents({0})", "pg_temp.crono_unaccented({0})", "crono_unaccented({0})");
/// Takes the arguments of `replace`, and a pattern for the spellings of `ss`.
pub static REPLACE_ANY_CASE: Function = function("replace_any_case", "", "")
    .typed(&[Takes::Text], crate::functions::returns::LONG_TEXT)
    .usually(Form::through(
        SqlType::LONG_TEXT,
        When::Always,
        PerEngine {
            sqlserver: "REPLACE({0}, {1}, {2})",
            duckdb: "crono_replace_any_case({*})",
            postgres: "pg_temp.crono_replace_any_case({*})",
            trino: "crono_replace_any_case({*})",
        },
    ));

fn is_instant(arguments: &[Value]) -> bool {
    matches!(arguments, [moment, ..] if matches!(moment.ty, SqlType::DateTimeOffset(_)))
}
