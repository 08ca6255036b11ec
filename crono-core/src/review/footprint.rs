//! What a load does to its target, as far as another load of that table can feel it.

use serde::{Deserialize, Serialize};

use super::clearing::{Clearing, Extent};
use super::formulas::Formulas;
use super::origin::{Numbering, Origin, Renumbering, Restless};
use super::region::Region;
use super::rows::{Cause, Keeper, Rows};
use super::{Company, Subject};
use crate::model::{Allowance, CompiledLoad, Effect, Name, Stage, TableName};
use crate::strategy::{OnAbsent, OnMatch, Reads};
use crate::typed::{Action, BranchAction, Insertion, Matching, Standard, Tracking};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Footprint {
    pub(super) load: String,
    pub(super) table: TableName,
    pub(super) removal: Removal,
    pub(super) inserts: bool,
    /// Whether it gives its values to rows that are already there.
    pub(super) updates: bool,
    pub(super) columns: Vec<Written>,
    pub(super) formulas: Formulas,
    pub(super) reach: Reach,
    pub(super) partition: Option<Region>,
    /// It replaces the groups that these columns make.
    pub(super) group: Vec<Name>,
    /// Where the rows that it writes lie.
    pub(super) rows: Region,
    /// The columns of which it takes a watermark over the whole table.
    pub(super) watermarks: Vec<Name>,
    /// The columns of which the load takes a watermark over only some rows, each with where those rows lie.
    pub(super) pins: Vec<(Name, Region)>,
    pub(super) keeps_history: bool,
    pub(super) infers: bool,
    /// The load's query leaves out rows by what the target has, other than by a watermark.
    pub(super) skips_known_rows: bool,
    /// A load that remembers its events has the names of their time, of their sequence and of their values.
    pub(super) events: Option<Vec<Name>>,
    /// Only a load that leaves in its target just the rows that have changed has this.
    pub(super) changes: Option<Changes>,
    pub(super) allowed: Vec<Allowance>,
}

/// The columns of a staging table that decide which rows it has, and those that grow as rows arrive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Changes {
    pub tested: Vec<Name>,
    pub cursors: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Removal {
    Nothing,
    DeletesAbsent,
    /// It marks or closes the keys that its source lacks.
    MarksAbsent,
    /// It removes the rows whose key its source has, and inserts them anew.
    ReloadsMatches,
    /// It removes the rows of each group that its source has, and inserts the source's.
    ReloadsGroups,
    /// It removes, marks or closes the keys that its source's events delete.
    FollowsEvents,
    /// It empties the table or its partition first.
    ReloadsAll,
    /// It is a statement that only empties the table.
    Empties,
}

/// Which rows of its source a load reads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Reach {
    Every,
    /// It reads some rows, and the same ones on each run.
    Filtered,
    /// It reads the rows that its target says are new.
    New,
    /// It reads the files that it has not yet loaded.
    NewFiles,
    /// It reads the rows that a parameter or the time picks.
    Changing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Written {
    pub name: Name,
    pub is_key: bool,
    pub is_constant: bool,
    /// The fingerprint of its origin, which a standard statement's values lack.
    pub origin: Option<u64>,
    pub is_tracked: bool,
    /// Whether it is a constant that moves no watermark.
    pub is_low: bool,
    /// Only a column that gets another value on each run has this.
    pub restless: Option<Restless>,
    pub renumbered: Option<Renumbering>,
    pub has_feeds: bool,
}

impl Written {
    fn named(name: &Name, rows: &Region) -> Self {
        Self {
            name: name.clone(),
            is_key: false,
            is_constant: rows.columns().any(|limited| limited == name),
            origin: None,
            is_tracked: false,
            is_low: rows.is_low(name),
            restless: None,
            renumbered: None,
            has_feeds: false,
        }
    }

    pub fn is_same(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| self.origin.is_some() && self.origin == other.origin)
    }
}

impl Subject<'_> {
    /// Where the rows lie that the load writes.
    pub(super) fn region(&self) -> Region {
        let names: Vec<Name> = self.outline.columns.iter().map(|output| output.column.name.clone()).collect();
        let partition = self.load.partition.as_ref().map(Region::of_partition).unwrap_or_default();
        Region::of_selects(&names, &self.load.query.selects()).within(&partition)
    }

    fn changes(&self) -> Option<Changes> {
        let names = Vec::from_iter(self.outline.columns.iter().map(|output| output.column.name.clone()));
        Changes::of_stage(&names, &self.findings.rows).filter(|_| self.stages_changes())
    }
}

