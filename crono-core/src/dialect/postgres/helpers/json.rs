//! Helpers for JSON. The type `json` keeps each value as it is written, as SQL Server does.

use super::{Helper, deferred};

pub const HELPERS: &[Helper] = &[
    // PostgreSQL's own operator takes the last of the members that share a name, and SQL Server the first.
    deferred(
        "crono_json_at(x text, path text) RETURNS json",
        r#"DECLARE
            found json := x;
            step text[];
        BEGIN
            IF json_typeof(found) NOT IN ('object', 'array') THEN
                PERFORM crono_fail('JSON text is not properly formatted', false);
            END IF;
            FOR step IN SELECT regexp_matches(path COLLATE "C", '[.]"([^"]*)"|\[([0-9]+)\]', 'g') LOOP
                IF step[1] IS NULL THEN
                    found := found -> CAST(step[2] AS integer);
                ELSIF json_typeof(found) = 'object' THEN
                    found := (SELECT m.value FROM json_each(found) AS m WHERE m.key = step[1] LIMIT 1);
                ELSE
                    RETURN NULL;
                END IF;
            END LOOP;
            RETURN found;
        END"#,
    ),
    deferred(
        "crono_json_missing(is_strict integer) RETURNS text",
        "BEGIN RETURN crono_fail('The strict JSON path finds no value of that kind', is_strict = 0); END",
    ),
    deferred(
        "crono_json_value(x text, path text, is_strict integer, longest integer) RETURNS text",
        "DECLARE
            found json := crono_json_at(x, path);
        BEGIN
            RETURN CASE WHEN json_typeof(found) = 'null' THEN NULL
                WHEN json_typeof(found) NOT IN ('object', 'array') AND length(found #>> '{}') <= longest THEN found #>> '{}'
                ELSE crono_json_missing(is_strict) END;
        END",
    ),
    deferred(
        "crono_json_query(x text, path text, is_strict integer) RETURNS text",
        r"DECLARE
            found json := crono_json_at(x, path);
        BEGIN
            RETURN CASE WHEN json_typeof(found) IN ('object', 'array') THEN btrim(CAST(found AS text), E' \t\r\n')
                WHEN json_typeof(found) = 'null' THEN NULL ELSE crono_json_missing(is_strict) END;
        END",
    ),
    deferred(
        "crono_json_members(x text) RETURNS TABLE (name text, written text)",
        "BEGIN
            IF left(x, 1) = '{' THEN
                RETURN QUERY SELECT m.key, CAST(m.value AS text) FROM json_each(CAST(x AS json)) AS m;
            ELSE
                RETURN QUERY SELECT CAST(m.place - 1 AS text), CAST(m.value AS text)
                    FROM json_array_elements(CAST(x AS json)) WITH ORDINALITY AS m (value, place);
            END IF;
        END",
    ),
];
