//! Checking queries against their expected rows, and their types against the engine's.

use crono_core::model::{CompiledQuery, Engine, Family, SqlType, listed};

use super::Database;

impl Database {
    /// Each query must give these rows, in this order only if it ends in `ORDER BY`. They are written
    /// with `|` between values and `; ` between rows.
    pub async fn check_answers(&mut self, loads: &[&str], cases: &[(&str, &str)]) {
        let mut faults = Vec::new();
        for &(text, expected) in cases {
            let query = match self.try_compile_query(text, loads) {
                Err(message) if message.contains("Trino cannot") => {
                    self.skipped = Some("some of its queries do not compile for Trino, and the others are right");
                    continue;
                }
                query => query.unwrap_or_else(|message| panic!("{message}")),
            };
            let mut expected: Vec<&str> = expected.split("; ").filter(|row| !row.is_empty()).collect();
            let is_ordered = text.rfind("ORDER BY").is_some_and(|at| {
                !text[at..].contains("SELECT") && text[at..].matches(')').count() <= text[at..].matches('(').count()
            });
            match self.fetch(&query).await {
                Ok(mut rows) => {
                    if !is_ordered {
                        rows.sort();
                        expected.sort();
                    }
                    faults.extend((rows != expected).then(|| format!("{text}\n  gave {}", rows.join("; "))));
                    faults.extend(self.type_faults(&query).await.into_iter().map(|fault| format!("{text}\n  {fault}")));
                }
                Err(error) => {
                    faults.push(format!("{text}\n  {error}\n{}", super::select_of(&mut query.clone(), self.engine)))
                }
            }
        }
        assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
    }

    /// The columns whose inferred type is not the one that the engine gives the query. The question
    /// takes the query's place in its program, whose transaction is then rolled back.
    async fn type_faults(&mut self, query: &CompiledQuery) -> Vec<String> {
        let mut question = query.clone();
        let sql = super::select_of(&mut question, self.engine);
        let last_statement = sql.rfind(";\n").map_or(0, |at| at + 2);
        if self.engine == Engine::DuckDb {
            sql.insert_str(last_statement, "SELECT column_type FROM (DESCRIBE ");
            sql.insert(sql.len() - 1, ')');
        } else if self.engine == Engine::Trino {
            let names = Vec::from_iter((0..query.columns.len()).map(|at| format!("column_{at}")));
            let types = listed(names.iter().map(|name| format!("typeof(arbitrary({name}))")));
            sql.insert_str(last_statement, &format!("SELECT ty FROM (SELECT ARRAY[{types}] AS types FROM ("));
            sql.insert_str(sql.len() - 1, &format!(") AS q ({})), UNNEST(types) AS u (ty)", listed(names)));
        } else if self.engine == Engine::Postgres {
            // The columns get names of their own, since the query's may repeat.
            let names = listed((0..query.columns.len()).map(|at| format!("column_{at}")));
            sql.insert_str(last_statement, &format!("CREATE TEMP TABLE described ({names}) AS "));
            *sql += "\nSELECT typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid \
                WHERE attrelid = 'described'::regclass AND attnum > 0 ORDER BY attnum;";
        } else {
            // Nested clauses are indented, so this is where the outermost select list ends.
            let ends = ["\nFROM ", "\nWHERE ", "\nUNION", "\nEXCEPT", "\nINTERSECT", "\nORDER ", "\nOPTION ", ";"];
            let end = ends.iter().filter_map(|end| sql[last_statement..].find(end)).min().unwrap();
            sql.insert_str(last_statement + end, " INTO dbo.described");
            *sql += "\nSELECT TYPE_NAME(system_type_id) FROM sys.columns WHERE object_id = OBJECT_ID('dbo.described') ORDER BY column_id;";
        }
        let reported = self.fetch(&question).await.unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(reported.len(), query.columns.len());
        let wrong = query.columns.iter().zip(reported).filter(|(column, reported)| !self.agrees(column.ty, reported));
        wrong
            .map(|(column, reported)| {
                format!("{} is inferred as {}, and reported as {reported}", column.name, column.ty)
            })
            .collect()
    }

    /// A query asks for money as a decimal and for all text as Unicode. Babelfish keeps no sizes for
    /// computed columns, so a T-SQL engine is asked for the type's name alone.
    fn agrees(&self, inferred: SqlType, reported: &str) -> bool {
        let asked =
            if inferred.family() == Family::Money { SqlType::Decimal { precision: 19, scale: 4 } } else { inferred };
        let name = self.engine.dialect().type_name(asked);
        match self.engine {
            Engine::DuckDb => name == reported,
            Engine::Trino if asked.is_text() => reported.starts_with("varchar"),
            Engine::Trino => name.replace(' ', "") == reported.replace(' ', ""),
            Engine::Postgres if asked.is_text() => matches!(reported, "text" | "varchar"),
            Engine::Postgres => {
                let aliases = [
                    ("bool", "boolean"),
                    ("int2", "smallint"),
                    ("int4", "integer"),
                    ("int8", "bigint"),
                    ("float4", "real"),
                    ("float8", "double precision"),
                ];
                let alias = aliases.iter().find(|(short, _)| *short == reported);
                name.split('(').next() == Some(alias.map_or(reported, |(_, long)| long))
            }
            _ if asked.is_text() => matches!(reported, "nvarchar" | "nchar"),
            _ => name.split('(').next() == Some(&reported.replace("numeric", "decimal")),
        }
    }
}
