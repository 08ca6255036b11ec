//! The aliases of tables. In `ORDER BY` and in a subquery, Trino takes the `Shop` of `Shop.Name` for a column if there is
//! one of that name, so each alias gets a name that no column has.

use std::collections::HashSet;

use crono_core::dialect::trino::words::{Words, token};
use crono_core::model::Name;

use super::SQL;

const ENDS_OF_TABLES: [&str; 9] = ["SELECT", "VALUES", "ON", "USING", "WHERE", "GROUP", "HAVING", "ORDER", "WITH"];

/// What the words at one depth of brackets are.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    Tables,
    /// The other clauses of a query.
    Query,
    /// Values in brackets, where a `FROM` belongs to a function.
    Values,
}

/// Returns the query with another name for each table's alias that follows an `AS`.
pub fn with_distinct_aliases(query: &str) -> String {
    let mut rest = query;
    let mut tokens = Vec::from_iter(std::iter::from_fn(|| {
        let (first, others) = rest.split_at(if rest.is_empty() { return None } else { token(rest) });
        rest = others;
        Some(first.to_owned())
    }));
    let words = Vec::from_iter((0..tokens.len()).filter(|&at| !Words::of(&tokens[at]).is_empty()));
    let word = |position: usize| Words::of(words.get(position).map_or("", |&at| &tokens[at]));
    let (mut clause, mut outer, mut defined, mut places) = (Clause::Values, Vec::new(), HashSet::new(), Vec::new());
    for (position, &at) in words.iter().enumerate() {
        let (before, this) = (word(position.wrapping_sub(1)), word(position));
        if this.is("(") {
            outer.push(clause);
            let holds_tables = clause == Clause::Tables && ["FROM", "JOIN", "("].iter().any(|it| before.is(it));
            clause = if holds_tables { Clause::Tables } else { Clause::Values };
        } else if this.is(")") {
            clause = outer.pop().unwrap_or(clause);
        } else if this.is("JOIN") || this.is("FROM") && !before.is("DISTINCT") && clause == Clause::Query {
            clause = Clause::Tables;
        } else if ENDS_OF_TABLES.iter().any(|it| this.is(it)) && !word(position + 1).is("ORDINALITY") {
            clause = Clause::Query;
        } else if let Some((name, _)) = this.name() {
            match clause {
                Clause::Tables if before.is("AS") && !this.is("OF") => drop(defined.insert(name.clone())),
                Clause::Query | Clause::Values if word(position + 1).is(".") && !before.is(".") => {}
                _ => continue,
            }
            places.push((at, name));
        }
    }
    for (at, name) in places.into_iter().filter(|(_, name)| defined.contains(name)) {
        tokens[at] = SQL.quote(&Name::new(format!("#{name}")));
    }
    tokens.concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_aliases_are_renamed() {
        let query = r#"SELECT s."s" AS s, extract(year FROM s.d), 's.x' FROM ("s"."V" AS "s" JOIN UNNEST(f(s.a)) WITH ORDINALITY AS u (s, n)
            ON s.a IS DISTINCT FROM u.s) WHERE EXISTS (SELECT 1 FROM s.b FOR VERSION AS OF 1, s.c c WHERE c.s = S.s) ORDER BY s.s"#;
        let expected = r##"SELECT "#s"."s" AS s, extract(year FROM "#s".d), 's.x' FROM ("s"."V" AS "#s" JOIN UNNEST(f("#s".a)) WITH ORDINALITY AS "#u" (s, n)
            ON "#s".a IS DISTINCT FROM "#u".s) WHERE EXISTS (SELECT 1 FROM s.b FOR VERSION AS OF 1, s.c c WHERE c.s = "#S".s) ORDER BY "#s".s"##;
        assert_eq!(super::with_distinct_aliases(query), expected);
    }
}
