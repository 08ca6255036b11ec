//! How a strategy's rules become a diff and writes.

use super::{
    Assignment, ChangedWhen, Cleared, Diff, LoadPlan, NewValue, Prune, Reduction, Rows, Timeline, Write, WriteKind,
};
use crate::config::{Apply, Audit, Config};
use crate::model::{
    Capabilities, Change, Column, Commits, IndexKind, KeyColumn, MaintainedTable, Name, OutputId, Target,
};
use crate::strategy::{OnAbsent, OnMatch, OnNew, Reads, Strategy};
use crate::typed::{Load, Marks, Outline, Tracking};

pub fn plan_load<'a>(
    (outline, load): (&Outline, &'a Load),
    (output, table): (OutputId, &'a MaintainedTable),
    config: &Config,
    engine: &Capabilities,
) -> LoadPlan<'a> {
    let (strategy, key) = (outline.strategy, outline.key().cloned().collect::<Vec<Column>>());
    let (cleared, audit) = (cleared(outline, load), config.audit.spelled_as(Some(&table.target.table)));
    let builder = Writes {
        audit: &audit,
        outline,
        target: &table.target,
        versioned: strategy.keeps_history(),
        marks: load.marks,
    };
    let Strategy { on_new, on_match, on_absent, .. } = strategy;
    let diff = (!key.is_empty() && cleared.is_none()).then(|| builder.diff(on_new, on_match, on_absent));

    // Removals come first, so that a new row can take over a unique value. In a table that
    // references itself, a row must instead exist before another points to it.
    let mut writes = [
        builder.removal(strategy.on_gone()).filter(|_| cleared.is_none()),
        builder.change(on_match, strategy.on_gone()),
        builder.rewriting(),
        builder.insertion(on_new),
    ];
    let references_itself =
        outline.columns.iter().filter_map(|output| output.references.as_ref()).any(|key| key.parent == outline.target);
    if references_itself && !builder.versioned {
        writes.reverse();
    }
    // One run may give a key its last values and then mark it.
    if strategy.on_deletion == OnAbsent::Mark {
        writes.sort_by_key(|write| write.iter().any(|write| write.changes.contains(&Change::Absent)));
    }
    let timeline = (strategy.reads == Reads::DatedEvents).then(|| builder.timeline());
    let writes = writes.map(|write| write.filter(|_| timeline.is_none()));
    let clearing = cleared.map(|_| Write { changes: vec![Change::Absent], kind: WriteKind::Clear });
    let plan = LoadPlan {
        load,
        strategy,
        output,
        table,
        columns: outline.columns.iter().map(|output| output.column.clone()).collect(),
        key,
        unique: unique_columns(outline, &table.target),
        // A row that is dropped from a group would be missing from it, and events have a memory of their own.
        prune: builder.prune(load).filter(|_| strategy.reads == Reads::States && outline.group.is_empty()),
        reduction: (strategy.reads != Reads::States).then(|| builder.reduction()),
        timeline,
        group: outline.group.clone(),
        diff,
        cleared,
        merged: Vec::new(),
        writes: Vec::new(),
    };
    let can_change_rows = |write: &Write| match &write.kind {
        WriteKind::Update(_, assignments) => assignments.iter().any(|it| plan.can_change(&it.column, engine)),
        WriteKind::Insert(_) | WriteKind::Rewrite(..) | WriteKind::Delete | WriteKind::Clear => true,
    };
    // A `MERGE` acts once on each key, so it ends a version and leaves the rest to later statements.
    // Where writes are staged, each reads the whole target, so one is best.
    let prefers_merge = config.apply == Apply::Merge || engine.commits == Commits::Publication;
    // A `MERGE` meets the rows in any order, so a unique value could not pass from one row to another.
    let needs_order = engine.checks_keys_by_row && !plan.unique.is_empty();
    let merges = prefers_merge && !needs_order && plan.diff.is_some() && strategy.on_deletion != OnAbsent::Mark;
    let (merged, writes) = (clearing.into_iter().chain(writes.into_iter().flatten()).filter(can_change_rows))
        .partition(|write| merges && (!builder.versioned || matches!(write.kind, WriteKind::Update(..))));
    LoadPlan { merged, writes, ..plan }
}

