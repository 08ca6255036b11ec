//! How soon `crono lsp` reports on an edit, against a cold `crono check`.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use lsp_server::{Message, Notification};
use serde_json::json;
use tempfile::TempDir;

use crate::Options;
use crate::crates::{FORMS, Form, LOADS, file_of_load, write_crate};
use crate::programs::time;
use crate::results::Results;

/// The server has done all its work by this long after an edit, so that the next edit meets it idle.
const REST: Duration = Duration::from_millis(1500);

/// The load after this one reads its target. In macros, the two are in one file.
const EDITED: usize = LOADS / 2;

struct Server {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(mut command: Command) -> Result<Self> {
        let mut process = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).context("the server has no pipes")?;
        Ok(Self { process, input, output: BufReader::new(output) })
    }

    /// Returns the seconds from an edit until some diagnostics have these words.
    fn edit(&mut self, path: &Path, text: &str, words: &str) -> Result<f64> {
        let document = json!({ "uri": format!("file://{}", path.display()), "version": 1 });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        let started = Instant::now();
        Message::from(Notification::new("textDocument/didChange".to_owned(), params)).write(&mut self.input)?;
        loop {
            let message = Message::read(&mut self.output)?.context("the server has ended")?;
            if matches!(message, Message::Notification(it) if it.params.to_string().contains(words)) {
                return Ok(started.elapsed().as_secs_f64());
            }
        }
    }
}

/// Returns, for each round, the seconds of a cold check, of a mistake in the edited load, and of one in its reader.
fn measure(form: Form, loads: usize, rounds: u64) -> Result<Vec<[f64; 3]>> {
    let (folder, program) = (TempDir::new()?, std::env::current_exe()?.with_file_name("crono"));
    write_crate(folder.path(), form, loads)?;
    let (mut server, mut seconds) = (Server::start(Command::new(&program))?, Vec::new());
    // The first round opens the crate, and does not count.
    for round in 0..=rounds {
        let cold = time(Command::new(&program).arg("check").current_dir(folder.path()))?.seconds;
        let ((name, text), wrong) = (file_of_load(form, EDITED, round), format!("Wrong{round}"));
        let path = folder.path().join(name);
        let own = server.edit(&path, &text.replacen("t.Born", &format!("t.{wrong}"), 1), &wrong)?;
        sleep(REST);
        let renamed = text.replacen("t.Name,", "t.Name Renamed,", 1);
        let reader = server.edit(&path, &renamed, &format!("`dwh.T{EDITED}` has no column `Name`"))?;
        sleep(REST);
        seconds.push([cold, own, reader]);
    }
    server.process.kill().and_then(|()| server.process.wait())?;
    Ok(seconds.split_off(1))
}

pub fn run(options: &Options, results: &mut Results) -> Result<()> {
    for (form, name) in FORMS {
        let usual = measure(form, LOADS, options.rounds)?;
        for (loads, rounds) in [(LOADS, usual.clone()), (10 * LOADS, measure(form, 10 * LOADS, options.rounds)?)] {
            for (at, whose) in [(1, "the edited load"), (2, "its reader")] {
                let pairs = Vec::from_iter(rounds.iter().zip(&usual).map(|(own, usual)| (own[at], usual[0])));
                let what = format!("{loads} loads in {name}: the diagnostics of {whose}, to `crono check` of {LOADS}");
                results.note_ratio(what, &pairs);
            }
        }
    }
    Ok(())
}
