//! The cases' own statements, as Trino reads them.

use regex_lite::Regex;

/// Trino spells some constants and statements in its own way, and compares no date with a text.
const REPLACEMENTS: [(&str, &str); 7] = [
    (r"([ (])N'", "$1'"),
    (r"(ALTER TABLE \S+ ADD) (\w*[a-z])", "$1 COLUMN $2"),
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
