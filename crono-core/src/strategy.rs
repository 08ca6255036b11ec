//! The strategies: what each verb does with new, matched and absent keys. No later stage looks at a verb.

use crate::syntax::{Load, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    /// The verb, as the control table records it.
    pub name: &'static str,
    pub on_new: OnNew,
    pub on_match: OnMatch,
    pub on_absent: OnAbsent,
    pub key: KeyRule,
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
        key: KeyRule::Required,
    };

    pub fn of(load: &Load, has_key: bool) -> Self {
        use {KeyRule::*, OnAbsent as Absent, OnMatch as Match, OnNew as New};
        let (on_new, on_match, on_absent, key) = match load.verb {
            Verb::Clone => return Self { name: load.verb.name(), ..Self::CLONE },
            Verb::Upsert => (New::Insert, Match::UpdateIfChanged, Absent::Keep, Required),
            Verb::All => (New::Insert, Match::Update, Absent::Keep, Required),
            Verb::Update => (New::Skip, Match::UpdateIfChanged, Absent::Keep, Required),
            Verb::UpdateAll => (New::Skip, Match::Update, Absent::Keep, Required),
            Verb::SoftDelete => (New::Insert, Match::UpdateIfChanged, Absent::Mark, Required),
            Verb::Incremental if load.spelling == "INSERT IF NEW" => (New::Insert, Match::Skip, Absent::Keep, Required),
            Verb::Incremental => (New::Insert, Match::Skip, Absent::Keep, Optional),
            Verb::Append => (New::Insert, Match::Skip, Absent::Keep, Forbidden),
            Verb::History if load.close_absent.is_some() => {
                (New::Insert, Match::VersionIfChanged, Absent::Close, Required)
            }
            Verb::History => (New::Insert, Match::VersionIfChanged, Absent::Keep, Required),
            Verb::Delete => (New::Skip, Match::Delete, Absent::Keep, Required),
            Verb::Reload if has_key => (New::Insert, Match::Replace, Absent::Keep, Optional),
            Verb::Reload | Verb::Truncate => (New::Insert, Match::Replace, Absent::Delete, Optional),
        };
        Self { name: load.verb.name(), on_new, on_match, on_absent, key }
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

    /// Whether it can remove, mark or close rows.
    pub fn removes_rows(self) -> bool {
        self.on_absent != OnAbsent::Keep || matches!(self.on_match, OnMatch::Replace | OnMatch::Delete)
    }

    /// Whether it marks or closes absent keys, and keeps their rows.
    pub fn marks_absent(self) -> bool {
        matches!(self.on_absent, OnAbsent::Mark | OnAbsent::Close)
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
