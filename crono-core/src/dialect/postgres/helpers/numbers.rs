//! Helpers for numbers.

use super::{Helper, expression, procedure};

pub const HELPERS: &[Helper] = &[
    // PostgreSQL's own cast keeps only 15 digits of a float.
    expression(
        "crono_exact(x float8) RETURNS numeric",
        "SELECT CAST(to_char(x, '9.9999999999999999EEEE') AS numeric)",
    ),
    // PostgreSQL takes an underflow for an error.
    expression(
        "crono_flush(x anycompatible, smallest anycompatible) RETURNS anycompatible",
        "SELECT CASE WHEN abs(x) < smallest THEN 0 ELSE x END",
    ),
    expression("crono_remainder(x anycompatible, y anycompatible) RETURNS anycompatible", "SELECT x - x / y * y"),
    expression("crono_exp(x float8) RETURNS float8", "SELECT CASE WHEN x < -745 THEN 0 ELSE exp(x) END"),
    expression(
        "crono_finite(x float8) RETURNS float8",
        "SELECT CASE WHEN abs(x) < 'Infinity' THEN x
        WHEN crono_fail('An invalid floating point operation gave ' || CAST(x AS text), false) THEN NULL END",
    ),
    expression(
        "crono_round(x numeric, digits integer, cuts integer) RETURNS numeric",
        "SELECT CASE WHEN cuts = 0 THEN round(x, digits) WHEN cuts <> 0 THEN trunc(x, digits) END",
    ),
    expression(
        "crono_read_integer(x text, tries boolean) RETURNS numeric",
        r#"SELECT CASE WHEN x COLLATE "C" ~ '^ *[+-]? *[0-9]+ *$' AND octet_length(x) <= 8000 THEN CAST(translate(x, ' ', '') AS numeric)
        WHEN x COLLATE "C" ~ '^ *[+-]? *$' THEN 0
        WHEN crono_fail('Conversion failed: ''' || x || ''' is not a whole number', tries) THEN NULL END"#,
    ),
    expression(
        "crono_read_bit(x text, tries boolean) RETURNS boolean",
        r#"SELECT CASE lower(btrim(x) COLLATE "C") WHEN 'true' THEN true WHEN 'false' THEN false
        ELSE crono_read_integer(x, tries) <> 0 END"#,
    ),
    // PostgreSQL's own casts also read `NaN` and, for a decimal, `1e3`.
    expression(
        "crono_read_decimal(x text, tries boolean) RETURNS numeric",
        r#"SELECT CASE WHEN x COLLATE "C" ~ '^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+) *$' AND octet_length(x) <= 8000
        THEN CAST(x AS numeric)
        WHEN crono_fail('Conversion failed: ''' || x || ''' is not a number', tries) THEN NULL END"#,
    ),
    expression(
        "crono_read_money(x text, tries boolean) RETURNS numeric",
        r#"SELECT crono_read_decimal(regexp_replace(regexp_replace(x COLLATE "C", '[$, \u00a2-\u00a5\u20a0-\u20c0]', '', 'g'),
        '^[+-]?[.]?$', '0'), tries)"#,
    ),
    expression(
        "crono_read_float(x text, tries boolean) RETURNS numeric",
        r#"SELECT CASE WHEN x COLLATE "C" ~ '^[ \t]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eEdD][+-]?0*[0-9]{1,3})? *$'
        AND octet_length(x) <= 8000 THEN CAST(translate(x, 'dD', 'ee') AS numeric)
        WHEN x COLLATE "C" ~ '^ *$' THEN 0
        WHEN crono_fail('Conversion failed: ''' || x || ''' is not a number', tries) THEN NULL END"#,
    ),
    expression(
        "crono_is_number(x text) RETURNS integer",
        r#"SELECT CAST(coalesce(btrim(x) COLLATE "C" <> '' AND (regexp_replace(x COLLATE "C", '[\\\u00a2-\u00a5\u20a0-\u20c0]', '$')
        ~ '^[ \t-\r]*([+-]? *[$]?|[$] *[+-]) *[0-9,]*([.][0-9,]*)?[ \t-\r]*$' OR abs(crono_read_float(x, true)) <= 1.7976931348623158e308),
        false) AS integer)"#,
    ),
    // SQL Server shows six digits, which it rounds from fifteen. An exponent has three.
    expression(
        "crono_float_text(x float8) RETURNS text",
        r#"SELECT CASE WHEN x = 0 OR abs(x) >= 0.00009999995 AND abs(x) < 999999.5
        THEN CAST(trim_scale(CAST(to_char(CAST(x AS numeric), '9.99999EEEE') AS numeric)) AS text)
        ELSE replace(regexp_replace(regexp_replace(ltrim(to_char(CAST(crono_finite(x) AS numeric), '9.99999EEEE')), '[.]?0*e', 'e'), '([+-])(..)$', '\1#\2'), '#', '0') END"#,
    ),
    // `str` gives up decimals before it gives stars.
    procedure(
        "crono_str(x numeric, size integer, decimals integer) RETURNS text",
        "DECLARE
            sign text := CASE WHEN x < 0 THEN '-' ELSE '' END;
            shown text := sign || round(abs(x), greatest(least(decimals, 16, size - length(sign || trunc(abs(x))) - 1), 0));
        BEGIN
            RETURN CASE WHEN size < 1 OR size > 8000 OR decimals < 0 THEN NULL
                WHEN length(shown) > size THEN repeat('*', size) ELSE lpad(shown, size) END;
        END",
    ),
    // `x` is the text of a number with no sign.
    procedure(
        "crono_laid_out(x text, whole integer, decimals integer, separator text) RETURNS text",
        r#"DECLARE
            before text := ltrim(split_part(x COLLATE "C", '.', 1), '0');
            after text := rtrim(split_part(x COLLATE "C", '.', 2), '0');
        BEGIN
            RETURN regexp_replace((repeat('0', whole - length(before)) || before) COLLATE "C", '([0-9])(?=([0-9]{3})+$)', '\1' || separator, 'g')
                || rtrim('.' || after || repeat('0', decimals - length(after)), '.');
        END"#,
    ),
];
