//! Makes random pipelines. It does not ask whether they are sound, since that is for Crono to say.

use super::load::{Action, BUFFER, EXTRA, Feed, INBOX, LOG, Load, NORTH, Place, Query, SOUTH, Statement, Verb};
use super::text::{KEYED_WATERMARKS, KEYLESS_WATERMARKS, PRUNES, TOTAL_WATERMARKS, is_present};
use crate::properties::dice::Dice;

const PLAIN: &[Verb] =
    &[Verb::Upsert, Verb::Upsert, Verb::InsertNew, Verb::Clone, Verb::SoftDelete, Verb::SoftDelete, Verb::Reload];
const VERSIONED: &[Verb] = &[Verb::History, Verb::CloseAbsent];

/// Returns two to five loads, in the order in which their author needs them to run.
pub fn pipeline(dice: &mut Dice) -> Vec<Load> {
    let mut parts: Vec<fn(&mut Dice) -> Vec<Load>> = vec![dimension, feeds, enriched, totals, log, inbox, buffer];
    let (wanted, mut loads) = (dice.pick(&[2, 2, 2, 3, 3, 4]), Vec::new());
    while loads.len() < wanted {
        let part = parts.remove(dice.below(parts.len()));
        loads.extend(part(dice));
    }
    if loads.len() < 5 && dice.percent(20) {
        let source = dice.pick(&loads).target;
        let copy =
            Load::new(Action::Load(Verb::Clone, Query::Present(is_present(&loads, source))), "mart.Copy", source);
        loads.push(Load { allows_empty: true, place: dice.pick(&[Place::AsWritten, Place::WrittenFirst]), ..copy });
    }
    loads
}

fn keyed(dice: &mut Dice, verbs: &[Verb], query: Query, target: &'static str, source: &'static str) -> Load {
    let verb = dice.pick(verbs);
    Load {
        watermark: dice.percent(if verb.removes() { 8 } else { 65 }).then(|| dice.pick(KEYED_WATERMARKS)),
        allows_empty: verb.removes() && dice.percent(30),
        ..Load::new(Action::Load(verb, query), target, source)
    }
}

fn family(dice: &mut Dice) -> &'static [Verb] {
    dice.pick(&[PLAIN, PLAIN, VERSIONED])
}

fn dimension(dice: &mut Dice) -> Vec<Load> {
    let (target, verbs) = ("mart.Dimension", family(dice));
    match dice.below(5) {
        0 | 1 => vec![keyed(dice, verbs, Query::RowsAndUnknownMember, target, NORTH)],
        2 => {
            let unknown = Load::new(Action::Load(Verb::InsertNew, Query::UnknownMember), target, "");
            vec![keyed(dice, PLAIN, Query::Rows, target, NORTH), unknown]
        }
        _ => {
            let prune = Load::new(Action::Standard(Statement::Prune(dice.pick(PRUNES))), target, NORTH);
            let filler = keyed(dice, &[Verb::Upsert, Verb::InsertNew], Query::Rows, target, NORTH);
            vec![filler, Load { allows_empty: dice.percent(30), ..prune }]
        }
    }
}

fn feeds(dice: &mut Dice) -> Vec<Load> {
    let (verbs, feed) = (family(dice), dice.pick(&[Feed::Unnamed, Feed::Named, Feed::KeptApart, Feed::KeptApart]));
    [NORTH, SOUTH].map(|source| Load { feed, ..keyed(dice, verbs, Query::Rows, "mart.Feeds", source) }).to_vec()
}

fn enriched(dice: &mut Dice) -> Vec<Load> {
    let (target, (owners, others)) =
        ("mart.Enriched", dice.pick(&[(PLAIN, &[Verb::Upsert, Verb::Update][..]), (VERSIONED, &[Verb::History])]));
    let owner = keyed(dice, owners, Query::Rows, target, NORTH);
    let mut other = keyed(dice, others, Query::ExtraColumns, target, EXTRA);
    let must_follow =
        other.verb() == Some(Verb::Update) || matches!(owner.verb(), Some(Verb::SoftDelete | Verb::CloseAbsent));
    if must_follow && dice.percent(30) {
        other.place = Place::WrittenFirst;
    }
    // A watermark on a load that skips rows draws a warning, and such a pipeline is not run.
    if (other.verb() == Some(Verb::Update) || owner.verb() == Some(Verb::CloseAbsent)) && dice.percent(75) {
        other.watermark = None;
    }
    vec![owner, other]
}

fn totals(dice: &mut Dice) -> Vec<Load> {
    let verb = dice.pick(&[Verb::Upsert, Verb::Upsert, Verb::History]);
    let watermark = dice.percent(85).then(|| dice.pick(TOTAL_WATERMARKS));
    vec![Load { watermark, ..Load::new(Action::Load(verb, Query::Totals), "mart.Totals", LOG) }]
}

fn log(dice: &mut Dice) -> Vec<Load> {
    let watermark = dice.percent(95).then(|| dice.pick(KEYLESS_WATERMARKS));
    vec![Load { watermark, ..Load::new(Action::Load(Verb::Append, Query::Rows), "mart.Journal", LOG) }]
}

fn inbox(dice: &mut Dice) -> Vec<Load> {
    let statement = |statement| Load::new(Action::Standard(statement), INBOX, "");
    if dice.percent(35) {
        let clean_up = statement(dice.pick(&[Statement::DeleteLarge, Statement::CapLarge]));
        let verbs = family(dice);
        return vec![clean_up, keyed(dice, verbs, Query::Rows, "mart.Archive", INBOX)];
    }
    let purge = dice.pick(&[Statement::Truncate, Statement::DeleteAll, Statement::DeleteLarge, Statement::CapLarge]);
    let place = if dice.percent(75) { Place::After } else { Place::AsWritten };
    vec![keyed(dice, &[Verb::InsertNew], Query::Rows, "mart.Archive", INBOX), Load { place, ..statement(purge) }]
}

fn buffer(dice: &mut Dice) -> Vec<Load> {
    let empty = Load::new(Action::Standard(dice.pick(&[Statement::Truncate, Statement::DeleteAll])), BUFFER, "");
    vec![empty, Load::new(Action::Standard(Statement::InsertAll), BUFFER, SOUTH)]
}
