//! Macros for numbers.

pub const MACROS: &[(&str, &str)] = &[
    ("crono_nonzero(x)", "CASE WHEN x = 0 THEN fail('Division by zero') ELSE x END"),
    ("crono_remainder(x, y)", "x - x / y * y"),
    ("crono_finite(x)", "CASE WHEN NOT is_finite(x) THEN fail('Arithmetic overflow') ELSE x END"),
    (
        "crono_defined(x)",
        "CASE WHEN NOT is_finite(x) THEN fail('An invalid floating point operation occurred') ELSE x END",
    ),
    (
        "crono_in_range(x, lowest, highest)",
        "CASE WHEN x NOT BETWEEN lowest AND highest THEN fail('Arithmetic overflow') ELSE x END",
    ),
    // A sequence has at most 10,000 numbers.
    (
        "crono_numbers(n)",
        "CASE WHEN n > 0 THEN flatten(transform(sequence(0, (n - 1) / 10000), _k -> sequence(_k * 10000, least(_k * 10000 + 9999, n - 1)))) END",
    ),
    ("crono_unscaled(x)", "CAST(replace(CAST(x AS varchar), '.', '') AS decimal(38,0))"),
    // Trino rounds a quotient of decimals, and SQL Server cuts it.
    ("crono_quotient(x, y)", "(x - x % y) / y"),
    // A product may have 76 digits, so it is computed from halves of 19 digits, and given as text.
    ("crono_half()", "DECIMAL '10000000000000000000'"),
    (
        "crono_joined_product(high, middle, low)",
        r"CAST(high + crono_quotient(middle, crono_half()) AS varchar)
        || lpad(CAST(middle % crono_half() AS varchar), 19, '0') || lpad(CAST(low % crono_half() AS varchar), 19, '0')",
    ),
    (
        "crono_product_of_halves(a, b, c, d)",
        "crono_joined_product(a * c, a * d + b * c + crono_quotient(b * d, crono_half()), b * d)",
    ),
    (
        "crono_long_product(x, y)",
        r"if(sign(x) * sign(y) < 0, '-', '') || crono_product_of_halves(
        crono_quotient(abs(x), crono_half()), abs(x) % crono_half(), crono_quotient(abs(y), crono_half()), abs(y) % crono_half())",
    ),
    (
        "crono_round(x, digits, cut)",
        "CASE WHEN cut = 0 THEN round(x, digits) WHEN cut <> 0 THEN truncate(x, digits) END",
    ),
    // Trino's own casts take a float for the shortest decimal that is nearest to it. These find its exact digits.
    (
        "crono_whole(x)",
        r"CAST(CAST(floor(x / 18446744073709551616e0) AS bigint) AS decimal(38,0)) * DECIMAL '18446744073709551616'
        + CAST(floor(x % 18446744073709551616e0 / 4294967296e0) AS bigint) * DECIMAL '4294967296' + CAST(x % 4294967296e0 AS bigint)",
    ),
    ("crono_denominator()", "DECIMAL '1267650600228229401496703205376'"),
    (
        "crono_decimals(numerator)",
        r"reduce(sequence(1, 6), CAST(ROW('', numerator) AS row(varchar, decimal(38,0))), (_done, _round) -> CAST(ROW(
        _done[1] || lpad(CAST(crono_quotient(_done[2] * 10000000, crono_denominator()) AS varchar), 7, '0'),
        _done[2] * 10000000 % crono_denominator()) AS row(varchar, decimal(38,0))), _done -> _done[1])",
    ),
    (
        "crono_exact(x)",
        r"CASE WHEN abs(x) BETWEEN 1e-14 AND 9.9e37 THEN if(x < 0, '-', '') || CAST(crono_whole(floor(abs(x))) AS varchar) || '.'
        || crono_decimals(crono_whole(floor(abs(x) % 1 * 1267650600228229401496703205376e0))) ELSE CAST(crono_finite(x) AS varchar) END",
    ),
    (
        "crono_round_float(x, digits, cut)",
        r"CASE WHEN abs(x) < 1e17 AND digits < 20
        THEN CAST(CAST(crono_round(CAST(crono_exact(x) AS decimal(38,20)), digits, cut) AS varchar) AS double)
        WHEN digits > 0 AND abs(x) > 1e-3 OR cut = 0 THEN round(x, digits) + 0 * cut WHEN cut <> 0 THEN truncate(x * power(10, digits)) / power(10, digits) END",
    ),
    (
        "crono_printed(x, digits)",
        "CASE WHEN x IS NOT NULL THEN format('%.' || CAST(digits - 1 AS varchar) || 'e', crono_finite(CAST(x AS double))) END",
    ),
    (
        "crono_mantissa(head, digits, exponent)",
        "substr(head, 1, 1) || '.' || substr(head, 2, digits - 1) || format('e%+03d', exponent + length(head) - digits - 1)",
    ),
    // `figures` has 42 decimals.
    (
        "crono_normalized(figures, digits)",
        "crono_mantissa(CAST(CAST(substr(figures, 1, digits + 1) AS decimal(38,0)) + 5 AS varchar), digits, length(figures) - 43)",
    ),
    (
        "crono_scientific(x, digits)",
        r"CASE WHEN x = 0 OR digits <= 15 THEN crono_printed(x, digits)
        WHEN abs(x) NOT BETWEEN 1e-14 AND 9.9e37 THEN fail('Trino cannot give that many digits of so large or so small a float')
        ELSE if(x < 0, '-', '') || crono_normalized(ltrim(replace(crono_exact(abs(x)), '.', ''), '0'), digits) END",
    ),
    (
        "crono_general(x)",
        r"CASE WHEN CAST(split_part(x, 'e', 2) AS integer) BETWEEN -4 AND 5
        THEN regexp_replace(CAST(CAST(x AS decimal(20,10)) AS varchar), '\.?0*$') ELSE regexp_replace(x, '\.?0*e', 'e') END",
    ),
    (
        "crono_read_integer(x)",
        r"CASE WHEN regexp_like(x, '\A *[+-]? *\z') THEN 0 WHEN regexp_like(x, '\A *[+-]? *\d+ *\z') THEN CAST(replace(x, ' ', '') AS decimal(38,0))
        WHEN x IS NOT NULL THEN fail('Conversion failed: ''' || x || ''' is not a whole number') END",
    ),
    (
        "crono_read_number(x, exponent)",
        r"CASE WHEN regexp_like(x, '\A *[+-]?(\d+\.?\d*|\.\d+)' || exponent || ' *\z') THEN trim(x)
        WHEN x IS NOT NULL THEN fail('Conversion failed: ''' || x || ''' is not a number') END",
    ),
    (
        "crono_read_bit(x)",
        "CASE lower(trim(x, ' ')) WHEN 'true' THEN true WHEN 'false' THEN false ELSE crono_read_integer(x) <> 0 END",
    ),
    (
        "crono_is_number(x)",
        r"CAST(coalesce(trim(x, ' ') <> '' AND regexp_like(x, '\A[ \t-\r]*([+-]? *[\p{Sc}\\]?|[\p{Sc}\\] *[+-]) *[\d,]*(\.[\d,]*)?[ \t-\r]*\z')
        OR regexp_like(x, '\A *[+-]?(\d+\.?\d*|\.\d+)[eEdD][+-]?\d+ *\z') AND is_finite(try_cast(translate(x, 'dD ', 'ee') AS double)), false) AS integer)",
    ),
    ("crono_thousands(x, separator)", r"regexp_replace(x, '(\d)(?=(\d{3})+(\.|$))', _found -> _found[1] || separator)"),
    ("crono_padded(x, size)", "CASE WHEN length(x) > size THEN rpad('', size, '*') ELSE lpad(x, size, ' ') END"),
    (
        "crono_fixed(x, decimals)",
        "CAST(round(CAST(crono_exact(x) AS decimal(38,20)), CAST(decimals AS integer)) AS varchar)",
    ),
    ("crono_with_decimals(x, decimals)", "rtrim(rpad(x, strpos(x, '.') + decimals, '0'), '.')"),
    // Only 17 digits of a float are shown.
    (
        "crono_digits(x, whole, decimals)",
        r"crono_with_decimals(CASE WHEN x < 1e17 THEN crono_fixed(x, least(decimals, 17 - whole))
        ELSE rpad(replace(split_part(crono_scientific(x, 17), 'e', 1), '.', ''), whole, '0') || '.' END, decimals)",
    ),
    (
        "crono_sized_digits(x, whole, size, decimals)",
        r"crono_padded(if(x < 0, '-', '')
        || crono_digits(abs(x), whole, greatest(least(decimals, 16, size - whole - if(x < 0, 2, 1)), 0)), size)",
    ),
    (
        "crono_str(x, size, decimals)",
        r"CASE WHEN size BETWEEN 1 AND 8000 AND decimals >= 0 AND x IS NOT NULL
        THEN crono_sized_digits(x, length(format('%.0f', truncate(abs(x)))), size, decimals) END",
    ),
    // `x` is the text of a number with no sign.
    (
        "crono_laid_out(x, whole, decimals, separator)",
        r"crono_thousands(crono_at_least(ltrim(split_part(x, '.', 1), '0'), whole), separator)
        || rtrim('.' || reverse(crono_at_least(ltrim(reverse(split_part(x || '.', '.', 2)), '0'), decimals)), '.')",
    ),
    ("crono_at_least(x, size)", "lpad(x, greatest(size, length(x)), '0')"),
];
