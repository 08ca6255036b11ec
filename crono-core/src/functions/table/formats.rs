//! Text in the patterns of .NET, and JSON. The checker works out what the engines that lack these functions compute.

use crate::functions::returns::Returns;
use crate::functions::{Form, Function, Nulls, Takes, When, function};
use crate::model::{Length, SqlType};

const SHORT_TEXT: SqlType = SqlType::NVarChar(Length::Of(4000));
const FRAGMENT: Returns = Returns::Rule("`nvarchar(4000)`, or `(max)` as the document", |arguments| {
    Some(if arguments.first()?.ty.length()? == Length::Max { SqlType::LONG_TEXT } else { SHORT_TEXT })
});

pub const FORMATS: &[Function] = &[
    function(
        "format",
        "value, pattern [, culture]",
        "A number or a date in one of the [patterns](expressions.md#format)",
    )
    .typed(&[Takes::Anything, Takes::Text, Takes::Text], Returns::Type(SHORT_TEXT))
    .counting(2..=3)
    .null(Nulls::Possible)
    .usually(Form::only_sqlserver(When::Always, "CAST(FORMAT({*}) AS {type})"))
    .except(&[Form::only_sqlserver(When::Count(2), "CAST(FORMAT({*}, 'en-US') AS {type})")]),
    function(
        "json_value",
        "document, path",
        "The string, number or truth value at the [path](expressions.md#json), as text",
    )
    .typed(&[Takes::Text; 2], Returns::Type(SHORT_TEXT))
    .null(Nulls::Possible)
    .usually(Form::only_sqlserver(When::Always, "JSON_VALUE({*})")),
    function("json_query", "document [, path]", "The object or the array at the path, as it is written")
        .typed(&[Takes::Text; 2], FRAGMENT)
        .counting(1..=2)
        .null(Nulls::Possible)
        .usually(Form::only_sqlserver(When::Always, "JSON_QUERY({*})")),
];
