//! Macros for numbers.

pub const MACROS: &[(&str, &str)] = &[
    ("crono_nonzero(x)", "CASE WHEN x = 0 THEN error('Division by zero') ELSE x END"),
    ("crono_finite(x)", "CASE WHEN NOT isfinite(x) THEN error('Arithmetic overflow') ELSE x END"),
    (
        "crono_defined(x)",
        "CASE WHEN NOT isfinite(x) THEN error('An invalid floating point operation occurred') ELSE x END",
    ),
    ("crono_unscaled(x)", "CAST(replace(CAST(x AS VARCHAR), '.', '') AS HUGEINT)"),
    ("crono_scaled(x, unit)", "CAST(x AS DECIMAL(38,0)) * unit"),
    (
        "crono_long_product(x, y)",
        "list_transform([struct_pack(sign := sign(x) * sign(y), a := abs(x), b := abs(y), base := 10000000000000000000)], \
         lambda f: struct_pack(sign := f['sign'], high := (f['a'] // f['base']) * (f['b'] // f['base']), \
         middle := (f['a'] // f['base']) * (f['b'] % f['base']) + (f['a'] % f['base']) * (f['b'] // f['base']) + (f['a'] % f['base']) * (f['b'] % f['base']) // f['base'], \
         low := (f['a'] % f['base']) * (f['b'] % f['base']) % f['base']))",
    ),
    (
        "crono_in_range(x, highest)",
        "CASE WHEN x > highest OR x < -highest - 0.0001 THEN error('Arithmetic overflow') ELSE x END",
    ),
    (
        "crono_read_integer(x)",
        "CASE WHEN regexp_full_match(x, ' *[+-]? *') THEN 0 WHEN regexp_full_match(x, ' *[+-]? *\\d+ *') THEN CAST(replace(x, ' ', '') AS HUGEINT) \
         WHEN x IS NOT NULL THEN error('Conversion failed: ''' || x || ''' is not a whole number') END",
    ),
    // DuckDB's own casts also read `1_000`, `nan` and, for a decimal, `1e3`.
    (
        "crono_read_number(x, exponent)",
        "CASE WHEN regexp_full_match(x, ' *[+-]?(\\d+\\.?\\d*|\\.\\d+)' || exponent || ' *') THEN x \
         WHEN x IS NOT NULL THEN error('Conversion failed: ''' || x || ''' is not a number') END",
    ),
    (
        "crono_is_number(x)",
        "CAST(coalesce(trim(x, ' ') <> '' AND regexp_full_match(x, '[ \\t-\\r]*([+-]? *[\\p{Sc}\\\\]?|[\\p{Sc}\\\\] *[+-]) *[\\d,]*(\\.[\\d,]*)?[ \\t-\\r]*') \
         OR regexp_full_match(x, ' *[+-]?(\\d+\\.?\\d*|\\.\\d+)[eEdD][+-]?\\d+ *') AND isfinite(TRY_CAST(translate(x, 'dD', 'ee') AS DOUBLE)), false) AS INTEGER)",
    ),
    // SQL Server rounds a float to 15 digits first, so one that is just below a tie is rounded up.
    (
        "crono_above_tie(x)",
        "list_transform([CAST(crono_finite(x) AS DOUBLE)], lambda v: v * CASE WHEN abs(v) < 1e308 THEN 1.0000000000000004 ELSE 1 END)[1]",
    ),
    ("crono_decimal_text(x)", "regexp_replace(CAST(x AS VARCHAR), '^(-?)\\.', '\\10.')"),
    (
        "crono_commas(x)",
        "regexp_replace(reverse(regexp_replace(reverse(x), '(\\d{3})', '\\1,', 'g')), '^(-?),', '\\1')",
    ),
    (
        "crono_fixed(x, decimals)",
        "printf('%.' || decimals || 'f', CASE WHEN x * pow(2, decimals + 1) % 2 IN (1, -1) THEN nextafter(x, 2 * x) ELSE x END)",
    ),
    // Only 17 digits of a float are shown.
    (
        "crono_digits(x, decimals)",
        "CASE WHEN abs(x) < 1e17 THEN list_transform([least(decimals, 17 - length(printf('%.0f', trunc(abs(x)))))], lambda kept: \
         crono_fixed(x, kept) || CASE WHEN kept = 0 AND decimals > 0 THEN '.' ELSE '' END || repeat('0', decimals - kept))[1] ELSE replace(split_part(printf('%.16e', x), 'e', 1), '.', '') \
         || repeat('0', CAST(split_part(printf('%.16e', x), 'e', 2) AS INTEGER) - 16) || rtrim('.' || repeat('0', decimals), '.') END",
    ),
    (
        "crono_str(x, size, decimals)",
        "list_transform([x], lambda v: CASE WHEN size BETWEEN 1 AND 8000 AND decimals >= 0 THEN \
         list_transform([crono_digits(v, greatest(least(decimals, 16, size - length(printf('%.0f', trunc(v))) - 1), 0))], \
         lambda shown: CASE WHEN length(shown) > size THEN repeat('*', size) ELSE lpad(shown, size, ' ') END)[1] END)[1]",
    ),
    // `x` is the text of a number with no sign.
    (
        "crono_laid_out(x, whole, decimals, separator)",
        "list_transform([[ltrim(split_part(x, '.', 1), '0'), rtrim(split_part(x, '.', 2), '0')]], lambda parts: \
         replace(crono_commas(repeat('0', whole - length(parts[1])) || parts[1]), ',', separator) \
         || rtrim('.' || parts[2] || repeat('0', decimals - length(parts[2])), '.'))[1]",
    ),
];
