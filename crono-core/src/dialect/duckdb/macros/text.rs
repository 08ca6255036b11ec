//! Macros for text and bytes. `varchar` is taken to be in the code page 1252.

pub const MACROS: &[(&str, &str)] = &[
    (
        "crono_fit(x, size)",
        "CASE WHEN length(x) > size THEN error('Arithmetic overflow: ' || left(x, 40) || ' is too long') ELSE x END",
    ),
    ("crono_fit_or_star(x, size)", "CASE WHEN length(x) > size THEN '*' ELSE x END"),
    // SQL Server has no capital for the sharp s, and no small letter for its capital or for the sign of the kelvin.
    (
        "crono_upper(x)",
        "list_transform([x], lambda v: CASE WHEN contains(v, chr(223)) \
         THEN array_to_string(list_transform(string_split(v, chr(223)), lambda part: upper(part)), chr(223)) ELSE upper(v) END)[1]",
    ),
    (
        "crono_lower(x)",
        "list_transform([x], lambda v: CASE WHEN contains(v, chr(7838)) OR contains(v, chr(8490)) THEN array_to_string(list_transform(\
         string_split(v, ''), lambda c: CASE WHEN unicode(c) IN (7838, 8490) THEN c ELSE lower(c) END), '') ELSE lower(v) END)[1]",
    ),
    ("crono_length(n)", "CASE WHEN n < 0 THEN error('A length or an offset is negative') ELSE n END"),
    (
        "crono_substring(x, start, n)",
        "substr(x, CASE WHEN start < 1 THEN 1 ELSE start END, \
         CASE WHEN start >= 1 THEN crono_length(n) WHEN crono_length(n) + start < 1 THEN 0 ELSE n + start - 1 END)",
    ),
    (
        "crono_stuff(x, start, n, other)",
        "CASE WHEN start BETWEEN 1 AND length(x) AND n >= 0 \
         THEN left(x, start - 1) || coalesce(other, '') || substr(x, CAST(start AS BIGINT) + n) END",
    ),
    // Only whole copies count against the type's length.
    ("crono_repeat(x, n, size)", "CASE WHEN n >= 0 THEN repeat(x, least(n, size // greatest(length(x), 1))) END"),
    (
        "crono_translate(x, characters, others)",
        "translate(x, characters, CASE WHEN length(characters) <> length(others) \
         THEN error('The lists of translate differ in length') ELSE others END)",
    ),
    (
        "crono_quote(x, opening, closing)",
        "CASE WHEN length(x) <= 128 AND NOT contains(x, chr(0)) THEN opening || replace(x, closing, closing || closing) || closing END",
    ),
    (
        "crono_quote_at(x, place)",
        r#"crono_quote(x, substr('[[((<<{{''"`', place, 1), substr(']]))>>}}''"`', place, 1))"#,
    ),
    (
        "crono_quote_with(x, mark)",
        r#"CASE WHEN left(mark, 1) = chr(0) THEN nullif(crono_quote(x, '', ''), '')
        ELSE crono_quote_at(x, nullif(instr('[]()<>{}''"`', left(mark, 1)), 0)) END"#,
    ),
    // `sharp` is the pattern that stands for `ss`.
    (
        "crono_replace_any_case(x, part, other, sharp)",
        "CASE WHEN part = '' THEN x || left(other, 0) ELSE regexp_replace(x, CASE WHEN sharp = 'ss' THEN regexp_escape(part) \
         ELSE replace(replace(regexp_escape(lower(part)), chr(223), 'ss'), 'ss', sharp) END, replace(other, '\\', '\\\\'), 'gi') END",
    ),
    (
        "crono_xml_text(x)",
        "regexp_replace(replace(replace(replace(replace(x, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), chr(13), '&#x0D;'), '^( *) $', '\\1&#x20;')",
    ),
    ("crono_find(part, x)", "instr(x, part) * sign(length(part))"),
    (
        "crono_find_from(part, x, start)",
        "CASE WHEN start <= 1 THEN crono_find(part, x) ELSE coalesce(nullif(crono_find(part, substr(x, start)), 0) + start - 1, \
         0 * length(part || x) * start) END",
    ),
    // A `LIKE` pattern as a regular expression. Every other character is written by its code.
    (
        "crono_coded(x)",
        "array_to_string(list_transform(string_split(x, ''), lambda c: printf('\\x{%x}', unicode(c))), '')",
    ),
    (
        "crono_class(x, mark)",
        "regexp_replace(regexp_replace(CASE WHEN mark = '' THEN crono_coded(x) \
         ELSE regexp_replace(crono_coded(x), regexp_escape(crono_coded(mark)) || '\\\\x\\{(\\w+)\\}', '\\\\x{0\\1}', 'g') END, \
         '(\\\\x\\{\\w+\\})\\\\x\\{2d\\}(\\\\x\\{\\w+\\})', '\\1-\\2', 'g'), '^\\\\x\\{5e\\}(.)', '^\\1')",
    ),
    (
        "crono_pattern(x, mark)",
        "array_to_string(list_transform(regexp_extract_all(x, CASE WHEN mark = '' THEN '(?s)\\[[^]]*\\]|.' \
         ELSE replace('(?s)!.|\\[(?:!.|[^]])*\\]|.', '!', crono_coded(mark)) END), lambda piece: CASE \
         WHEN piece IN (mark, '[', '[]') THEN '[^\\s\\S]' WHEN left(piece, 1) = mark THEN crono_coded(piece[2:]) \
         WHEN piece = '%' THEN '.*' WHEN piece = '_' THEN '.' \
         WHEN left(piece, 1) = '[' THEN '[' || crono_class(piece[2:-2], mark) || ']' ELSE crono_coded(piece) END), '')",
    ),
    (
        "crono_find_pattern(pattern, x, padding)",
        "CASE WHEN NOT regexp_full_match(x, crono_pattern(pattern, '') || padding, 's') THEN 0 \
         ELSE 1 + length(regexp_extract(x, '(?s)^(' || CASE WHEN trim(pattern, '%') <> '' AND pattern[1] = '%' THEN '.*?' ELSE '' END \
         || ')' || crono_pattern(regexp_replace(pattern, '^%+', '%')[CASE WHEN pattern[1] = '%' AND trim(pattern, '%') <> '' THEN 2 ELSE 1 END:], '') \
         || padding || '$', 1)) END",
    ),
    // The characters 128 to 159 of the code page, where it differs from Unicode.
    (
        "crono_code_page()",
        "[8364, 129, 8218, 402, 8222, 8230, 8224, 8225, 710, 8240, 352, 8249, 338, 141, 381, 143, \
         144, 8216, 8217, 8220, 8221, 8226, 8211, 8212, 732, 8482, 353, 8250, 339, 157, 382, 376]",
    ),
    (
        "crono_code(x)",
        "CASE WHEN unicode(x) > 255 THEN coalesce(127 + list_position(crono_code_page(), unicode(x)), 63) ELSE unicode(x) END",
    ),
    (
        "crono_character(n)",
        "chr(CASE WHEN n BETWEEN 128 AND 159 THEN (crono_code_page())[n - 127] WHEN n BETWEEN 0 AND 255 THEN n END)",
    ),
    ("crono_first_unit(n)", "CASE WHEN n > 65535 THEN 55232 + n // 1024 ELSE n END"),
    ("crono_unit_digits(n)", "printf('%02X%02X', n % 256, n // 256)"),
    (
        "crono_narrow_digits(x)",
        "CASE WHEN strlen(x) = length(x) THEN hex(encode(x)) \
         ELSE array_to_string(list_transform(string_split(x, ''), lambda c: printf('%02X', crono_code(c))), '') END",
    ),
    (
        "crono_wide_digits(x)",
        "array_to_string(list_transform(regexp_extract_all(x, '(?s).'), lambda c: crono_unit_digits(crono_first_unit(unicode(c))) \
         || CASE WHEN unicode(c) > 65535 THEN crono_unit_digits(56320 + unicode(c) % 1024) ELSE '' END), '')",
    ),
    (
        "crono_narrow_text(x)",
        "array_to_string(list_transform(regexp_extract_all(hex(x), '..'), lambda b: crono_character(CAST('0x' || b AS INTEGER))), '')",
    ),
    ("crono_unit(digits)", "CAST('0x' || substr(digits || '00', 3, 2) || left(digits, 2) AS INTEGER)"),
    (
        "crono_wide_text(x)",
        "array_to_string(list_transform(regexp_extract_all(hex(x), '..D[89AB]....|....|..'), lambda b: chr(CASE WHEN length(b) = 8 \
         THEN (crono_unit(b) - 55232) * 1024 + crono_unit(b[5:]) % 1024 ELSE crono_unit(b) END)), '')",
    ),
    (
        "crono_read_hexadecimal(x, prefix)",
        "CASE WHEN regexp_full_match(x, prefix || '([0-9a-f][0-9a-f])*', 'i') THEN unhex(substr(x, length(prefix) + 1)) \
         WHEN x IS NOT NULL THEN error('Conversion failed: ''' || x || ''' is not hexadecimal') END",
    ),
    (
        "crono_read_guid(x)",
        "CASE WHEN regexp_matches(x, '(?i)^(\\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})') THEN left(ltrim(x, '{'), 36) \
         WHEN x IS NOT NULL THEN error('Conversion failed: ''' || x || ''' is not a uniqueidentifier') END",
    ),
];
