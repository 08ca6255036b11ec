//! A random load of events, and the runs in which they reach it.

use crate::properties::dice::Dice;
use crate::properties::model::Extra;
use crate::properties::sequence::when;

pub const SOURCES: &str = "
    CREATE TABLE src.Feed (K int, Day date, Seq int, V int, X int, Op int, Arrival int NOT NULL);
    CREATE TABLE src.Fact (K int);";

pub const INFERRED: &str = "MERGE INFERRED dwh.T SELECT #K FROM src.Fact";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Upsert,
    SoftDelete,
    /// The runs date the versions.
    History,
    /// The events date the versions, and the column `X` has this job.
    Effective(Extra),
}

#[derive(Clone, Copy, Debug)]
pub struct Feed {
    pub verb: Verb,
    pub is_sequenced: bool,
    pub has_deletions: bool,
    pub has_watermark: bool,
    pub has_member: bool,
    /// Whether the periods have names of their own, NULL for an open end, and a flag.
    pub is_adopted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub key: usize,
    pub day: usize,
    pub sequence: usize,
    pub value: Option<usize>,
    pub extra: usize,
    pub deletes: bool,
}

#[derive(Debug, Default)]
pub struct Run {
    pub events: Vec<Event>,
    /// Facts name these keys after the events are loaded.
    pub mentions: Vec<usize>,
}

pub fn printed(value: Option<usize>) -> String {
    value.map_or("NULL".to_owned(), |value| value.to_string())
}

impl Event {
    pub fn values(&self, arrival: u32) -> String {
        let Self { key, day, sequence, value, extra, deletes } = *self;
        format!("({key}, '2025-01-0{day}', {sequence}, {}, {extra}, {}, {arrival})", printed(value), u8::from(deletes))
    }
}

impl Feed {
    pub fn random(dice: &mut Dice) -> Self {
        let dated = [Extra::Tracked, Extra::Untracked, Extra::Overwrite].map(Verb::Effective);
        let verb = dice.pick(&[&[Verb::Upsert, Verb::SoftDelete, Verb::History][..], &dated, &dated].concat());
        let (is_dated, has_deletions) =
            (matches!(verb, Verb::Effective(_)), verb == Verb::SoftDelete || dice.percent(70));
        Self {
            verb,
            is_sequenced: dice.percent(if is_dated { 50 } else { 85 }) || !is_dated && !has_deletions,
            has_deletions,
            has_watermark: dice.percent(40),
            has_member: dice.percent(30),
            is_adopted: (is_dated || verb == Verb::History) && dice.percent(30),
        }
    }

    pub fn runs(self, dice: &mut Dice) -> Vec<Run> {
        let mut runs: Vec<Run> = (0..2 + dice.below(4)).map(|_| Run::default()).collect();
        let mention_count = dice.pick(&[0, 0, 2, 4]);
        for sequence in 0..3 + dice.below(12) {
            let day = 1 + dice.below(9);
            let event = Event {
                key: dice.pick(&[1, 1, 1, 2, 2, 3]),
                day,
                sequence,
                value: dice.pick(&[Some(0), Some(0), Some(1), None]),
                // Nothing orders two events that differ only in an untracked column.
                extra: if self.verb == Verb::Effective(Extra::Untracked) { day } else { dice.pick(&[0, 0, 1]) },
                deletes: self.has_deletions && dice.percent(25),
            };
            for _ in 0..dice.pick(&[1, 1, 1, 2, 3]) {
                let at = dice.below(runs.len());
                let place = dice.below(runs[at].events.len() + 1);
                runs[at].events.insert(place, event);
            }
        }
        for _ in 0..mention_count {
            let at = dice.below(runs.len());
            runs[at].mentions.push(1 + dice.below(4));
        }
        runs
    }

    pub fn load(self) -> String {
        let (head, extra) = match self.verb {
            Verb::Upsert => ("UPSERT dwh.T(Sid)", ""),
            Verb::SoftDelete => ("SOFT DELETE dwh.T(Sid)", ""),
            Verb::History => ("HISTORY dwh.T(Sid)", ""),
            Verb::Effective(Extra::Tracked) => ("HISTORY dwh.T(Sid) EFFECTIVE (Day)", ""),
            Verb::Effective(Extra::Untracked) => ("HISTORY dwh.T(Sid) EFFECTIVE (Day)", " UNTRACKED"),
            Verb::Effective(Extra::Overwrite) => ("HISTORY dwh.T(Sid) EFFECTIVE (Day)", " OVERWRITE"),
        };
        [
            when(self.has_watermark, "DECLARE @last int = (SELECT max(Arrival) FROM dwh.T) "),
            "MERGE ",
            head,
            when(self.is_sequenced, " SEQUENCE BY (Seq / 3, Seq % 3)"),
            when(self.has_deletions, " DELETE WHEN (Op = 1)"),
            when(self.has_member, " UNKNOWN MEMBER -1"),
            when(self.is_adopted, " PERIOD (Since, Until) OPEN END NULL CURRENT FLAG IsLast ('Y', 'N')"),
            " SELECT #K, V, X",
            extra,
            when(self.has_watermark, ", Arrival UNTRACKED"),
            " FROM src.Feed",
            when(self.has_watermark, " WHERE Arrival > @last"),
        ]
        .concat()
    }

    /// Returns the query for the rows that the model has.
    pub fn reading(self) -> String {
        let (from, to, is_open) = match self.is_adopted {
            true => ("Since", "Until", "Until IS NULL AND IsLast = 'Y'"),
            false => ("FechaInicioVigencia", "FechaFinVigencia", "FechaFinVigencia = '9999-12-31'"),
        };
        let rows = "FROM dwh.T WHERE Sid > 0 AND InferredAt IS NULL";
        match self.verb {
            Verb::Upsert | Verb::SoftDelete => format!("SELECT K, V, X {rows} AND FechaBaja IS NULL ORDER BY K"),
            Verb::History => format!("SELECT K, V, X {rows} AND {is_open} ORDER BY K"),
            Verb::Effective(_) => format!(
                "SELECT K, V, X, {from}, {to}, CASE WHEN {is_open} THEN 1 ELSE 0 END {rows}
                 AND ({from} <> {to} OR {to} IS NULL) ORDER BY K, {from}"
            ),
        }
    }

    /// Returns the columns that never change in a row.
    pub fn lasting_columns(self) -> &'static str {
        match self.verb {
            Verb::Upsert | Verb::SoftDelete => "K",
            Verb::History | Verb::Effective(Extra::Tracked) => "V, X",
            Verb::Effective(Extra::Untracked | Extra::Overwrite) => "V",
        }
    }
}
