//! The statements that work out a key's versions from its events, and bring the target's in line with them.
//!
//! Every version starts at an event, so each comparison of two periods is an equality between the times of events.
//! No statement pairs each version of a key with each of its events.
//!
//! | Column | In the timeline | Among the versions |
//! |---|---|---|
//! | `crono_place` | The event's place among those of its key | |
//! | `crono_rank` | 1 for the key's latest event that gives values | |
//! | `crono_is_pinned` | 1 if the target starts a version here for a reason that the load cannot see | |
//! | `crono_old_start` | The start of the target's latest version that has started by then | The start of the target's version that this continues |
//! | `crono_change` | | Whether it follows another version at once |
//! | `crono_edit` | | Whether it is to be inserted, moved or emptied |

mod pairing;
mod versions;

use super::Writer;
use super::diff::Work;
use crate::dialect::versions::FirstEnd;
use crate::dialect::{all_of, indented, lines};
use crate::model::{Change, DiffTable, Events, LiveSql, Name, Sql, Validity, WorkTable};
use crate::plan::{Timeline, TimelineOperation};

const INSERTED: Change = Change::New;
const MOVED: Change = Change::Rewritten;
const EMPTIED: Change = Change::Absent;

/// The parts from which most of the statements are made. `t` is a version of the target.
struct Parts<'a> {
    work: &'a Work<'a>,
    timeline: &'a Timeline,
    validity: &'a Validity,
    target: String,
    key: Vec<Name>,
    same_key: String,
    from: String,
    to: String,
    has_held: String,
}

impl Parts<'_> {
    /// The conditions under which `t` is the version of the key of `s` that starts at this time.
    fn starts_at(&self, time: &str) -> Vec<String> {
        vec![self.same_key.clone(), format!("t.{} = {time}", self.from), self.has_held.clone()]
    }

    fn is_edited(&self, edit: Change) -> Vec<String> {
        [self.starts_at("s.crono_old_start"), vec![format!("s.crono_edit = {}", edit.mark())]].concat()
    }

    /// Returns the rows that hold each key's latest values.
    fn latest_events(&self) -> String {
        format!("(SELECT * FROM {} WHERE crono_rank = 1 AND crono_deletes = 0)", self.work.timeline)
    }
}

impl Writer {
    fn by_key(&self, prefix: &str, parts: &Parts) -> String {
        self.dialect.identities(prefix, &parts.work.plan.table.key)
    }

