//! Helpers for text.

use super::{Helper, expression, procedure};

pub const HELPERS: &[Helper] = &[
    expression(
        "crono_fit(x text, size integer, tries boolean) RETURNS text",
        "SELECT CASE WHEN length(x) <= size THEN x
        WHEN crono_fail('Arithmetic overflow: ' || left(x, 40) || ' is too long', tries) THEN NULL END",
    ),
    expression(
        "crono_fit_or_star(x text, size integer) RETURNS text",
        "SELECT CASE WHEN length(x) > size THEN '*' ELSE x END",
    ),
    // The message of these three depends on the value, or the planner could raise it while it estimates rows.
    expression(
        "crono_uncut_text(x text, size integer, message text) RETURNS text",
        "SELECT CASE WHEN length(rtrim(x)) <= size THEN x WHEN crono_fail(message || left(x, 0), false) THEN NULL END",
    ),
    expression(
        "crono_uncut_bytes(x bytea, size integer, message text) RETURNS bytea",
        "SELECT CASE WHEN length(rtrim(x, decode('00', 'hex'))) <= size THEN x
        WHEN crono_fail(message || left(encode(x, 'hex'), 0), false) THEN NULL END",
    ),
    expression(
        "crono_uncut_integer(x bigint, high bigint, message text) RETURNS bigint",
        "SELECT CASE WHEN x BETWEEN 0 AND high THEN x
        WHEN crono_fail(message || left(CAST(x AS text), 0), false) THEN NULL END",
    ),
    expression(
        "crono_length(n bigint) RETURNS integer",
        "SELECT CASE WHEN n >= 0 THEN CAST(n AS integer)
        WHEN crono_fail('A length or an offset is negative: ' || CAST(n AS text), false) THEN NULL END",
    ),
    // ICU's capitals do not depend on the database's locale. SQL Server has none that is two letters.
    procedure(
        "crono_upper_each(x text) RETURNS text",
        r#"DECLARE
            whole text := upper(x COLLATE "und-x-icu");
        BEGIN
            IF length(whole) = length(x) THEN RETURN whole; END IF;
            RETURN (SELECT string_agg(CASE length(capital) WHEN 1 THEN capital ELSE letter END, '' ORDER BY place)
                FROM string_to_table(x COLLATE "C", NULL) WITH ORDINALITY AS letters (letter, place),
                    upper(letter COLLATE "und-x-icu") AS capital);
        END"#,
    ),
    expression(
        "crono_upper(x text) RETURNS text",
        r#"SELECT CASE WHEN octet_length(x) = length(x) THEN upper(x COLLATE "C") ELSE crono_upper_each(x) END"#,
    ),
    // ICU would give a dotted I two characters, and a sigma another form at the end of a word. SQL Server has no small
    // letter for the capital sharp s or for the sign of the kelvin.
    procedure(
        "crono_lower_each(x text) RETURNS text",
        r#"BEGIN
            x := translate(x COLLATE "C", chr(304) || chr(931), 'i' || chr(963));
            IF translate(x COLLATE "C", chr(7838) || chr(8490), '') = x THEN RETURN lower(x COLLATE "und-x-icu"); END IF;
            RETURN (SELECT string_agg(CASE WHEN ascii(letter) IN (7838, 8490) THEN letter COLLATE "und-x-icu" ELSE lower(letter COLLATE "und-x-icu") END, '' ORDER BY place)
                FROM string_to_table(x COLLATE "C", NULL) WITH ORDINALITY AS letters (letter, place));
        END"#,
    ),
    expression(
        "crono_lower(x text) RETURNS text",
        r#"SELECT CASE WHEN octet_length(x) = length(x) THEN lower(x COLLATE "C") ELSE crono_lower_each(x) END"#,
    ),
    expression(
        "crono_unaccented(x text) RETURNS text",
        r#"SELECT normalize(regexp_replace(normalize(x, NFD) COLLATE "C", '[\u0300-\u036f]', '', 'g'), NFC)"#,
    ),
    expression(
        "crono_replace(x text, part text, other text) RETURNS text",
        r#"SELECT replace(x COLLATE "C", part, other)"#,
    ),
    // `sharp` is the pattern that stands for `ss`.
    procedure(
        "crono_replace_any_case(x text, part text, other text, sharp text) RETURNS text",
        r#"DECLARE
            pattern text COLLATE "C" := regexp_replace(crono_lower(part) COLLATE "C", '([!-/:-@[-`{-~])', '\\\1', 'g');
        BEGIN
            IF pattern = '' THEN RETURN x; END IF;
            IF sharp <> 'ss' THEN pattern := replace(replace(pattern, chr(223), 'ss'), 'ss', sharp COLLATE "C"); END IF;
            RETURN regexp_replace(x COLLATE "und-x-icu", pattern, replace(other COLLATE "C", '\', '\\') COLLATE "und-x-icu", 'gi');
        END"#,
    ),
    // PostgreSQL finds no piece in empty text, and SQL Server finds one.
    expression(
        "crono_split(x text, separator text) RETURNS text[]",
        r#"SELECT CASE WHEN octet_length(x) = 0 THEN ARRAY[''] WHEN separator IS NOT NULL THEN string_to_array(x COLLATE "C", separator) END"#,
    ),
    expression(
        "crono_xml_text(x text) RETURNS text",
        r#"SELECT regexp_replace(replace(replace(replace(replace(x COLLATE "C", '&', '&amp;'), '<', '&lt;'), '>', '&gt;'),
        chr(13), '&#x0D;'), '^( *) $', '\1&#x20;')"#,
    ),
    expression(
        "crono_translate(x text, characters text, others text) RETURNS text",
        "SELECT CASE WHEN length(characters) = length(others) THEN translate(x, characters, others)
        WHEN crono_fail('The lists of translate differ in length: ' || characters || ' and ' || others, false) THEN NULL END",
    ),
    expression(
        "crono_stuff(x text, start integer, n integer, other text) RETURNS text",
        "SELECT CASE WHEN start BETWEEN 1 AND length(x) AND n >= 0
        THEN left(x, start - 1) || coalesce(other, '') || substr(x, start + least(n, length(x))) END",
    ),
    // Only whole copies count against the type's length.
    expression(
        "crono_repeat(x text, n integer, size integer) RETURNS text",
        "SELECT CASE WHEN n >= 0 THEN repeat(x, least(n, size / greatest(length(x), 1))) END",
    ),
    expression(
        "crono_quote(x text, opening text, closing text) RETURNS text",
        "SELECT CASE WHEN length(x) <= 128 THEN opening || crono_replace(x, closing, closing || closing) || closing END",
    ),
    expression(
        "crono_quote_at(x text, place integer) RETURNS text",
        r#"SELECT crono_quote(x, substr('[[((<<{{''"`', place, 1), substr(']]))>>}}''"`', place, 1))"#,
    ),
    expression(
        "crono_quote_with(x text, mark text) RETURNS text",
        r#"SELECT crono_quote_at(x, nullif(strpos('[]()<>{}''"`', left(mark, 1) COLLATE "C"), 0))"#,
    ),
    expression(
        "crono_find(part text, x text) RETURNS integer",
        r#"SELECT strpos(x COLLATE "C", part) * least(length(part), 1)"#,
    ),
    expression(
        "crono_find_from(part text, x text, start integer) RETURNS integer",
        "SELECT CASE WHEN start <= 1 THEN crono_find(part, x)
        ELSE coalesce(nullif(crono_find(part, substr(x, start)), 0) + start - 1, 0 * length(part || x) * start) END",
    ),
    expression(
        "crono_read_guid(x text, tries boolean) RETURNS uuid",
        r#"SELECT CASE WHEN x COLLATE "C" ~* '^([{][0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}[}]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})'
        THEN CAST(left(ltrim(x, '{'), 36) AS uuid)
        WHEN crono_fail('Conversion failed: ''' || x || ''' is not a uniqueidentifier', tries) THEN NULL END"#,
    ),
];
