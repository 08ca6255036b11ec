//! Mathematics, and Crono's ratios.

use super::arguments::WHOLE_NUMBER;
use crate::functions::returns::*;
use crate::functions::{Form, Function, Kind, Nulls, PerEngine, Shorthand, Takes, Texts, When, function};
use crate::model::{Family, SqlType};
use crate::typed::Value;
use Takes::Number;

const REAL_NUMBER: Takes = Takes::Type(SqlType::Float);

/// A function from a `float` to a `float`.
const fn real(name: &'static str, description: &'static str, texts: Texts) -> Function {
    function(name, "number", description).typed(&[REAL_NUMBER], FLOAT).written(texts)
}

pub const NUMBERS: &[Function] = &[
    function("abs", "number", "The number without its sign").typed(&[Number], FIRST).written(PerEngine {
        sqlserver: "ABS({0})",
        duckdb: "abs({0})",
        postgres: "abs({0})",
        trino: "abs({0})",
    }),
    function("sign", "number", "-1, 0 or 1")
        .typed(&[Number], SIGN)
        .written(PerEngine {
            sqlserver: "SIGN({0})",
            duckdb: "CAST(sign({0}) AS {type})",
            postgres: "CAST(sign({0}) AS {type})",
            trino: "CAST(sign({0}) AS {type})",
        })
        .except(&[Form::new(
            When::Test(is_fraction),
            PerEngine {
                sqlserver: "CAST(CASE WHEN {0} > 0 THEN 1 WHEN {0} < 0 THEN -1 WHEN {0} = 0 THEN 0 END AS {type})",
                duckdb: "CAST(sign({0}) AS {type})",
                postgres: "CAST(sign({0}) AS {type})",
                trino: "CAST(sign({0}) AS {type})",
            },
        )]),
    function("ceiling", "number", "The least whole number that is not below it")
        .typed(&[Number], WHOLE)
        .written(PerEngine {
            sqlserver: "CEILING({0})",
            duckdb: "CAST(ceil({0}) AS {type})",
            postgres: "CAST(ceil({0}) AS {type})",
            trino: "CAST(ceil({0}) AS {type})",
        })
        .except(&[Form::new(
            When::First(Family::Integer),
            PerEngine { sqlserver: "CEILING({0})", duckdb: "{0}", postgres: "{0}", trino: "{0}" },
        )]),
    function("floor", "number", "The greatest whole number that is not above it")
        .typed(&[Number], WHOLE)
        .written(PerEngine {
            sqlserver: "FLOOR({0})",
            duckdb: "CAST(floor({0}) AS {type})",
            postgres: "CAST(floor({0}) AS {type})",
            trino: "CAST(floor({0}) AS {type})",
        })
        .except(&[Form::new(
            When::First(Family::Integer),
            PerEngine { sqlserver: "FLOOR({0})", duckdb: "{0}", postgres: "{0}", trino: "{0}" },
        )]),
    function(
        "round",
        "number, digits [, truncate]",
        "The number rounded half away from zero, or cut if `truncate` is not 0. On DuckDB, \
            a decimal needs constant `digits`",
    )
    .typed(&[Number, WHOLE_NUMBER, WHOLE_NUMBER], FIRST)
    .counting(2..=3)
    .written(PerEngine {
        sqlserver: "CAST(ROUND({*}) AS {type})",
        duckdb: "CAST(CASE WHEN {2} = 0 THEN round({0}, {1}) WHEN {2} <> 0 THEN trunc({0}, {1}) END \
            AS {type})",
        postgres: "CAST(pg_temp.crono_round({*}) AS {type})",
        trino: "CAST(crono_round({0} * DECIMAL '1', {1}, {2}) AS {type})",
    })
    .except(&[
        Form::for_postgres(When::Test(rounds_float), "CAST(round(pg_temp.crono_exact({0}), {1}) AS {type})"),
        Form::for_postgres(
            When::First(Family::Float),
            "CAST(pg_temp.crono_round(pg_temp.crono_exact({0}), {1}, {2}) AS {type})",
        ),
        Form::for_postgres(When::Count(2), "CAST(round({*}) AS {type})"),
        Form::for_trino(When::Test(rounds_float), "CAST(crono_round_float({*}, 0) AS {type})"),
        Form::for_trino(When::First(Family::Float), "CAST(crono_round_float({*}) AS {type})"),
        Form::for_trino(When::Count(2), "CAST(round({0} * DECIMAL '1', {1}) AS {type})"),
        Form::partial(
            When::Test(rounds_decimal_to_varying_digits),
            PerEngine {
                sqlserver: Some("CAST(ROUND({*}) AS {type})"),
                duckdb: None,
                postgres: Some("CAST(pg_temp.crono_round({*}) AS {type})"),
                trino: Some("CAST(crono_round({0} * DECIMAL '1', {1}, {2}) AS {type})"),
            },
        ),
        Form::new(
            When::Count(2),
            PerEngine {
                sqlserver: "CAST(ROUND({*}) AS {type})",
                duckdb: "CAST(round({*}) AS {type})",
                postgres: "CAST(round({*}) AS {type})",
                trino: "CAST(round({0} * DECIMAL '1', {1}) AS {type})",
            },
        ),
    ]),
    function("power", "number, exponent", "The number to that power. For an integer, the fraction is cut")
        .typed(&[Number, REAL_NUMBER], SUM)
        .usually(Form::through(
            SqlType::Float,
            When::Always,
            PerEngine {
                sqlserver: "CAST(POWER({*}) AS {type})",
                duckdb: "crono_defined(pow({*}))",
                postgres: "power({*})",
                trino: "crono_defined(power({*}))",
            },
        )),
    real(
        "square",
        "The number times itself",
        PerEngine {
            sqlserver: "SQUARE({0})",
            duckdb: "crono_defined(pow({0}, 2))",
            postgres: "power({0}, 2)",
            trino: "crono_defined(power({0}, 2))",
        },
    ),
    real(
        "sqrt",
        "The square root. A negative number is an error",
        PerEngine {
            sqlserver: "SQRT({0})",
            duckdb: "crono_defined(sqrt({0}))",
            postgres: "sqrt({0})",
            trino: "crono_defined(sqrt({0}))",
        },
    ),
    real(
        "exp",
        "e to that power",
        PerEngine {
            sqlserver: "EXP({0})",
            duckdb: "crono_defined(exp({0}))",
            postgres: "pg_temp.crono_exp({0})",
            trino: "crono_defined(exp({0}))",
        },
    ),
    function("log", "number [, base]", "The natural logarithm, or the one to that base")
        .typed(&[REAL_NUMBER; 2], FLOAT)
        .counting(1..=2)
        .written(PerEngine {
            sqlserver: "LOG({*})",
            duckdb: "crono_defined(ln({0}) / crono_defined(ln({1})))",
            postgres: "(ln({0}) / ln({1}))",
            trino: "crono_defined(ln({0}) / crono_defined(ln({1})))",
        })
        .except(&[Form::new(
            When::Count(1),
            PerEngine {
                sqlserver: "LOG({0})",
                duckdb: "crono_defined(ln({0}))",
                postgres: "ln({0})",
                trino: "crono_defined(ln({0}))",
            },
        )]),
    real(
        "log10",
        "The logarithm to the base 10",
        PerEngine {
            sqlserver: "LOG10({0})",
            duckdb: "crono_defined(log10({0}))",
            postgres: "log10({0})",
            trino: "crono_defined(log10({0}))",
        },
    ),
    function("pi", "", "3.14159265358979").typed(&[], FLOAT).written(PerEngine {
        sqlserver: "PI()",
        duckdb: "pi()",
        postgres: "pi()",
        trino: "pi()",
    }),
    real(
        "sin",
        "The sine of an angle in radians",
        PerEngine { sqlserver: "SIN({0})", duckdb: "sin({0})", postgres: "sin({0})", trino: "sin({0})" },
    ),
    real(
        "cos",
        "The cosine",
        PerEngine { sqlserver: "COS({0})", duckdb: "cos({0})", postgres: "cos({0})", trino: "cos({0})" },
    ),
    real(
        "tan",
        "The tangent",
        PerEngine { sqlserver: "TAN({0})", duckdb: "tan({0})", postgres: "tan({0})", trino: "tan({0})" },
    ),
    real(
        "cot",
        "The cotangent",
        PerEngine {
            sqlserver: "COT({0})",
            duckdb: "crono_defined(cot({0}))",
            postgres: "pg_temp.crono_finite(cot({0}))",
            trino: "crono_defined(1 / tan({0}))",
        },
    ),
    real(
        "asin",
        "The angle with that sine",
        PerEngine {
            sqlserver: "ASIN({0})",
            duckdb: "crono_defined(asin({0}))",
            postgres: "asin({0})",
            trino: "crono_defined(asin({0}))",
        },
    ),
    real(
        "acos",
        "The angle with that cosine",
        PerEngine {
            sqlserver: "ACOS({0})",
            duckdb: "crono_defined(acos({0}))",
            postgres: "acos({0})",
            trino: "crono_defined(acos({0}))",
        },
    ),
    real(
        "atan",
        "The angle with that tangent",
        PerEngine { sqlserver: "ATAN({0})", duckdb: "atan({0})", postgres: "atan({0})", trino: "atan({0})" },
    ),
    function("atn2", "y, x", "The angle of that point from the x axis").typed(&[REAL_NUMBER; 2], FLOAT).written(
        PerEngine { sqlserver: "ATN2({*})", duckdb: "atan2({*})", postgres: "atan2({*})", trino: "atan2({*})" },
    ),
    function("degrees", "radians", "The angle in degrees. For an integer, the fraction is cut")
        .typed(&[Number], ANGLE)
        .usually(Form::through(
            SqlType::Float,
            When::Always,
            PerEngine {
                sqlserver: "DEGREES({0})",
                duckdb: "degrees({0})",
                postgres: "degrees({0})",
                trino: "degrees({0})",
            },
        )),
    function("radians", "degrees", "The angle in radians. For an integer, the fraction is cut")
        .typed(&[Number], ANGLE)
        .usually(Form::through(
            SqlType::Float,
            When::Always,
            PerEngine {
                sqlserver: "RADIANS({0})",
                duckdb: "radians({0})",
                postgres: "radians({0})",
                trino: "radians({0})",
            },
        )),
    function("rand", "", "A random number from 0 up to 1, the same for every row")
        .typed(&[], FLOAT)
        .of_kind(Kind::Volatile)
        .written(PerEngine {
            sqlserver: "RAND()",
            duckdb: "(SELECT random())",
            postgres: "(SELECT random())",
            trino: "(SELECT random())",
        }),
    function("isnumeric", "text", "1 if the text is valid for some type of number, `money` included, and otherwise 0")
        .typed(&[Takes::Text], INT)
        .null(Nulls::Never)
        .written(PerEngine {
            sqlserver: "ISNUMERIC({0})",
            duckdb: "crono_is_number({0})",
            postgres: "pg_temp.crono_is_number({0})",
            trino: "crono_is_number({0})",
        }),
    ratio("divide", "dividend, divisor", "`dividend / divisor`, or NULL if the divisor is 0", Shorthand::Divide),
    ratio("margin", "sales, cost", "`(sales - cost) / sales`, or NULL if the sales are 0", Shorthand::Margin),
    ratio("markup", "sales, cost", "`(sales - cost) / cost`, or NULL if the cost is 0", Shorthand::Markup),
];

const fn ratio(
    name: &'static str,
    parameters: &'static str,
    description: &'static str,
    shorthand: Shorthand,
) -> Function {
    function(name, parameters, description)
        .typed(&[Takes::Summable; 2], QUOTIENT)
        .null(Nulls::Possible)
        .shorthand(shorthand)
}

fn rounds_decimal_to_varying_digits(arguments: &[Value]) -> bool {
    matches!(arguments, [number, digits, ..]
        if matches!(number.ty.family(), Family::Decimal | Family::Money) && digits.whole_number().is_none())
}

fn rounds_float(arguments: &[Value]) -> bool {
    matches!(arguments, [number, _] if number.ty.family() == Family::Float)
}

fn is_fraction(arguments: &[Value]) -> bool {
    arguments.iter().any(|number| matches!(number.ty, SqlType::Decimal { precision, scale } if precision == scale))
}
