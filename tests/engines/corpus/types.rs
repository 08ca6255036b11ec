//! The types that an engine gives to a query's columns.

use crono_core::model::{CompiledQuery, Engine, Family, SqlType, listed};

use crate::harness::{Database, select_of};

/// The type of each column as the engine has it: in full on DuckDB and Trino, and elsewhere without its size.
pub async fn reported_types(db: &mut Database, query: &CompiledQuery) -> Vec<String> {
    let mut query = query.clone();
    let width = query.columns.len();
    let select = select_of(&mut query, db.engine);
    let types: Vec<String> = match db.engine {
        Engine::DuckDb => {
            *select = format!("SELECT typeof(COLUMNS(*)) FROM ({}) LIMIT 1;", select.trim_end_matches(';'));
            db.fetch(&query).await.unwrap().concat().split('|').map(str::to_owned).collect()
        }
        Engine::Postgres => {
            let names: Vec<String> = (0..width).map(|at| format!("c{at}")).collect();
            let types: Vec<String> = names.iter().map(|name| format!("CAST(pg_typeof({name}) AS text)")).collect();
            let rows = select.trim_end_matches(';');
            *select = format!("SELECT {} FROM ({rows}) AS q ({}) LIMIT 1;", types.join(", "), names.join(", "));
            query.columns.iter_mut().for_each(|column| column.ty = SqlType::LONG_TEXT);
            let types = db.fetch(&query).await.unwrap().concat();
            types.split('|').map(|ty| if ty.starts_with("character") { "text" } else { ty }.to_owned()).collect()
        }
        Engine::Trino => {
            let names = Vec::from_iter((0..width).map(|at| format!("c{at}")));
            let types = listed(names.iter().map(|name| format!("typeof(arbitrary({name}))")));
            *select = format!("SELECT {types} FROM ({}) AS q ({});", select.trim_end_matches(';'), listed(names));
            query.columns.iter_mut().for_each(|column| column.ty = SqlType::LONG_TEXT);
            let types = db.fetch(&query).await.unwrap().concat().replace(", ", ",");
            types.split('|').map(|ty| if ty.starts_with("varchar") { "varchar" } else { ty }.to_owned()).collect()
        }
        // A query is rolled back, and the table with it.
        Engine::SqlServer => {
            select.insert_str(select.rfind("\nFROM ").unwrap(), "\nINTO dbo.Reported");
            *select += "\nSELECT DATA_TYPE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 'Reported' ORDER BY ORDINAL_POSITION;";
            let types = db.fetch(&query).await.unwrap();
            types.iter().map(|ty| ty.replace("numeric", "decimal").replace('"', "")).collect()
        }
    };
    assert_eq!(types.len(), width);
    types
}

pub fn engine_type(engine: Engine, ty: SqlType) -> String {
    let name = engine.dialect().type_name(ty);
    match engine {
        Engine::DuckDb => name.replace("TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"),
        Engine::Trino => name.replace(", ", ","),
        Engine::Postgres => match ty {
            _ if ty.is_text() => "text",
            SqlType::Time(_) => "time without time zone",
            SqlType::SmallDateTime | SqlType::DateTime | SqlType::DateTime2(_) => "timestamp without time zone",
            SqlType::DateTimeOffset(_) => "timestamp with time zone",
            _ => name.split('(').next().unwrap(),
        }
        .to_owned(),
        // A query casts these for the driver's sake.
        Engine::SqlServer if ty.family() == Family::Money => "decimal".to_owned(),
        Engine::SqlServer if ty.is_text() && !ty.is_unicode() => "nvarchar".to_owned(),
        Engine::SqlServer => name.split('(').next().unwrap().replace("numeric", "decimal"),
    }
}
