//! Reads the files of `scripts/`. Each has one procedure, its runs, and the rows that were worked out for them.
//!
//! A line that starts with `-->` holds a direction, and the lines up to the next one are its body.
//!
//! | Direction | Meaning |
//! |---|---|
//! | `tables` | The body creates tables, beside those of `tables.sql` that the script names. |
//! | `declare` | The body goes in the snapshot alone. |
//! | `helper` | The body creates a procedure that the load calls. |
//! | `procedure` | The body is the load. |
//! | `not on ENGINES: REASON` | The script is skipped there. `babelfish` counts as an engine. |
//! | `no twin: REASON` | The load is not also run as a stored procedure. |
//! | `execute SQL` | Every engine runs this SQL as it is. |
//! | `fill TABLE ROWS` | These rows of a `VALUES` list replace the table's. |
//! | `file NAME` | The body becomes this file of the CSV source, whose schema is `landing`. |
//! | `run NAME=VALUE ...` | The run succeeds. Its report has exactly the lines of the body, if there is one. |
//! | `fail NAME=VALUE ...` | The run fails, and its error has each line of the body. |
//! | `plan NAME=VALUE ...` | A dry run finds the counts in the body, or `none` or `fails`, and changes no table. |
//! | `rows SQL` | The query gives the body's rows in any order, with `; ` or a line break between them. |

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Script {
    pub tables: String,
    pub declarations: String,
    pub helpers: Vec<String>,
    pub procedure: String,
    /// Each names some engines, and says why they cannot show the script.
    pub exclusions: Vec<(String, String)>,
    pub reason_for_no_twin: Option<String>,
    /// Each step has the number of its line.
    pub steps: Vec<(usize, Step)>,
}

pub enum Step {
    Execute(String),
    Fill { table: String, rows: String },
    File { name: String, contents: String },
    Run { arguments: Arguments, ending: Ending },
    Plan { arguments: Arguments, counts: String },
    Rows { query: String, rows: Vec<String> },
}

pub enum Ending {
    Success { report: Vec<String> },
    Failure { parts: Vec<String> },
}

pub type Arguments = Vec<(String, String)>;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engines/procedures")
}

pub fn names() -> Vec<String> {
    let paths = fs::read_dir(folder().join("scripts")).unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<String> = paths.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

impl Script {
    pub fn read(name: &str) -> Self {
        let text = fs::read_to_string(folder().join(format!("scripts/{name}.sql"))).unwrap();
        let mut script = Self { tables: shared_tables(&text), ..Self::default() };
        let lines: Vec<&str> = text.lines().collect();
        for (position, line) in lines.iter().enumerate() {
            let Some(direction) = line.strip_prefix("--> ") else { continue };
            let body = lines[position + 1..].iter().copied().take_while(|line| !line.starts_with("--> "));
            let step = script.follow(direction, body.collect::<Vec<_>>().join("\n").trim());
            script.steps.extend(step.map(|step| (position + 1, step)));
        }
        let has_rows = script.steps.iter().any(|(_, step)| matches!(step, Step::Rows { .. }));
        assert!(has_rows, "{name} checks no rows");
        script
    }

    /// Returns None for a direction that describes the whole script.
    fn follow(&mut self, direction: &str, body: &str) -> Option<Step> {
        let (verb, rest) = halves(direction, " ");
        let lines = || body.lines().filter(|line| !line.starts_with("--") && !line.is_empty()).map(str::to_owned);
        let arguments = || rest.split_whitespace().map(|argument| halves(argument, "=")).collect();
        match verb.as_str() {
            "tables" => self.tables += body,
            "declare" => self.declarations += body,
            "helper" => self.helpers.push(body.to_owned()),
            "procedure" => self.procedure = body.to_owned(),
            "not" => self.exclusions.push(halves(&rest, ": ")),
            "no" => self.reason_for_no_twin = Some(halves(&rest, ": ").1),
            "execute" => return Some(Step::Execute(rest)),
            "fill" => {
                let (table, rows) = halves(&rest, " ");
                return Some(Step::Fill { table, rows });
            }
            "file" => return Some(Step::File { name: rest, contents: format!("{body}\n") }),
            "run" => {
                let ending = Ending::Success { report: lines().collect() };
                return Some(Step::Run { arguments: arguments(), ending });
            }
            "fail" => {
                let ending = Ending::Failure { parts: lines().collect() };
                return Some(Step::Run { arguments: arguments(), ending });
            }
            "plan" => return Some(Step::Plan { arguments: arguments(), counts: lines().collect() }),
            "rows" => {
                let rows = lines().flat_map(|line| line.split("; ").map(str::to_owned).collect::<Vec<_>>()).collect();
                return Some(Step::Rows { query: rest, rows });
            }
            _ => panic!("`{direction}` is no direction"),
        }
        None
    }
}

fn halves(text: &str, separator: &str) -> (String, String) {
    let (first, second) = text.split_once(separator).unwrap_or((text, ""));
    (first.to_owned(), second.to_owned())
}

/// Returns the definitions in `tables.sql` of the tables that the script names.
fn shared_tables(script: &str) -> String {
    let script = script.replace(['[', ']'], "");
    let words: Vec<&str> = script.split(|letter: char| !letter.is_alphanumeric() && letter != '.').collect();
    let text = fs::read_to_string(folder().join("tables.sql")).unwrap();
    let definitions = text.split("CREATE TABLE ").skip(1);
    let named = definitions.filter(|definition| words.contains(&halves(definition, " ").0.as_str()));
    named.map(|definition| format!("CREATE TABLE {definition}")).collect()
}
