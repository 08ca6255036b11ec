//! The table that a set of events gives.

use std::collections::BTreeMap;

use super::feed::{Event, Feed, Verb, printed};
use crate::properties::model::Extra;

/// The event that counts for each key, and for each day where events date the versions.
#[derive(Clone, Default)]
pub struct Known(BTreeMap<(usize, usize), Event>);

fn is_same(left: &Event, right: &Event) -> bool {
    left.deletes == right.deletes && (left.deletes || (left.value, left.extra) == (right.value, right.extra))
}

impl Known {
    /// Returns None if nothing orders two different events of the run.
    pub fn with(&self, feed: Feed, events: &[Event]) -> Option<Self> {
        let slot = |event: &Event| (event.key, if matches!(feed.verb, Verb::Effective(_)) { event.day } else { 0 });
        let mut known = self.clone();
        for event in events {
            if !feed.is_sequenced && events.iter().any(|other| slot(other) == slot(event) && !is_same(event, other)) {
                return None;
            }
            let kept = known.0.entry(slot(event)).or_insert(*event);
            if !feed.is_sequenced || event.sequence > kept.sequence {
                *kept = *event;
            }
        }
        Some(known)
    }

    pub fn table(&self, feed: Feed) -> Vec<String> {
        let events: Vec<&Event> = self.0.values().collect();
        match feed.verb {
            Verb::Effective(extra) => {
                events.chunk_by(|left, right| left.key == right.key).flat_map(|it| versions(feed, extra, it)).collect()
            }
            Verb::Upsert | Verb::SoftDelete | Verb::History => {
                let live = events.iter().filter(|event| !event.deletes);
                live.map(|event| format!("{}|{}|{}", event.key, printed(event.value), event.extra)).collect()
            }
        }
    }
}

/// `events` are those of one key, in the order of their days.
fn versions(feed: Feed, extra: Extra, events: &[&Event]) -> Vec<String> {
    let state =
        |event: &Event| (!event.deletes).then_some((event.value, (extra == Extra::Tracked).then_some(event.extra)));
    let starts: Vec<&Event> = events.chunk_by(|left, right| state(left) == state(right)).map(|same| same[0]).collect();
    let latest = events.iter().rfind(|event| !event.deletes).filter(|_| extra == Extra::Overwrite);
    let open_end = if feed.is_adopted { "NULL|1" } else { "9999-12-31|1" };
    let version = |(at, first): (usize, &&Event)| {
        let end = starts.get(at + 1).map_or(open_end.to_owned(), |next| format!("2025-01-0{}|0", next.day));
        format!("{}|{}|{}|2025-01-0{}|{end}", first.key, printed(first.value), latest.unwrap_or(first).extra, first.day)
    };
    starts.iter().enumerate().filter(|(_, first)| !first.deletes).map(version).collect()
}
