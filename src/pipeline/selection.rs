//! Which loads a command is about. Loads are known by their positions in the pipeline.

use std::collections::BTreeSet;

use crono_core::model::{Name, PipelineLoad};

use super::{choices, shown};
use crate::Error;
use crate::driver::misconfigured;

pub type Selection = BTreeSet<usize>;

/// No selector means every load. A table's name, with its schema, means the loads that write it.
pub fn select(loads: &[PipelineLoad], selectors: &[String]) -> Result<Selection, Error> {
    if selectors.is_empty() {
        return Ok((0..loads.len()).collect());
    }
    let mut selection = Selection::new();
    for selector in selectors {
        let name = selector.strip_prefix('+').unwrap_or(selector);
        let name = name.strip_suffix('+').unwrap_or(name);
        let named = loads.iter().position(|load| load.load.name == name);
        let positions = named.map_or_else(|| writers(loads, name), |position| vec![position]);
        if positions.is_empty() {
            let names = loads.iter().map(|load| load.load.name.as_str());
            let help = choices(name, names, "`list` shows the loads");
            return Err(misconfigured(format!("no load is called {}", shown(name)), help));
        }
        for position in positions {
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

fn writers(loads: &[PipelineLoad], table: &str) -> Vec<usize> {
    let table = Name::new(table);
    (0..loads.len()).filter(|&at| loads[at].targets().iter().any(|target| table.is(&target.to_string()))).collect()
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
