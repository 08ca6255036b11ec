//! Paging, lateral joins and the limit of a recursion. `refuse` names the function that raises an error.

pub fn paging(order: Option<String>, skip: Option<String>, take: Option<String>, refuse: &str) -> String {
    // A NULL count would be no limit at all.
    let required = |count: String| match count.parse::<u64>() {
        Ok(_) => count,
        Err(_) => format!("coalesce({count}, {refuse}('A number of rows cannot be NULL'))"),
    };
    let clauses = [("ORDER BY", order), ("LIMIT", take.map(required)), ("OFFSET", skip.map(required))];
    clauses.into_iter().filter_map(|(words, text)| Some(format!("\n{words} {}", text?))).collect()
}

pub fn nulls_lowest(descending: bool) -> &'static str {
    if descending { " NULLS LAST" } else { " NULLS FIRST" }
}

pub fn apply(source: &str, is_outer: bool) -> String {
    // Only a query can be lateral, and a stored table has no need to be.
    let lateral = if source.starts_with("(\n") || source.starts_with("(VALUES") { "LATERAL " } else { "" };
    if is_outer { format!("LEFT JOIN {lateral}{source} ON true") } else { format!("CROSS JOIN {lateral}{source}") }
}

pub fn next_depth(depth: &str, limit: u16, refuse: &str) -> String {
    let refusal = format!("{refuse}('The maximum recursion {limit} has been exhausted')");
    format!("CASE WHEN {depth} < {limit} THEN {depth} + 1 ELSE {refusal} END")
}