/// Returns the rows that a strategy removes without comparing their values.
fn cleared(outline: &Outline, load: &Load) -> Option<Cleared> {
    let (strategy, has_key) = (outline.strategy, outline.key().next().is_some());
    match strategy.on_match {
        OnMatch::Replace if !outline.group.is_empty() => Some(Cleared::Groups),
        OnMatch::Delete => Some(Cleared::MatchesInPartition),
        OnMatch::Replace if strategy.on_absent == OnAbsent::Keep => Some(Cleared::Matches),
        // A key that moves into the partition must leave its old place.
        OnMatch::Replace if has_key && load.partition.is_some() => Some(Cleared::PartitionAndMatches),
        OnMatch::Replace => Some(Cleared::Partition),
        OnMatch::UpdateIfChanged | OnMatch::Update | OnMatch::VersionIfChanged | OnMatch::Skip => None,
    }
}

/// The load's own constraints, and those on current versions that the table's other loads declare.
fn unique_columns(outline: &Outline, target: &Target) -> Vec<Vec<KeyColumn>> {
    let own = outline.constraints();
    let loaded = |name: &Name| {
        outline.columns.iter().find(|output| output.column.name == *name).map(|output| KeyColumn::from(&output.column))
    };
    (target.table.indexes.iter())
        .filter(|index| index.kind != IndexKind::NonUnique && !index.is_on(&outline.table_key()))
        .filter(|index| {
            index.kind == IndexKind::UniqueAmongCurrent || own.iter().any(|(_, columns)| index.is_on(columns))
        })
        .filter_map(|index| index.columns.iter().map(loaded).collect())
        .collect()
}

struct Writes<'a> {
    audit: &'a Audit,
    outline: &'a Outline,
    target: &'a Target,
    versioned: bool,
    marks: Marks,
}

fn set(column: &Name, value: NewValue) -> Assignment {
    Assignment { column: column.clone(), value }
}

