//! Macros for text, bytes and JSON. `varchar` is taken to be in the code page 1252.

pub const MACROS: &[(&str, &str)] = &[
    (
        "crono_fit(x, size)",
        "CASE WHEN length(x) > size THEN fail('Arithmetic overflow: ' || substr(x, 1, 40) || ' is too long') ELSE x END",
    ),
    ("crono_fit_or_star(x, size)", "CASE WHEN length(x) > size THEN '*' ELSE x END"),
    ("crono_text_within(x, size, message)", "CASE WHEN length(rtrim(x, ' ')) > size THEN fail(message) ELSE x END"),
    (
        "crono_bytes_within(x, size, message)",
        "CASE WHEN length(rtrim(to_hex(x), '0')) > 2 * size THEN fail(message) ELSE x END",
    ),
    (
        "crono_number_within(x, greatest, message)",
        "CASE WHEN CAST(x AS bigint) NOT BETWEEN 0 AND greatest THEN fail(message) ELSE x END",
    ),
    ("crono_length(n)", "CASE WHEN n < 0 THEN fail('A length or an offset is negative') ELSE n END"),
    ("crono_right(x, n)", "substr(x, greatest(length(x) - crono_length(n), 0) + 1)"),
    (
        "crono_substring(x, start, n)",
        "substr(x, greatest(start, 1), CAST(crono_length(n) AS bigint) + least(start, 1) - 1)",
    ),
    (
        "crono_stuff(x, start, n, other)",
        r"CASE WHEN start BETWEEN 1 AND length(x) AND n >= 0
        THEN substr(x, 1, start - 1) || coalesce(other, '') || substr(x, CAST(start AS bigint) + n) END",
    ),
    // Only whole copies count against the type's length.
    (
        "crono_repeat(x, n, size)",
        "CASE WHEN n >= 0 AND x = '' THEN '' WHEN n >= 0 THEN rpad('', least(n, size / length(x)) * length(x), x) END",
    ),
    (
        "crono_replace(x, part, other)",
        "CASE WHEN part = '' THEN x || substr(other, 1, 0) ELSE replace(x, part, other) END",
    ),
    (
        "crono_translate(x, characters, others)",
        r"CASE WHEN length(characters) <> length(others)
        THEN fail('The lists of translate differ in length') ELSE translate(x, characters, others) END",
    ),
    (
        "crono_joined(texts, separator)",
        "CASE WHEN any_match(texts, _text -> _text IS NOT NULL) THEN array_join(texts, separator) END",
    ),
    // SQL Server has no small letter for the capital sharp s or for the sign of the kelvin.
    ("crono_lower(x)", r"regexp_replace(x, '([^\x{1e9e}\x{212a}]+)', _run -> lower(_run[1]))"),
    (
        "crono_quote(x, opening, closing)",
        "CASE WHEN length(x) <= 128 AND strpos(x, chr(0)) = 0 THEN opening || replace(x, closing, closing || closing) || closing END",
    ),
    (
        "crono_quote_at(x, place)",
        r#"crono_quote(x, substr('[[((<<{{''"`', place, 1), substr(']]))>>}}''"`', place, 1))"#,
    ),
    (
        "crono_quote_with(x, mark)",
        r#"CASE WHEN substr(mark, 1, 1) = chr(0) THEN nullif(crono_quote(x, '', ''), '')
        ELSE crono_quote_at(x, nullif(strpos('[]()<>{}''"`', substr(mark, 1, 1)), 0)) END"#,
    ),
    // `sharp` is the pattern that stands for `ss`.
    (
        "crono_replace_any_case(x, part, other, sharp)",
        r"CASE WHEN part = '' OR other IS NULL THEN x || substr(other, 1, 0) ELSE regexp_replace(x, '(?i)' || if(sharp = 'ss', crono_coded(part),
        replace(crono_coded(replace(lower(part), chr(223), 'ss')), '\x{73}\x{73}', sharp)), _found -> other) END",
    ),
    ("crono_unaccented(x)", r"normalize(regexp_replace(normalize(x, NFD), '\p{Mn}'))"),
    (
        "crono_xml_text(x)",
        r"regexp_replace(replace(replace(replace(replace(x, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), chr(13), '&#x0D;'), '\A( *) \z', '$1&#x20;')",
    ),
    ("crono_find(part, x)", "strpos(x, part) * sign(length(part))"),
    (
        "crono_find_from(part, x, start)",
        r"CASE WHEN start <= 1 THEN crono_find(part, x)
        ELSE coalesce(nullif(crono_find(part, substr(x, start)), 0) + start - 1, 0 * length(part || x) * start) END",
    ),
    ("crono_characters(x)", "regexp_extract_all(x, '(?s).')"),
    ("crono_unicode(x)", "codepoint(CAST(nullif(substr(x, 1, 1), '') AS varchar(1)))"),
    // A `LIKE` pattern becomes a regular expression in which every other character is written by its code.
    (
        "crono_coded(x)",
        r"array_join(transform(crono_characters(x), _one -> '\x{' || to_base(crono_unicode(_one), 16) || '}'), '')",
    ),
    (
        "crono_class(x, mark)",
        r"regexp_replace(regexp_replace(CASE WHEN mark = '' THEN crono_coded(x)
        ELSE regexp_replace(crono_coded(x), '\Q' || crono_coded(mark) || '\E\\x\{(\w+)\}', '\\x{0$1}') END,
        '(\\x\{\w+\})\\x\{2d\}(\\x\{\w+\})', '$1-$2'), '^\\x\{5e\}(.)', '^$1')",
    ),
    (
        "crono_pattern(x, mark)",
        r"array_join(transform(regexp_extract_all(x, CASE WHEN mark = '' THEN '(?s)\[[^\]]*\]|.'
        ELSE replace('(?s)!.|\[(?:!.|[^\]])*\]|.', '!', crono_coded(mark)) END), _piece -> CASE
        WHEN _piece IN (mark, '[', '[]') THEN '[^\s\S]' WHEN substr(_piece, 1, 1) = mark THEN crono_coded(substr(_piece, 2))
        WHEN _piece = '%' THEN '.*' WHEN _piece = '_' THEN '.'
        WHEN starts_with(_piece, '[') THEN '[' || crono_class(substr(_piece, 2, length(_piece) - 2), mark) || ']' ELSE crono_coded(_piece) END), '')",
    ),
    (
        "crono_place_of(x, lead, rest)",
        r"CASE WHEN x || rest IS NOT NULL THEN coalesce(1 + length(regexp_extract(x, '(?s)\A(' || lead || ')' || rest || '\z', 1)), 0) END",
    ),
    (
        "crono_find_pattern(pattern, x, padding)",
        r"crono_place_of(x, if(regexp_like(pattern, '\A%+[^%]'), '.*?', ''),
        crono_pattern(regexp_replace(pattern, '\A%+(?=[^%])'), '') || padding)",
    ),
    // The code page differs from Unicode in these characters, which are 128 to 159 there.
    (
        "crono_code_page()",
        r"ARRAY[8364, 129, 8218, 402, 8222, 8230, 8224, 8225, 710, 8240, 352, 8249, 338, 141, 381, 143,
        144, 8216, 8217, 8220, 8221, 8226, 8211, 8212, 732, 8482, 353, 8250, 339, 157, 382, 376]",
    ),
    (
        "crono_code(n)",
        "CASE WHEN n > 255 THEN coalesce(127 + nullif(array_position(crono_code_page(), n), 0), 63) ELSE n END",
    ),
    (
        "crono_character(n)",
        "chr(CASE WHEN n BETWEEN 128 AND 159 THEN crono_code_page()[n - 127] WHEN n BETWEEN 0 AND 255 THEN n END)",
    ),
    ("crono_first_unit(n)", "CASE WHEN n > 65535 THEN 55232 + n / 1024 ELSE n END"),
    ("crono_unit_digits(n)", "format('%02X%02X', n % 256, n / 256)"),
    (
        "crono_narrow_digits(x)",
        r"CASE WHEN length(to_utf8(x)) = length(x) THEN to_hex(to_utf8(x))
        ELSE array_join(transform(crono_characters(x), _one -> format('%02X', crono_code(crono_unicode(_one)))), '') END",
    ),
    (
        "crono_units_digits(n)",
        "crono_unit_digits(crono_first_unit(n)) || if(n > 65535, crono_unit_digits(56320 + n % 1024), '')",
    ),
    (
        "crono_wide_digits(x)",
        "array_join(transform(crono_characters(x), _one -> crono_units_digits(crono_unicode(_one))), '')",
    ),
    (
        "crono_narrow_text(x)",
        "array_join(transform(regexp_extract_all(to_hex(x), '..'), _byte -> crono_character(from_base(_byte, 16))), '')",
    ),
    ("crono_unit(digits)", "from_base(substr(digits || '00', 3, 2) || substr(digits, 1, 2), 16)"),
    (
        "crono_wide_text(x)",
        r"array_join(transform(regexp_extract_all(to_hex(x), '..D[89AB]....|....|..'), _bytes -> chr(CASE WHEN length(_bytes) = 8
        THEN (crono_unit(_bytes) - 55232) * 1024 + crono_unit(substr(_bytes, 5)) % 1024 ELSE crono_unit(_bytes) END)), '')",
    ),
    (
        "crono_read_hexadecimal(x, prefix)",
        r"CASE WHEN regexp_like(x, '(?i)\A' || prefix || '([0-9a-f][0-9a-f])*\z') THEN from_hex(substr(x, length(prefix) + 1))
        WHEN x IS NOT NULL THEN fail('Conversion failed: ''' || x || ''' is not hexadecimal') END",
    ),
    (
        "crono_read_guid(x)",
        r"CASE WHEN regexp_like(x, '(?i)\A(\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})') THEN substr(ltrim(x, '{'), 1, 36)
        WHEN x IS NOT NULL THEN fail('Conversion failed: ''' || x || ''' is not a uniqueidentifier') END",
    ),
    // The first three groups of a GUID are stored with their bytes reversed.
    ("crono_reordered(digits)", "regexp_replace(digits, '^(..)(..)(..)(..)(..)(..)(..)(..)', '$4$3$2$1$6$5$8$7')"),
    (
        "crono_json_scalar(x, path, is_strict, longest)",
        r"CASE WHEN length(json_extract_scalar(x, path)) <= longest THEN json_extract_scalar(x, path)
        WHEN is_strict = 1 AND coalesce(json_format(json_extract(x, path)), '') <> 'null' THEN fail('The strict JSON path finds no value of that kind') END",
    ),
    (
        "crono_json_value(x, path, is_strict, longest)",
        r#"CASE WHEN regexp_like(x, '\A\s*[\[{]') AND try(json_parse(x)) IS NOT NULL
        THEN crono_json_scalar(x, regexp_replace(path, '\.("[^"]*")', '[$1]'), is_strict, longest)
        WHEN x IS NOT NULL THEN fail('JSON text is not properly formatted') END"#,
    ),
];
