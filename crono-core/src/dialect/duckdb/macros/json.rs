//! Macros for JSON. SQL Server gives each value as it is written, and DuckDB's own functions would rewrite it.
//!
//! So a fragment is looked up in an *index* of the document, which has the same shape. There each value is an object
//! with the positions of its first and its last token, `s` and `e`, and with its own members in `v`.

pub const MACROS: &[(&str, &str)] = &[
    (
        "crono_json_document(x)",
        r"CASE WHEN regexp_matches(x, '^\s*[\[{]') AND json_valid(x) THEN x WHEN x IS NOT NULL THEN error('JSON text is not properly formatted') END",
    ),
    (
        "crono_json_missing(x, is_strict)",
        "CASE WHEN is_strict = 1 AND x IS NOT NULL THEN error('The strict JSON path finds no value of that kind') END",
    ),
    // The characters 1 and 2 mark the numbers, which no string of a valid document can hold.
    (
        "crono_json_quoted_numbers(x)",
        r#"translate(replace(regexp_replace(x, '("(?:[^"\\]|\\.)*")|(-?\d[\d.eE+-]*)', '\1' || chr(1) || '\2' || chr(2), 'g'), chr(1) || chr(2), ''), chr(1) || chr(2), '""')"#,
    ),
    (
        "crono_json_value(x, path, is_strict, longest)",
        "list_transform([x], lambda document: list_transform([json_extract(crono_json_quoted_numbers(crono_json_document(document)), path)], \
         lambda found: CASE WHEN json_type(found) = 'NULL' THEN NULL \
         WHEN json_type(found) IN ('VARCHAR', 'BOOLEAN') AND length(json_extract_string(found, '$')) <= longest THEN json_extract_string(found, '$') \
         ELSE crono_json_missing(document, is_strict) END)[1])[1]",
    ),
    ("crono_json_tokens(x)", r#"regexp_extract_all(x, '"(?:[^"\\]|\\.)*"(?:\s*:)?|[\[\]{},]|\s+|[^\[\]{},"\s]+')"#),
    (
        "crono_json_index(tokens)",
        r#"array_to_string(list_transform(tokens, lambda token, place: CASE WHEN token IN ('{', '[') THEN '{"s":' || place || ',"v":' || token
        WHEN token IN ('}', ']') THEN token || ',"e":' || place || '}' WHEN ends_with(token, ':') OR regexp_matches(token, '^[,\s]') THEN token
        ELSE '{"s":' || place || ',"e":' || place || '}' END), '')"#,
    ),
    (
        "crono_json_span(tokens, entry)",
        "array_to_string(tokens[CAST(json_extract(entry, '$.s') AS BIGINT):CAST(json_extract(entry, '$.e') AS BIGINT)], '')",
    ),
    (
        "crono_json_query(x, path, is_strict)",
        r#"list_transform([crono_json_tokens(crono_json_document(x))], lambda pieces: list_transform(
        [json_extract(crono_json_index(pieces), regexp_replace(path, '(\."[^"]*"|\[\d+\])', '.v\1', 'g'))], lambda found:
        CASE WHEN json_exists(found, '$.v') THEN crono_json_span(pieces, found) WHEN crono_json_span(pieces, found) = 'null' THEN NULL
        ELSE crono_json_missing(pieces, is_strict) END)[1])[1]"#,
    ),
    (
        "crono_json_members(x)",
        "list_transform([crono_json_tokens(x)], lambda pieces: list_transform([json_extract(crono_json_index(pieces), '$.v')], lambda members: \
         list_transform(list_zip(json_keys(members), list_concat(json_extract(members, '$.*'), json_extract(members, '$[*]'))), lambda member, number: \
         struct_pack(name := coalesce(member[1], CAST(number - 1 AS VARCHAR)), written := crono_json_span(pieces, member[2]))))[1])[1]",
    ),
];