impl Writes<'_> {
    fn rows(&self) -> Rows {
        if self.versioned { Rows::Current(self.target.validity.clone()) } else { Rows::All }
    }

    fn columns(&self, tracking: Tracking) -> Vec<Column> {
        let outputs = self.outline.columns.iter().filter(|output| output.tracking == tracking);
        outputs.map(|output| output.column.clone()).collect()
    }

    fn source_values(&self) -> Vec<Assignment> {
        self.outline.columns.iter().map(|output| set(&output.column.name, NewValue::Source)).collect()
    }

    /// `own`, then the time of this change and `stamps`, unless the load has no audit columns.
    fn audited(&self, own: Vec<Assignment>, stamps: &[Assignment]) -> Vec<Assignment> {
        let touch = set(&self.audit.updated.0, NewValue::Stamp);
        if self.outline.is_audited { [&own, &[touch][..], stamps].concat() } else { own }
    }

    fn diff(&self, on_new: OnNew, on_match: OnMatch, on_absent: OnAbsent) -> Diff {
        let deleted = &self.audit.deleted.0;
        Diff {
            matches: self.rows(),
            confines_matches: on_new == OnNew::Skip,
            changed: match on_match {
                OnMatch::UpdateIfChanged | OnMatch::VersionIfChanged => ChangedWhen::Different {
                    compared: self.columns(Tracking::Change),
                    marked: (self.outline.is_audited && !self.versioned && self.marks == Marks::Clears)
                        .then(|| deleted.clone()),
                    overwritten: self.columns(Tracking::Overwrite),
                },
                OnMatch::Update => ChangedWhen::Always,
                OnMatch::Skip | OnMatch::Replace | OnMatch::Delete => ChangedWhen::Never,
            },
            leaves_closed: self.versioned && self.marks != Marks::Clears,
            absent: self.removable(on_absent),
            validity: self.versioned.then(|| self.target.validity.clone()),
        }
    }

    fn removable(&self, on_gone: OnAbsent) -> Option<Rows> {
        match on_gone {
            OnAbsent::Keep => None,
            OnAbsent::Mark => Some(Rows::Unmarked(self.audit.deleted.0.clone())),
            OnAbsent::Delete | OnAbsent::Close => Some(self.rows()),
        }
    }

    fn reduction(&self) -> Reduction {
        let on_deletion = self.outline.strategy.on_deletion;
        Reduction {
            event_columns: self.outline.event_columns.clone(),
            compared: [self.columns(Tracking::Change), self.columns(Tracking::Overwrite)].concat(),
            deletable: self.removable(on_deletion),
            keeps_last_values: on_deletion == OnAbsent::Mark,
        }
    }

    fn timeline(&self) -> Timeline {
        let [tracked, untracked, overwritten] =
            [Tracking::Change, Tracking::Nothing, Tracking::Overwrite].map(|it| self.columns(it));
        Timeline { tracked, untracked, overwritten }
    }

    fn prune(&self, load: &Load) -> Option<Prune> {
        let reread = load.reread.as_ref()?;
        let is_cursor = |column: &Column| load.watermark_columns.contains(&column.name);
        let mut compared = [self.columns(Tracking::Change), self.columns(Tracking::Overwrite)].concat();
        // This verb never changes a row, so it holds one whatever the other values are.
        compared
            .retain(|column| (!self.outline.strategy.is_incremental() && reread.compares_values) || is_cursor(column));
        let untracked = self.columns(Tracking::Nothing);
        compared.extend(untracked.into_iter().filter(is_cursor));
        Some(Prune {
            among: self.rows(),
            cursors: compared.iter().filter(|column| is_cursor(column)).map(|column| column.name.clone()).collect(),
            compared,
            reread: reread.clone(),
        })
    }

    fn removal(&self, on_absent: OnAbsent) -> Option<Write> {
        let kind = match on_absent {
            // Closing ends a version, which the same statement does for changed keys.
            OnAbsent::Keep | OnAbsent::Close => return None,
            OnAbsent::Delete => WriteKind::Delete,
            OnAbsent::Mark => {
                WriteKind::Update(Rows::All, self.audited(vec![set(&self.audit.deleted.0, NewValue::Stamp)], &[]))
            }
        };
        Some(Write { changes: vec![Change::Absent], kind })
    }

    fn change(&self, on_match: OnMatch, on_absent: OnAbsent) -> Option<Write> {
        let mut changes = vec![Change::Changed];
        let assignments = match on_match {
            OnMatch::Skip | OnMatch::Replace | OnMatch::Delete => return None,
            OnMatch::Update | OnMatch::UpdateIfChanged => {
                let restoring = (self.marks == Marks::Clears).then(|| set(&self.audit.deleted.0, NewValue::Null));
                self.audited(self.source_values(), restoring.as_slice())
            }
            OnMatch::VersionIfChanged => {
                changes.extend((on_absent == OnAbsent::Close).then_some(Change::Absent));
                let flag = self.target.validity.flag.iter().map(|it| set(&it.column, NewValue::Text(it.ended.clone())));
                self.audited([set(&self.target.validity.to, NewValue::Stamp)].into_iter().chain(flag).collect(), &[])
            }
        };
        Some(Write { changes, kind: WriteKind::Update(self.rows(), assignments) })
    }

    /// A new key takes part too, since a closed one that returns has older versions.
    fn rewriting(&self) -> Option<Write> {
        let columns = self.columns(Tracking::Overwrite);
        let values = columns.iter().map(|column| set(&column.name, NewValue::Source)).collect();
        (!columns.is_empty()).then(|| Write {
            changes: vec![Change::New, Change::Changed, Change::Rewritten],
            kind: WriteKind::Rewrite(columns, self.audited(values, &[])),
        })
    }

    fn insertion(&self, on_new: OnNew) -> Option<Write> {
        let mut changes = vec![Change::New];
        let mut assignments = self.audited(self.source_values(), &[set(&self.audit.inserted.0, NewValue::Stamp)]);
        let is_placeholder = self.outline.strategy.reads == Reads::Mentions;
        assignments.extend(is_placeholder.then(|| set(&self.target.inferred, NewValue::Stamp)));
        if let Some(validity) = self.target.history() {
            changes.extend(self.versioned.then_some(Change::Changed));
            // A placeholder stands for its key in facts of any age.
            let start = if is_placeholder { NewValue::Instant(validity.earliest()) } else { NewValue::Stamp };
            assignments.push(set(&validity.from, start));
            assignments.push(set(&validity.to, NewValue::OpenEnd(validity.clone())));
            assignments
                .extend(validity.flag.iter().map(|flag| set(&flag.column, NewValue::Text(flag.current.clone()))));
        } else if self.marks == Marks::LeavesAndInsertsAbsent && self.outline.is_audited {
            assignments.push(set(&self.audit.deleted.0, NewValue::Stamp));
        }
        (on_new == OnNew::Insert).then_some(Write { changes, kind: WriteKind::Insert(assignments) })
    }
}
