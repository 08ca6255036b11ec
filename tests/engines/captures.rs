//! The answers that a real SQL Server gave, in `../shared/sql-server-answers`. They were captured by the mirek/bitsql
//! project (CC0 1.0), and are no part of this repository. `CRONO_TEST_ANSWERS` names another file of the same form.

mod operands;
mod values;

use std::path::{Path, PathBuf};
use std::{env, fs};

use crono::Error;
use crono_core::compile::{Compiler, Definition};
use crono_core::model::Engine;
use crono_core::project::Project;
use serde::Deserialize;

use crate::harness::Database;
use operands::Operands;

cases![answers_with_literals, answers_with_columns];

#[derive(Deserialize)]
struct Answer {
    expr: String,
    #[serde(rename = "type")]
    ty: Option<String>,
    /// The outer `None` is for a value that was not captured.
    #[serde(default, deserialize_with = "present")]
    value: Option<Option<String>>,
    error: Option<u32>,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

enum Verdict {
    Right,
    /// Crono gave an error where SQL Server gave a value.
    Refused(String),
    /// The manual lists this difference.
    Admitted(String),
    Wrong(String),
}

async fn answers_with_literals(db: &mut Database) {
    check(db, Operands::Literals).await;
}

async fn answers_with_columns(db: &mut Database) {
    check(db, Operands::Columns).await;
}

async fn check(db: &mut Database, operands: Operands) {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/sql-server-answers/answers.jsonl");
    let other = env::var_os("CRONO_TEST_ANSWERS").map(PathBuf::from);
    let Ok(lines) = fs::read_to_string(other.as_ref().unwrap_or(&usual)) else {
        assert!(env::var_os("CI").is_none() && other.is_none(), "the file of answers is missing");
        db.skipped = Some("../shared/sql-server-answers is absent");
        return;
    };
    db.config += "collation = 'SQL_Latin1_General_CP1_CI_AS'";
    let mut project = db.project();
    project.config.engines.0 = vec![db.engine];
    let (mut refused, mut admitted, mut wrong) = (0, 0, Vec::new());
    for (number, line) in (1..).zip(lines.lines()) {
        let answer: Answer = serde_json::from_str(line).unwrap();
        let verdict = judge(db, &project, &answer, operands).await;
        match verdict {
            Verdict::Right => continue,
            Verdict::Refused(_) => refused += 1,
            Verdict::Admitted(_) => admitted += 1,
            Verdict::Wrong(_) => wrong.push(number),
        }
        println!("{number}: {} is {verdict}", answer.expr);
    }
    let all = lines.lines().count();
    println!(
        "{} with {operands:?}: of {all}, {refused} refused, {admitted} admitted, {} wrong",
        db.engine,
        wrong.len()
    );
    if db.is_babelfish().await {
        let listed = include_str!("captures/babelfish.txt")
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("{operands:?}: ")));
        let listed: Vec<usize> = listed.flat_map(str::split_whitespace).map(|number| number.parse().unwrap()).collect();
        assert_eq!(wrong, listed);
    } else {
        assert_eq!(wrong, [0; 0], "these lines are wrong");
        assert!(refused * 100 <= all * 3, "{refused} are refused");
    }
}

async fn judge(db: &mut Database, project: &Project, answer: &Answer, operands: Operands) -> Verdict {
    let text = operands.query(&answer.expr);
    let outcome = Compiler::new(project).compile_query(Definition { name: "answer", text: &text, parameters: &[] });
    let Some(query) = outcome.query else {
        return if answer.error.is_some() {
            Verdict::Right
        } else {
            Verdict::Refused(outcome.diagnostics[0].message.clone())
        };
    };
    crate::tsql::record_query(project, &[], &query);
    let (ty, lacks_offsets) =
        (query.columns[0].ty, outcome.diagnostics.iter().any(|it| it.message.contains("keeps no offsets")));
    let value = match (db.fetch(&query).await, answer.error) {
        (Err(Error::Database { .. }), Some(_)) => return Verdict::Right,
        (Err(error @ Error::Database { .. }), None) => return Verdict::Refused(error.to_string().replace('\n', " ")),
        (Err(error), _) => return Verdict::Wrong(error.to_string()),
        (Ok(rows), Some(error)) => return Verdict::Wrong(format!("{rows:?} and not the error {error}")),
        (Ok(rows), None) => rows.concat(),
    };
    if let Some(expected) = answer.value.as_ref().map(|value| value.as_deref().unwrap_or("NULL"))
        && !values::is_same(&value, expected, ty)
    {
        let is_stored_otherwise = db.engine != Engine::SqlServer
            && (lacks_offsets || values::is_stored_otherwise(&value, expected, &answer.expr));
        let difference = format!("{value:?} and not {expected:?}");
        return if is_stored_otherwise { Verdict::Admitted(difference) } else { Verdict::Wrong(difference) };
    }
    if value == "NULL" && !query.columns[0].nullable {
        return Verdict::Wrong("inferred as never NULL".to_owned());
    }
    match &answer.ty {
        Some(expected) if expected.replace("numeric", "decimal") != ty.to_string() => {
            let difference = format!("of type {ty} and not {expected}");
            if values::is_folded_choice(&answer.expr, ty, expected) {
                Verdict::Admitted(difference)
            } else {
                Verdict::Wrong(difference)
            }
        }
        _ => Verdict::Right,
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Right => write!(formatter, "right"),
            Self::Refused(why) => write!(formatter, "REFUSED: {why}"),
            Self::Admitted(how) => write!(formatter, "ADMITTED: {how}"),
            Self::Wrong(how) => write!(formatter, "WRONG: {how}"),
        }
    }
}
