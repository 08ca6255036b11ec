//! How a run goes, while it goes: spinners on a terminal, and a line for each load in a pipe.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::output::{Form, Output, printable, warn};
use crate::pipeline::{Options, Progress};

const TICK: Duration = Duration::from_millis(100);
/// How often a log hears of a long copy.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Display {
    output: Output,
    bars: MultiProgress,
    /// The whole run's bar has no name.
    by_load: Arc<Mutex<HashMap<String, ProgressBar>>>,
}

impl Display {
    pub fn new(output: &Output) -> Self {
        Self { output: output.clone(), bars: MultiProgress::new(), by_load: Arc::default() }
    }

    pub fn attach(&self, options: Options) -> Options {
        let (display, last_line) = (self.clone(), Mutex::new(Instant::now()));
        options.on_progress(move |progress| match (display.output.form, progress) {
            (Form::Terminal, progress) => display.draw(progress),
            (Form::Plain, Progress::Ended { outcome: Some(outcome), .. }) => {
                display.output.write(&printable(&format!("{outcome}\n")))
            }
            (Form::Plain, Progress::Copying { load, copied }) => {
                let mut last_line = last_line.lock().unwrap_or_else(PoisonError::into_inner);
                if last_line.elapsed().min(copied.duration) >= BETWEEN_LINES {
                    *last_line = Instant::now();
                    warn(&format!("{load}: so far {copied}"));
                }
            }
            (Form::Plain | Form::Json, _) => {}
        })
    }

    pub fn clear(&self) {
        self.by_load.lock().unwrap_or_else(PoisonError::into_inner).drain().for_each(|(_, bar)| bar.finish_and_clear());
    }

    fn draw(&self, progress: Progress) {
        let mut by_load = self.by_load.lock().unwrap_or_else(PoisonError::into_inner);
        match progress {
            Progress::Chosen { loads } => {
                let bar = self.bar("{bar:30} {pos}/{len} loads, {elapsed}");
                bar.set_length(loads as u64);
                by_load.insert(String::new(), bar);
            }
            Progress::Step { load, step } => {
                let spinner = || self.bar("{spinner} {prefix:.bold} {msg} {elapsed:.dim}").with_prefix(load.to_owned());
                by_load.entry(load.to_owned()).or_insert_with(spinner).set_message(step.to_owned());
            }
            Progress::Copying { load, copied } => {
                by_load.get(load).iter().for_each(|bar| bar.set_message(printable(&copied.to_string())));
            }
            Progress::Ended { load, .. } => {
                by_load.remove(load).iter().for_each(ProgressBar::finish_and_clear);
                by_load.get("").iter().for_each(|bar| bar.inc(1));
            }
        }
    }

    fn bar(&self, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = self.bars.add(ProgressBar::no_length().with_style(style));
        bar.enable_steady_tick(TICK);
        bar
    }
}
