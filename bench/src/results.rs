//! What was measured, as Markdown.

use std::fmt;

use crono_core::model::Engine;

use crate::site::Timed;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    First,
    NoChange,
    SmallChurn,
    LargeChurn,
}

impl Work {
    pub const ALL: [Self; 4] = [Self::First, Self::NoChange, Self::SmallChurn, Self::LargeChurn];

    pub fn name(self) -> &'static str {
        match self {
            Self::First => "First load",
            Self::NoChange => "No change",
            Self::SmallChurn => "2% churn",
            Self::LargeChurn => "50% churn",
        }
    }
}

/// In seconds.
pub struct Round {
    pub crono: Timed,
    pub floor: Option<f64>,
    pub by_hand: f64,
}

pub struct Case {
    pub engine: Engine,
    pub name: String,
    /// For each of [`Work::ALL`].
    rounds: [Vec<Round>; 4],
}

#[derive(Default)]
pub struct Results {
    pub cases: Vec<Case>,
    /// What was measured, and the result.
    figures: Vec<(String, String)>,
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let middle = |at: usize| values.get(at / 2).copied().unwrap_or(f64::NAN);
    middle(values.len()).midpoint(middle(values.len().saturating_sub(1)))
}

impl Case {
    fn median(&self, work: Work, measure: impl Fn(&Round) -> Option<f64>) -> f64 {
        median(self.rounds[work as usize].iter().filter_map(measure))
    }

    pub fn to_hand_written(&self, work: Work) -> f64 {
        self.median(work, |round| Some(round.crono.seconds / round.by_hand))
    }

    fn cell(&self, work: Work) -> String {
        let floor = self.median(work, |round| Some(round.crono.seconds / round.floor?));
        let floor =
            if matches!(work, Work::NoChange | Work::SmallChurn) { format!(" / {floor:.2}") } else { String::new() };
        format!(
            "{:.2} s: {:.2}{floor}",
            self.median(work, |round| Some(round.crono.seconds)),
            self.to_hand_written(work)
        )
    }

    /// The greatest, among the kinds of work, of the time in `CHECK SNOWFLAKE` and the key check.
    fn share_of_checks(&self) -> f64 {
        let share = |Round { crono, .. }: &Round| {
            Some(
                ["proofs", "checks", "keys"].iter().filter_map(|step| crono.steps.get(*step)).sum::<f64>()
                    / crono.seconds,
            )
        };
        Work::ALL.iter().map(|&work| self.median(work, share)).fold(0.0, f64::max)
    }
}

impl Results {
    pub fn is_empty(&self) -> bool {
        self.cases.is_empty() && self.figures.is_empty()
    }

    pub fn add(&mut self, engine: Engine, name: &str, work: Work, round: Round, shows_steps: bool) {
        let floor = round.floor.map(|seconds| format!(", floor {seconds:.3} s")).unwrap_or_default();
        eprintln!(
            "{engine}, {name}, {}: Crono {:.3} s, by hand {:.3} s{floor}",
            work.name(),
            round.crono.seconds,
            round.by_hand
        );
        if shows_steps {
            round.crono.show_steps();
        }
        let at = self.cases.iter().position(|case| case.engine == engine && case.name == name).unwrap_or_else(|| {
            self.cases.push(Case { engine, name: name.to_owned(), rounds: Default::default() });
            self.cases.len() - 1
        });
        self.cases[at].rounds[work as usize].push(round);
    }

    pub fn note(&mut self, what: String, result: String) {
        eprintln!("{what}: {result}");
        self.figures.push((what, result));
    }

    /// Notes the median ratio of each pair's first seconds to its second.
    pub fn note_ratio(&mut self, what: String, pairs: &[(f64, f64)]) {
        let [ratio, first, second] = [|(a, b)| a / b, |(a, _)| a, |(_, b)| b]
            .map(|part: fn((f64, f64)) -> f64| median(pairs.iter().copied().map(part)));
        self.note(what, format!("{ratio:.3} ({first:.3} s and {second:.3} s)"));
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for cases in self.cases.chunk_by(|left, right| left.engine == right.engine) {
            let works = Work::ALL.map(Work::name).join(" | ");
            writeln!(f, "\n| {} | {works} | Checks |\n|---|---|---|---|---|---|", cases[0].engine)?;
            for case in cases {
                let cells = Work::ALL.map(|work| case.cell(work)).join(" | ");
                writeln!(f, "| {} | {cells} | {:.0}% |", case.name, case.share_of_checks() * 100.0)?;
            }
        }
        if !self.figures.is_empty() {
            writeln!(f, "\n| Measure | Result |\n|---|---|")?;
        }
        self.figures.iter().try_for_each(|(what, result)| writeln!(f, "| {what} | {result} |"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_median_is_the_middle_value_or_between_the_two() {
        assert_eq!([super::median([9.0, 1.0, 2.0]), super::median([4.0, 1.0, 2.0, 9.0])], [2.0, 3.0]);
    }
}
