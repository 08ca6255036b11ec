//! The `ORDER BY` of a query. There Trino takes the `s` of `s."K"` for a column of the result, if one has that name.

use crono_core::dialect::trino::words::Words;
use crono_core::model::listed;

/// Returns each sort key with its direction, and the clauses that follow them.
pub fn sort_keys<'a>(clauses: Words<'a>) -> (Vec<(Words<'a>, Words<'a>)>, Words<'a>) {
    let Some((keys, rest)) = clauses.after("ORDER BY").map(|keys| keys.until(&["OFFSET", "LIMIT"])) else {
        return (Vec::new(), clauses);
    };
    (keys.split(",").into_iter().map(|key| key.until(&["DESC", "NULLS"])).collect(), rest)
}

/// Returns the query, which now sorts by the position of each key that is one of its items.
pub fn sorted_by_positions(query: Words) -> String {
    let (select, clauses) = query.until(&["ORDER"]);
    let list = select.around("SELECT").1.map(|list| list.after("DISTINCT").unwrap_or(list).until(&["FROM", "WHERE"]).0);
    let items = Vec::from_iter(list.unwrap_or_default().split(",").into_iter().map(|item| item.around("AS").0.text()));
    let (keys, rest) = sort_keys(clauses);
    if keys.is_empty() || items.iter().any(|item| item.ends_with('*')) {
        return query.text().to_owned();
    }
    let key = |(value, direction): (Words, Words)| {
        let position = items.iter().position(|item| *item == value.text() && item.contains(".\""));
        format!("{} {}", position.map_or_else(|| value.text().to_owned(), |at| (at + 1).to_string()), direction.text())
    };
    format!("{}\nORDER BY {}\n{}", select.text(), listed(keys.into_iter().map(key)), rest.text())
}
