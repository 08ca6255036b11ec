//! The cases' own statements, as Trino reads them.

use regex_lite::Regex;

/// Trino reads no `T` in a time and no `0x`, compares no date with a text, and cannot truncate an Iceberg table.
const REPLACEMENTS: [(&str, &str); 5] = [
    (r"('\d{4}-\d\d-\d\d)T(\d\d:)", "$1 $2"),
    (r"([<>]=? )('\d{4}-\d\d-\d\d[^']*')", "${1}TIMESTAMP $2"),
    (r"((?:WHERE|AND|OR|WHEN) [\w.]+ = )('\d{4}-\d\d-\d\d[^']*')", "${1}TIMESTAMP $2"),
    (r"([ (])0x([0-9A-Fa-f]*)", "${1}X'$2'"),
    ("TRUNCATE TABLE", "DELETE FROM"),
];

pub fn respelled(sql: &str) -> String {
    let replace = |sql: String, (pattern, new)| Regex::new(pattern).unwrap().replace_all(&sql, new).into_owned();
    REPLACEMENTS.into_iter().fold(sql.to_owned(), replace)
}
