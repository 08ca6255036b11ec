//! Which loads a command is about. Loads are known by their positions in the pipeline.

use std::collections::BTreeSet;

use crono_core::model::PipelineLoad;
use wildmatch::WildMatch;

use super::{Options, choices, shown};
use crate::Error;
use crate::driver::misconfigured;

pub type Selection = BTreeSet<usize>;

/// No selector means every load.
pub fn select(loads: &[PipelineLoad], options: &Options) -> Result<Selection, Error> {
    let chosen =
        if options.selectors.is_empty() { (0..loads.len()).collect() } else { meant(loads, &options.selectors)? };
    let selection = &chosen - &meant(loads, &options.exclusions)?;
    if selection.is_empty() && !chosen.is_empty() {
        return Err(misconfigured("every selected load is excluded", "leave out an `--exclude`"));
    }
    Ok(selection)
}

fn meant(loads: &[PipelineLoad], selectors: &[String]) -> Result<Selection, Error> {
    let mut selection = Selection::new();
    for selector in selectors {
        let pattern = selector.strip_prefix('+').unwrap_or(selector);
        for position in matches(loads, pattern.strip_suffix('+').unwrap_or(pattern))? {
            selection.insert(position);
            if selector.starts_with('+') {
                selection.extend(upstream(loads, position));
            }
            if selector.ends_with('+') {
                selection.extend(downstream(loads, position));
            }
        }
    }
    Ok(selection)
}

/// A pattern means the loads of that name, or else those that write such a table, or else those in such a folder or file.
fn matches(loads: &[PipelineLoad], pattern: &str) -> Result<Vec<usize>, Error> {
    let (name, table) = (WildMatch::new(pattern), WildMatch::new_case_insensitive(pattern));
    let path = pattern.replace('\\', "/");
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let places = [format!("*/{path}/*"), format!("*/{path}")].map(|place| WildMatch::new(&place));
    let tests: [&dyn Fn(&PipelineLoad) -> bool; 3] = [
        &|load| name.matches(&load.load.name),
        &|load| load.targets().iter().any(|target| table.matches(&target.to_string())),
        &|load| {
            // A wildcard with no `/` is meant for names, so a mistyped one must not fall on a folder.
            let is_path = pattern.contains(['/', '\\']) || !pattern.contains(['*', '?']);
            is_path && places.iter().any(|place| place.matches(&format!("/{}", load.file.replace('\\', "/"))))
        },
    ];
    let mut found = tests.iter().map(|test| Vec::from_iter((0..loads.len()).filter(|&at| test(&loads[at]))));
    found.find(|positions| !positions.is_empty()).ok_or_else(|| {
        let help = choices(pattern, loads.iter().map(|load| load.load.name.as_str()), "`list` shows the loads");
        let verb = if pattern.contains(['*', '?', '/']) && !pattern.contains(':') { "matches" } else { "is called" };
        misconfigured(format!("no load {verb} {}", shown(pattern)), help)
    })
}

/// Selects the load at this position, and the loads upstream of it.
pub fn upstream(loads: &[PipelineLoad], position: usize) -> Selection {
    let mut found = Selection::from([position]);
    for (at, load) in loads.iter().enumerate().rev() {
        if found.contains(&at) {
            found.extend(&load.after);
        }
    }
    found
}

pub fn downstream(loads: &[PipelineLoad], position: usize) -> Selection {
    let mut found = Selection::from([position]);
    for (at, load) in loads.iter().enumerate() {
        if load.after.iter().any(|earlier| found.contains(earlier)) {
            found.insert(at);
        }
    }
    found
}

/// Returns, for each load, the nearest selected ones that it follows, also through loads that are left out.
pub fn predecessors(loads: &[PipelineLoad], selection: &Selection) -> Vec<Selection> {
    let mut all: Vec<Selection> = Vec::new();
    for load in loads {
        let (selected, others): (Vec<usize>, Vec<usize>) = load.after.iter().partition(|at| selection.contains(at));
        let beyond = others.into_iter().filter_map(|at| all.get(at)).flatten().copied();
        all.push(selected.into_iter().chain(beyond).collect());
    }
    all
}

pub fn selected<'a>(loads: &'a [PipelineLoad], selection: &Selection) -> Vec<(usize, &'a PipelineLoad)> {
    loads.iter().enumerate().filter(|(position, _)| selection.contains(position)).collect()
}
