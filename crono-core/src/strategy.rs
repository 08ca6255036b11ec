//! The strategies: what each verb does with new, matched and absent keys. No later stage looks at a verb.

use crate::syntax::{Load, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    /// The verb, as the control table records it.
    pub name: &'static str,
    pub on_new: OnNew,
    pub on_match: OnMatch,
    pub on_absent: OnAbsent,
    /// What an event does that meets `DELETE WHEN`.
    pub on_deletion: OnAbsent,
    pub reads: Reads,
    pub key: KeyRule,
}

/// What a source row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// Each row gives the present state of its key.
    States,
    /// A key may have several rows, of which the greatest gives its state.
    Events,
    /// A key may have several rows, each of which gives its state from a time on.
    DatedEvents,
    /// A row only mentions its key, for which the table needs a placeholder unless it has a row.
    Mentions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnNew {
    Insert,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnMatch {
    UpdateIfChanged,
    Update,
    VersionIfChanged,
    Skip,
    /// The row is deleted without a comparison, and the source's row is inserted as a new one.
    Replace,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnAbsent {
    Keep,
    Delete,
    Mark,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRule {
    Required,
    Optional,
    Forbidden,
}

impl Strategy {
    /// A standard statement that replaces its table's rows is reviewed as if it had this strategy.
    pub const CLONE: Self = Self {
        name: "CLONE",
        on_new: OnNew::Insert,
        on_match: OnMatch::UpdateIfChanged,
        on_absent: OnAbsent::Delete,
        on_deletion: OnAbsent::Keep,
        reads: Reads::States,
        key: KeyRule::Required,
    };

    pub fn of(load: &Load, has_key: bool) -> Self {
        use {KeyRule::*, OnAbsent as Absent, OnMatch as Match, OnNew as New};
        let deletes = load.events.delete_when.is_some();
        let (on_new, on_match, on_absent, key) = match load.verb {
            Verb::Clone => return Self { name: load.verb.name(), ..Self::CLONE },
            Verb::Upsert => (New::Insert, Match::UpdateIfChanged, Absent::Keep, Required),
            Verb::All => (New::Insert, Match::Update, Absent::Keep, Required),
            Verb::Update => (New::Skip, Match::UpdateIfChanged, Absent::Keep, Required),
            Verb::UpdateAll => (New::Skip, Match::Update, Absent::Keep, Required),
            Verb::SoftDelete if deletes => (New::Insert, Match::UpdateIfChanged, Absent::Keep, Required),
            Verb::SoftDelete => (New::Insert, Match::UpdateIfChanged, Absent::Mark, Required),
            Verb::Incremental if load.spelling == "INSERT IF NEW" => (New::Insert, Match::Skip, Absent::Keep, Required),
            Verb::Incremental => (New::Insert, Match::Skip, Absent::Keep, Optional),
            Verb::Append => (New::Insert, Match::Skip, Absent::Keep, Forbidden),
            Verb::History if load.close_absent.is_some() => {
                (New::Insert, Match::VersionIfChanged, Absent::Close, Required)
            }
            Verb::History => (New::Insert, Match::VersionIfChanged, Absent::Keep, Required),
            Verb::Inferred => (New::Insert, Match::Skip, Absent::Keep, Required),
            Verb::Delete => (New::Skip, Match::Delete, Absent::Keep, Required),
            Verb::Reload if has_key || load.group.is_some() => (New::Insert, Match::Replace, Absent::Keep, Optional),
            Verb::Reload | Verb::Truncate => (New::Insert, Match::Replace, Absent::Delete, Optional),
        };
        let on_deletion = match load.verb {
            Verb::Upsert if deletes => Absent::Delete,
            Verb::SoftDelete if deletes => Absent::Mark,
            Verb::History if deletes => Absent::Close,
            _ => Absent::Keep,
        };
        let takes_events =
            matches!(load.verb, Verb::Upsert | Verb::SoftDelete | Verb::History) && on_absent == Absent::Keep;
        let reads = match load.verb {
            Verb::Inferred => Reads::Mentions,
            Verb::History if takes_events && load.events.effective.is_some() => Reads::DatedEvents,
            _ if takes_events && (deletes || load.events.sequence.is_some()) => Reads::Events,
            _ => Reads::States,
        };
        Self { name: load.verb.name(), on_new, on_match, on_absent, on_deletion, reads, key }
    }

    pub fn reads_events(self) -> bool {
        matches!(self.reads, Reads::Events | Reads::DatedEvents)
    }

    /// Returns what it does to a key that is gone, whether its source lacks that key or deletes it.
    pub fn on_gone(self) -> OnAbsent {
        if self.on_absent == OnAbsent::Keep { self.on_deletion } else { self.on_absent }
    }

    pub fn inserts(self) -> bool {
        self.on_new == OnNew::Insert
    }

    pub fn keeps_history(self) -> bool {
        self.on_match == OnMatch::VersionIfChanged
    }

    /// Whether its query only picks the rows to delete, and gives the table no columns.
    pub fn only_deletes(self) -> bool {
        self.on_match == OnMatch::Delete
    }

    /// Whether it can remove, mark or close rows for which its source has no event.
    pub fn removes_rows(self) -> bool {
        self.on_absent != OnAbsent::Keep || matches!(self.on_match, OnMatch::Replace | OnMatch::Delete)
    }

    /// Whether it marks or closes the keys that are gone, and keeps their rows.
    pub fn marks_absent(self) -> bool {
        matches!(self.on_gone(), OnAbsent::Mark | OnAbsent::Close)
    }

    /// Whether it leaves the target with just the query's rows, by replacing them all.
    pub fn reloads_all(self) -> bool {
        (self.on_match, self.on_absent) == (OnMatch::Replace, OnAbsent::Delete)
    }

    /// Whether it is meant to add only what the target lacks, so that a key keeps its first row.
    pub fn is_incremental(self) -> bool {
        self.on_match == OnMatch::Skip && self.key != KeyRule::Forbidden
    }
}