impl Changes {
    /// Returns None unless the rows, which fill the columns with these names, are past another table's watermark.
    pub fn of_stage(names: &[Name], rows: &Rows) -> Option<Self> {
        let hiding = rows.selection.watermarks().find(|hiding| hiding.keeper != Keeper::Target)?;
        let named = |test: &dyn Fn(&Origin) -> bool| -> Vec<Name> {
            names.iter().zip(&rows.columns).filter(|(_, origin)| test(origin)).map(|(name, _)| name.clone()).collect()
        };
        let (cursors, mut tested) =
            (named(&|it| hiding.is_cursor(it)), named(&|it| it.traits.varies && hiding.tested.contains(it)));
        if tested.is_empty() {
            // What decides is then no column of the table, so no grouping of its rows has it.
            tested = if cursors.is_empty() { vec![Name::new("")] } else { cursors.clone() };
        }
        Some(Self { tested, cursors })
    }
}

impl Footprint {
    pub(super) fn of_load(name: &str, subject: &Subject, allowed: &[Allowance]) -> Self {
        let (Subject { outline, load, findings, .. }, strategy) = (subject, subject.outline.strategy);
        let selection = &findings.rows.selection;
        let columns: Vec<Written> = (subject.columns().filter(|_| !strategy.only_deletes()))
            .map(|(output, origin)| Written {
                name: output.column.name.clone(),
                is_key: output.is_key,
                is_constant: !origin.traits.varies && !origin.traits.has_clock && !origin.traits.has_lookup,
                origin: Some(origin.fingerprint),
                is_tracked: output.tracking == Tracking::Change,
                is_low: origin.is_low(),
                restless: origin.traits.restless.map(|(cause, _)| cause).filter(|_| match strategy.on_match {
                    OnMatch::Replace | OnMatch::Update => true,
                    OnMatch::Skip | OnMatch::Delete => false,
                    OnMatch::UpdateIfChanged | OnMatch::VersionIfChanged => output.tracking != Tracking::Nothing,
                }),
                renumbered: origin.traits.renumbered.clone().or_else(|| {
                    let (load, table, column) = (name.to_owned(), outline.target.clone(), output.column.name.clone());
                    let is_shifted = origin.traits.is_position && !output.is_key && subject.has_stored_column();
                    is_shifted.then_some(Renumbering { cause: Numbering::Position, load, table, column })
                }),
                has_feeds: origin.traits.has_feeds,
            })
            .collect();
        let partition = load.partition.as_ref().map(Region::of_partition);
        let hides = |causes: [Cause; 2]| causes.iter().any(|&cause| selection.hidden_by(cause).is_some());
        let watermarks = findings.bounds.iter().filter(|bound| !bound.mark.is_pinned && subject.has_watermark());
        Self {
            load: name.to_owned(),
            table: outline.target.clone(),
            removal: match strategy.on_absent {
                OnAbsent::Delete if strategy.reloads_all() => Removal::ReloadsAll,
                OnAbsent::Delete => Removal::DeletesAbsent,
                OnAbsent::Mark | OnAbsent::Close => Removal::MarksAbsent,
                OnAbsent::Keep if !outline.group.is_empty() => Removal::ReloadsGroups,
                OnAbsent::Keep if strategy.on_deletion != OnAbsent::Keep => Removal::FollowsEvents,
                OnAbsent::Keep if strategy.on_match == OnMatch::Replace => Removal::ReloadsMatches,
                OnAbsent::Keep => Removal::Nothing,
            },
            inserts: strategy.inserts(),
            updates: !matches!(strategy.on_match, OnMatch::Skip | OnMatch::Delete),
            columns,
            formulas: subject.formulas(),
            reach: match selection.is_narrowed {
                _ if hides([Cause::Parameter, Cause::Time]) => Reach::Changing,
                _ if hides([Cause::Watermark, Cause::Target]) => Reach::New,
                true => Reach::Filtered,
                false => Reach::Every,
            },
            rows: subject.region(),
            group: outline.group.iter().map(|column| column.name.clone()).collect(),
            partition,
            watermarks: watermarks.map(|bound| bound.mark.column.clone()).collect(),
            pins: findings.pins.iter().filter(|(_, pin)| pin.columns().next().is_some()).cloned().collect(),
            keeps_history: strategy.keeps_history(),
            infers: strategy.reads == Reads::Mentions,
            skips_known_rows: findings.rows.selection.hidden_by(Cause::Target).is_some(),
            events: (outline.event_columns.len() > 1 || strategy.reads_events() && subject.has_watermark()).then(
                || {
                    let columns = outline.columns.iter().map(|output| &output.column).chain(&outline.event_columns);
                    columns.map(|column| column.name.clone()).chain(outline.time_label.clone()).collect()
                },
            ),
            changes: subject.changes(),
            allowed: allowed.to_vec(),
        }
    }

