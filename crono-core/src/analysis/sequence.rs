//! Checking the loads in their order, each against the tables that those before it define.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::description::{Placed, describe};
use super::handover::VisiblePositions;
use super::load::{Effects, analyze_with, compile};
use super::usage::Usage;
use super::{Cache, Handover, Key, LoadAnalysis, PipelineAnalysis, WrittenLoad};
use crate::catalog::Project;
use crate::compile::Outcome;
use crate::diagnostic::Message;
use crate::model::TableName;
use crate::review::Later;

/// What the loads so far have left for the next one.
#[derive(Default)]
pub struct Sequence {
    pub handover: Handover,
    /// These are the hashes of the handover's targets and footprints, at the same positions.
    target_keys: Vec<Key>,
    footprint_keys: Vec<Key>,
    latest_targets: HashMap<TableName, usize>,
    footprints_of_tables: HashMap<TableName, Vec<usize>>,
    /// This has what each load saw, by the load's name.
    seen: HashMap<String, VisiblePositions>,
    /// This has the positions of the targets that each load left, by the load's name.
    left: HashMap<String, Range<usize>>,
    /// This has the names of the loads that saw each target, by the target's position.
    readers: HashMap<usize, Vec<String>>,
    /// These are hashes of the tables that the pipeline defines, and of just their schemas.
    tables_key: Key,
    schemas_key: Key,
}

#[derive(Clone, Serialize, Deserialize)]
struct CachedLoad {
    outcome: Outcome,
    effects: Effects,
    /// An error may name any table of the pipeline, or be left out after an earlier one. A rename looks at every table too.
    /// So such a result holds only while the hash of the tables is this, and an earlier load does or does not fail.
    circumstances: Option<(Key, bool)>,
}

impl Sequence {
    fn expecting(expected: Vec<TableName>, marked: Vec<TableName>) -> Self {
        let mut schemas = Vec::from_iter(expected.iter().map(|table| table.schema.as_str()));
        schemas.sort_unstable();
        schemas.dedup();
        let (tables_key, schemas_key) = (Key::of(&expected), Key::of(&schemas));
        let mut sequence = Self { tables_key, schemas_key, ..Self::default() };
        (sequence.handover.expected, sequence.handover.marked) = (expected, marked);
        sequence
    }

