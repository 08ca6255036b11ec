//! The statements that define a view, which depend on the schema that a run puts it in.

use super::tokens::token_length;
use crate::model::{Engine, Name, Table, TableName};

/// A view's definition for one engine.
pub struct ViewSql {
    pub name: TableName,
    /// The query calls these. Those of a load end with its session, so a view keeps its own in its schema.
    pub helpers: Vec<Helper>,
    /// This follows `CREATE` or a word like it.
    definition: String,
}

pub struct Helper {
    /// The engine calls it a `FUNCTION`, a `MACRO` or a `COLLATION`.
    pub kind: &'static str,
    pub name: TableName,
    pub creation: String,
}

const HELPER_PREFIX: &str = "crono_";

impl ViewSql {
    /// `batches` are those of the program's statement for the view. Returns None if there are none.
    pub fn of(engine: Engine, view: &Table, batches: &[String]) -> Option<Self> {
        let ((query, helpers), dialect) = (batches.split_last()?, engine.dialect());
        let schema = format!("{}.", dialect.quote(&view.name.schema));
        let helper = |sql: &String| {
            let (heading, rest) = sql.split_at(sql.find(HELPER_PREFIX)?);
            let kind = ["FUNCTION", "MACRO"].into_iter().find(|kind| heading.contains(kind))?;
            let name = TableName { table: Name::new(rest.split(['(', ' ']).next()?), ..view.name.clone() };
            // A function's body is one constant. It holds none of the user's text, but it gains the schema's name.
            let tag = Name::unused("body", |tag| schema.contains(&format!("${tag}$")));
            let creation = match engine {
                Engine::Postgres => sql.replace("$body$", &format!("${tag}$")).replace("pg_temp.", &schema),
                Engine::DuckDb | Engine::SqlServer | Engine::Trino => {
                    qualified(&sql.replacen("TEMP ", "", 1), engine, &schema)
                }
            };
            Some(Helper { kind, name, creation })
        };
        let columns = dialect.names(view.columns.iter().map(|column| &column.name));
        let definition =
            format!("VIEW {} ({columns}) AS\n{};", dialect.table(&view.name), qualified(query, engine, &schema));
        Some(Self { name: view.name.clone(), helpers: helpers.iter().map(helper).collect::<Option<_>>()?, definition })
    }

    /// Returns the statement that begins with these words, such as `CREATE OR REPLACE`.
    pub fn statement(&self, words: &str) -> String {
        format!("{words} {}", self.definition)
    }

    /// Returns all that a first run sends.
    pub fn listed(self) -> Vec<String> {
        let creation = self.statement("CREATE");
        self.helpers.into_iter().map(|helper| helper.creation).chain([creation]).collect()
    }
}

/// Puts the schema before each helper's name. The user's own names and texts are in quotes, and stay as they are.
fn qualified(sql: &str, engine: Engine, schema: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(sql.len()), sql);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, engine));
        rest = after;
        match (engine, after.strip_prefix('.')) {
            (Engine::Postgres, Some(name)) if token == "pg_temp" => (result, rest) = (result + schema, name),
            (Engine::DuckDb, _) if token.starts_with(HELPER_PREFIX) && after.starts_with('(') => {
                result = result + schema + token
            }
            _ => result += token,
        }
    }
    result
}