    /// Returns None where the load leaves the statement nothing to do.
    pub(super) fn timeline_operation(&mut self, work: &Work, operation: TimelineOperation) -> Option<Sql> {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (validity, live) = (&table.target.validity, |sql| Sql::Live(plan.output, sql));
        let parts = Parts {
            work,
            timeline: plan.timeline.as_ref()?,
            validity,
            target: dialect.table(plan.target()),
            key: table.key_names(),
            same_key: all_of(&self.same_key(plan)),
            from: dialect.quote(&validity.from),
            to: dialect.quote(&validity.to),
            has_held: dialect.has_held("t", validity),
        };
        let (memory, horizon) = (dialect.table(&table.memory()?.table), dialect.instant(validity.horizon()));
        let edits = DiffTable { name: work.versions.clone(), change: Name::new("crono_edit") };
        Some(match operation {
            TimelineOperation::CreateTimeline => {
                live(LiveSql::CreateWorkTable(WorkTable::Timeline(work.timeline.clone())))
            }
            TimelineOperation::CreateVersions => {
                live(LiveSql::CreateWorkTable(WorkTable::Timeline(work.versions.clone())))
            }
            TimelineOperation::Endless => {
                dialect.sample_keys(&work.staged, &table.key, &format!("\nWHERE t.crono_time >= {horizon}"), "").into()
            }
            TimelineOperation::UnfitPeriods => {
                let (from, to) = (&parts.from, format!("t.{}", parts.to));
                let is_unfit = format!(
                    "t.{from} IS NULL OR ({to} >= {horizon} OR {to} IS NULL) AND {}",
                    fails(&dialect.is_current(validity))
                );
                let filter = format!("\nWHERE ({is_unfit})\n    AND {}", dialect.has_key(&work.staged, &table.key));
                dialect.sample_keys(&parts.target, &table.key, &filter, "").into()
            }
            TimelineOperation::Overlaps => self.overlapping_keys(&parts).into(),
            TimelineOperation::RememberVersions => live(LiveSql::RememberVersions(work.staged.clone())),
            TimelineOperation::Overtaken => self.overtaken_keys(&parts, &memory)?.into(),
            TimelineOperation::DropKnown => {
                let is_same = fails(&self.are_different_events(plan, plan.reduction.as_ref()?));
                dialect.delete_matching(&work.source, &memory, &[self.same_place(plan), vec![is_same]].concat()).into()
            }
            TimelineOperation::FindVersions => {
                let flags = dialect.set_flags(&work.versions, &Events::end(), validity);
                Sql::Batches(
                    [
                        vec![self.list_events(&parts, &memory), self.pin_starts(&parts), self.list_versions(&parts)],
                        flags,
                    ]
                    .concat(),
                )
            }
            TimelineOperation::MatchVersions => {
                Sql::Batches(vec![self.pair_versions(&parts), self.find_moved(&parts), self.find_emptied(&parts)])
            }
            TimelineOperation::FillDiff => Sql::Batches(self.list_changes(&parts)),
            TimelineOperation::CountEdits => {
                let count =
                    |edit: Change| format!("{}(CASE WHEN crono_edit = {} THEN 1 END)", dialect.count(), edit.mark());
                format!("SELECT\n{}\nFROM {};", lines([EMPTIED, MOVED, INSERTED].map(count)), work.versions).into()
            }
            TimelineOperation::Empty => {
                let mut settings = vec![format!("{} = t.{}", parts.to, parts.from)];
                settings.extend(
                    validity
                        .flag
                        .iter()
                        .map(|it| format!("{} = {}", dialect.quote(&it.column), dialect.flag(&it.ended))),
                );
                settings.extend(
                    table.audit.iter().map(|audit| format!("{} = {}", dialect.quote(&audit.deleted), self.stamp())),
                );
                self.update_versions(&parts, settings, &work.versions, &parts.is_edited(EMPTIED))
            }
            TimelineOperation::Move => {
                let mut settings =
                    vec![format!("{} = s.crono_time", parts.from), format!("{} = s.crono_end", parts.to)];
                let flag = validity.flag.iter().map(|flag| &flag.column);
                settings.extend(dialect.copies(parts.timeline.untracked.iter().map(|column| &column.name).chain(flag)));
                self.update_versions(&parts, settings, &work.versions, &parts.is_edited(MOVED))
            }
            TimelineOperation::Overwrite => {
                let conditions =
                    [parts.same_key.clone(), format!("({})", self.differs(plan, &parts.timeline.overwritten)?)];
                let settings = dialect.copies(parts.timeline.overwritten.iter().map(|column| &column.name));
                self.update_versions(&parts, settings, &parts.latest_events(), &conditions)
            }
            TimelineOperation::InsertNext => live(LiveSql::InsertNextVersions(edits)),
            TimelineOperation::InsertFirst => dialect.insert_first_versions(table, &edits, FirstEnd::Open).into(),
            TimelineOperation::CountInserted => {
                let (count, on) = (dialect.count(), all_of(&parts.starts_at("s.crono_time")));
                format!(
                    "SELECT {count}(*)\nFROM {} AS t\nJOIN {} AS s ON {on}\nWHERE s.crono_edit = {};",
                    parts.target,
                    work.versions,
                    INSERTED.mark()
                )
                .into()
            }
        })
    }

    fn update_versions(
        &mut self,
        parts: &Parts,
        mut settings: Vec<String>,
        source: &str,
        conditions: &[String],
    ) -> Sql {
        let audit = parts.work.plan.table.audit.iter();
        settings.extend(audit.map(|audit| format!("{} = {}", self.dialect.quote(&audit.updated), self.stamp())));
        (self.finish(&self.dialect.update_from(&parts.target, settings, source, conditions)) + self.syntax.row_count())
            .into()
    }

    /// The condition under which `s` and `t` differ in a tracked column.
    fn is_changed(&self, parts: &Parts) -> String {
        self.differs(parts.work.plan, &parts.timeline.tracked).unwrap_or_else(|| "1 = 0".to_owned())
    }
}

/// Unlike `NOT`, this also holds where the condition is unknown.
fn fails(condition: &str) -> String {
    format!("CASE WHEN {condition} THEN 1 ELSE 0 END = 0")
}

fn enclosed(query: &str) -> String {
    format!("(\n{}\n)", indented(query))
}