    /// Returns None for a statement that removes some rows for good. Where it runs among the loads is a question of order.
    pub(super) fn of_standard(
        name: &str,
        statement: &Standard,
        allowed: &[Allowance],
        company: Company,
    ) -> Option<Self> {
        let of_insertion = |Insertion { columns, rows }: &Insertion| {
            let rows: Vec<_> = rows.iter().map(|row| row.iter().map(Option::as_ref).collect()).collect();
            (columns.clone(), Region::of_rows(columns, &rows))
        };
        let (table, mut removal, mut partition) = (&statement.target.name, Removal::Nothing, None);
        let (names, mut rows) = match &statement.action {
            Action::InsertRows(insertion) => of_insertion(insertion),
            Action::InsertQuery(names, query) => (names.clone(), Region::of_selects(names, &query.selects())),
            Action::Merge { branches, .. } => {
                let mut absent =
                    branches.iter().filter(|it| it.matching == Matching::TargetOnly && it.condition.is_none());
                if absent.any(|branch| matches!(branch.action, BranchAction::Delete)) {
                    removal = Removal::DeletesAbsent;
                }
                branches.iter().find_map(|branch| match &branch.action {
                    BranchAction::Insert(insertion) => Some(of_insertion(insertion)),
                    BranchAction::Update(_) | BranchAction::Delete => None,
                })?
            }
            Action::Update(_, settings) => {
                let names: Vec<Name> = settings.iter().map(|(name, _)| name.clone()).collect();
                let values = settings.iter().map(|(_, value)| value.as_ref()).collect();
                (names.clone(), Region::of_rows(&names, &[values]))
            }
            Action::Delete(_) | Action::Truncate => {
                (removal, partition) =
                    match (Clearing::of(statement, company.ceilings)?.extent, company.reloaded.contains(table)) {
                        (Extent::Table, false) => (Removal::Empties, None),
                        (Extent::Table, true) => (Removal::ReloadsAll, None),
                        (Extent::Part(region), true) => (Removal::ReloadsAll, Some(region)),
                        (Extent::Part(_) | Extent::OwnPart(_) | Extent::Purge, _) => return None,
                    };
                Default::default()
            }
        };
        let columns = names.iter().map(|name| Written::named(name, &rows)).collect();
        // The rows that replace a part of the table are taken to lie in that part.
        if let Some(part) = company.cleared.iter().rfind(|it| it.table == *table).and_then(Clearing::region)
            && !part.is_apart(&rows, |_| true)
        {
            rows = rows.within(&part);
        }
        let is_update = matches!(statement.action, Action::Update(..));
        Some(Self {
            load: name.to_owned(),
            table: table.clone(),
            removal,
            inserts: statement.action.can(Effect::Insert),
            updates: is_update,
            columns,
            formulas: Formulas::new(),
            reach: Reach::Filtered,
            partition,
            rows: if is_update { Region::default() } else { rows },
            watermarks: Vec::new(),
            pins: Vec::new(),
            keeps_history: false,
            infers: false,
            // Only a load fills placeholders, but a row of constants is not meant to.
            skips_known_rows: !matches!(statement.action, Action::InsertRows(_)),
            group: Vec::new(),
            events: None,
            changes: None,
            allowed: allowed.to_vec(),
        })
    }

    /// Returns a footprint that tells a reader which rows the table lacks, and that clashes with no other writer's.
    pub(super) fn of_changes_alone(&self) -> Self {
        Self { inserts: false, updates: false, columns: Vec::new(), ..self.clone() }
    }

    /// Notes the load as a stage of each value that it stores.
    pub(crate) fn sign(&mut self, load: &CompiledLoad) {
        let stage = Stage { load: load.name.clone(), definition_hash: load.definition_hash.clone() };
        self.formulas.iter_mut().for_each(|(_, formula)| formula.stages.push(stage.clone()));
    }

    pub fn table(&self) -> &TableName {
        &self.table
    }

    /// Whether it only removes all rows of this table, and leaves the filling to another load.
    pub(super) fn empties(&self, table: &TableName) -> bool {
        self.removal == Removal::Empties && self.table == *table
    }

    /// Whether its rows get new surrogates on each run.
    pub(super) fn renumbers(&self) -> bool {
        matches!(
            self.removal,
            Removal::ReloadsAll | Removal::ReloadsMatches | Removal::ReloadsGroups | Removal::Empties
        )
    }

    pub(super) fn column(&self, name: &Name) -> Option<&Written> {
        self.columns.iter().find(|column| column.name == *name)
    }

    pub(super) fn key(&self) -> impl Iterator<Item = &Written> {
        self.columns.iter().filter(|column| column.is_key)
    }

    /// Whether both take their key from the same columns of the same tables.
    pub(super) fn has_same_keys(&self, other: &Self) -> bool {
        self.key().next().is_some() && self.key().all(|column| column.is_same(other.column(&column.name)))
    }

    /// A column that it fills and `other` does not.
    pub(super) fn own_column(&self, other: &Self) -> Option<&Name> {
        self.columns.iter().find(|it| !it.is_key && other.column(&it.name).is_none()).map(|column| &column.name)
    }
}
