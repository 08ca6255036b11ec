//! Queries in T-SQL.

use super::{SQL_SERVER as SQL, SqlServer};
use crate::dialect::writer::{QuerySyntax, Recursion, listed_rows};
use crate::model::listed;
use crate::typed::{Hint, TableCall};

impl QuerySyntax for SqlServer {
    fn any_order(&self) -> &'static str {
        "ORDER BY (SELECT NULL)"
    }

    fn row_mark(&self) -> String {
        format!("ROW_NUMBER() OVER ({})", self.any_order())
    }

    fn query_options(&self, has_variables: bool, max_recursion: Option<u16>) -> String {
        let recompile = has_variables.then(|| "RECOMPILE".to_owned());
        match listed(recompile.into_iter().chain(max_recursion.map(|limit| format!("MAXRECURSION {limit}")))).as_str() {
            "" => String::new(),
            options => format!("\nOPTION ({options})"),
        }
    }

    fn paging(&self, order: Option<String>, skip: Option<String>, take: Option<String>) -> (String, String) {
        let Some(skip) = skip else {
            let top = take.map(|rows| format!(" TOP ({rows})"));
            return (top.unwrap_or_default(), order.map(|keys| format!("\nORDER BY {keys}")).unwrap_or_default());
        };
        let fetch = take.map(|rows| format!(" FETCH NEXT {rows} ROWS ONLY")).unwrap_or_default();
        (
            String::new(),
            format!("\nORDER BY {}\nOFFSET {skip} ROWS{fetch}", order.as_deref().unwrap_or("(SELECT NULL)")),
        )
    }

    fn nulls_lowest(&self, _: bool) -> &'static str {
        ""
    }

    fn apply(&self, source: &str, is_outer: bool) -> String {
        format!("{} APPLY {source}", if is_outer { "OUTER" } else { "CROSS" })
    }

    fn table_call(&self, call: &TableCall, arguments: &[String]) -> String {
        super::table_calls::table_call(call, arguments)
    }

    fn correlated_rows(&self, rows: Vec<String>) -> String {
        listed_rows(rows)
    }

    fn has_for_xml(&self) -> bool {
        true
    }

    fn table_hints(&self, hints: &[Hint]) -> String {
        let hint = |hint: &Hint| match hint {
            Hint::Word(word) => (*word).to_owned(),
            Hint::Index(index) if index.as_str().parse::<u32>().is_ok() => format!("INDEX({index})"),
            Hint::Index(index) => format!("INDEX({})", SQL.quote(index)),
        };
        if hints.is_empty() { String::new() } else { format!(" WITH ({})", listed(hints.iter().map(hint))) }
    }

    fn with_recursive(&self) -> &'static str {
        "WITH"
    }

    fn recursion(&self, Recursion { anchor, steps, .. }: &Recursion) -> String {
        format!("{anchor}\nUNION ALL\n{}", steps.join("\nUNION ALL\n"))
    }

    fn limits_recursion(&self) -> bool {
        true
    }

    fn next_depth(&self, depth: &str, _: u16) -> String {
        format!("{depth} + 1")
    }
}