    /// Lets a load also see what the loads so far have done to these tables.
    fn show<'t>(&self, positions: &mut VisiblePositions, tables: impl Iterator<Item = &'t TableName>) {
        for table in tables {
            positions.targets.extend(self.latest_targets.get(table));
            positions.footprints.extend(self.footprints_of_tables.get(table).into_iter().flatten());
        }
        positions.footprints.sort_unstable();
        positions.footprints.dedup();
    }

    fn analyze(
        &self,
        project: &Project,
        (written, usage): (&WrittenLoad, &Usage),
        positions: &VisiblePositions,
        cache: &mut impl Cache,
    ) -> LoadAnalysis {
        let keys_at = |keys: &[Key], positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| keys[at]));
        let (targets, footprints) =
            (keys_at(&self.target_keys, &positions.targets), keys_at(&self.footprint_keys, &positions.footprints));
        // A bare name may come to mean another table, or several, while the load's text stays the same.
        let tables = (&usage.meanings, &usage.sources, self.schemas_key);
        let seen = (tables, targets, footprints, &positions.marked, &positions.later);
        let circumstances = Some((self.tables_key, positions.follows_failure));
        let (mut key, mut is_reused) = (Key::default(), false);
        let analysis = analyze_with(written, |definition| {
            key = Key::of(&(definition.name, definition.text, definition.parameters, seen));
            let is_valid =
                |cached: &CachedLoad| cached.circumstances.is_none() || cached.circumstances == circumstances;
            let cached = cache.get(key).filter(is_valid);
            is_reused = cached.is_some();
            let CachedLoad { outcome, effects, .. } = cached.unwrap_or_else(|| {
                let (outcome, effects) = compile(written, definition, self.handover.visible_at(positions), project);
                let stands_alone =
                    outcome.load.as_ref().is_some_and(|it| it.targets().iter().all(|it| it.former_table().is_none()));
                let fresh = CachedLoad { outcome, effects, circumstances: circumstances.filter(|_| !stands_alone) };
                cache.put(key, &fresh);
                fresh
            });
            (outcome, effects)
        });
        LoadAnalysis { key, is_reused, ..analysis }
    }

    fn add(&mut self, name: &str, positions: VisiblePositions, analysis: &LoadAnalysis) {
        let (first, handover) = (self.target_keys.len(), &mut self.handover);
        self.left.insert(name.to_owned(), first..first + analysis.effects.targets.len());
        positions.targets.iter().for_each(|&at| self.readers.entry(at).or_default().push(name.to_owned()));
        for (known, key) in &analysis.effects.targets {
            self.latest_targets.insert(known.target.table.name.clone(), handover.targets.len());
            handover.targets.push(known.clone());
            self.target_keys.push(*key);
        }
        for (footprint, key) in &analysis.effects.footprints {
            self.footprints_of_tables.entry(footprint.table().clone()).or_default().push(handover.footprints.len());
            handover.footprints.push(footprint.clone());
            self.footprint_keys.push(*key);
        }
        self.seen.insert(name.to_owned(), positions.clone());
        handover.visible.insert(analysis.effects.fingerprint.clone(), positions);
        handover.names.push(name.to_owned());
        handover.has_failed |= analysis.load.is_none();
    }

    /// Compiles a new text of a load as though it kept its place. Returns None if no load has its name.
    pub(super) fn analyze_in_place(
        &self,
        project: &Project,
        (written, usage): (&WrittenLoad, &Usage),
        cache: &mut impl Cache,
    ) -> Option<LoadAnalysis> {
        let mut positions = self.seen.get(&written.name)?.clone();
        let seen = Vec::from_iter(positions.targets.iter().map(|&at| &self.handover.targets[at].target.table.name));
        self.show(&mut positions, usage.sources.iter().filter(|table| !seen.contains(table)));
        Some(self.analyze(project, (written, usage), &positions, cache))
    }

    /// Lets later loads see the tables as an edited load now leaves them. Returns the names of those that saw them otherwise.
    pub(crate) fn replace_targets(&mut self, name: &str, analysis: &LoadAnalysis) -> Vec<String> {
        let (positions, mut readers) = (self.left.get(name).cloned().unwrap_or_default(), Vec::new());
        for (at, (known, key)) in positions.zip(&analysis.effects.targets) {
            let earlier = &mut self.handover.targets[at];
            if self.target_keys[at] != *key && earlier.target.table.name == known.target.table.name {
                (*earlier, self.target_keys[at]) = (known.clone(), *key);
                readers.extend(self.readers.get(&at).into_iter().flatten().cloned());
            }
        }
        readers
    }
}

pub fn check(
    project: &Project,
    expected: Vec<TableName>,
    placed: &[Placed],
    cache: &mut impl Cache,
) -> PipelineAnalysis {
    let marking = placed.iter().flat_map(|place| &place.usage.outputs).filter(|output| output.role.marks_absent);
    let marked = Vec::from_iter(marking.map(|output| output.table.clone()));
    let (mut sequence, marked) = (Sequence::expecting(expected, marked.clone()), HashSet::<_>::from_iter(marked));
    let (mut last_writer, mut last_reader) = (HashMap::new(), HashMap::new());
    for (position, Placed { usage, .. }) in placed.iter().enumerate() {
        last_writer.extend(usage.written().map(|table| (table, position)));
        last_reader.extend(usage.sources.iter().filter(|_| usage.stores_rows()).map(|table| (table, position)));
    }
    let (mut loads, mut described) = (Vec::new(), Vec::new());
    for (position, place @ Placed { number, written, usage, .. }) in placed.iter().enumerate() {
        let later = Later {
            written: usage.sources.iter().filter(|table| last_writer.get(table) > Some(&position)).cloned().collect(),
            read: usage.written().filter(|table| last_reader.get(table) > Some(&position)).cloned().collect(),
        };
        let mut positions = VisiblePositions {
            targets: Vec::new(),
            footprints: Vec::new(),
            marked: usage.written().filter(|table| marked.contains(table)).cloned().collect(),
            later,
            follows_failure: sequence.handover.has_failed,
        };
        sequence.show(&mut positions, usage.sources.iter().chain(usage.written()));
        let analysis = sequence.analyze(project, (written, usage), &positions, cache);
        sequence.add(&written.name, positions, &analysis);
        described.extend(analysis.load.clone().map(|load| place.described(load, analysis.lineage.clone())));
        loads.push((*number, analysis));
    }
    let has_errors = loads.iter().flat_map(|(_, analysis)| &analysis.messages).any(Message::is_error);
    PipelineAnalysis { pipeline: (!has_errors).then(|| describe(project, placed, described)), loads, sequence }
}
