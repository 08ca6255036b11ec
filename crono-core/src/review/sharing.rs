//! Whether the loads of one table keep each other's work.

use super::footprint::{Footprint, Reach, Removal};
use super::{Company, Objections};
use crate::check::Tables;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, Events, Fill, Name};
use crate::typed::{Marks, Placeholders};

/// When a load runs, compared with another of its table.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Before,
    After,
}

pub fn review(own: &Footprint, earlier: &[Footprint], tables: Tables, objections: &mut Objections) {
    for other in earlier.iter().filter(|other| (can_clash(own) || can_clash(other)) && other.table == own.table) {
        objections
            .diagnostics
            .extend(other_events(own, other).map(|error| Diagnostic { span: objections.fallback, ..error }));
        let pairs = [(other, own, Turn::Before), (own, other, Turn::After)];
        let harm = pairs.iter().find_map(|&(remover, victim, turn)| {
            lost_rows(remover, victim, turn, tables).or_else(|| lost_columns(remover, victim, turn))
        });
        if let Some(diagnostic) = harm.or_else(|| contested_version(other, own)).or_else(|| contested_key(other, own))
            && !other.allowed.contains(&Allowance::Shared)
        {
            objections.raise(Allowance::Shared, diagnostic);
        }
        let gap = |(reader, other, _): &(&Footprint, &Footprint, Turn)| {
            moved_watermark(reader, other)
                .or_else(|| unfilled_placeholders(reader, other))
                .or_else(|| returning_key(reader, other))
        };
        if let Some(diagnostic) = pairs.iter().find_map(gap) {
            objections.raise(Allowance::Gaps, diagnostic);
        }
        if objections.has_error() {
            return;
        }
    }
}

/// Each rule about two loads needs one of them to pass this, so many that only add rows are not compared in pairs.
fn can_clash(load: &Footprint) -> bool {
    load.removal != Removal::Nothing
        || load.keeps_history
        || load.events.is_some()
        || load.infers
        || load.partition.is_some()
        || !load.watermarks.is_empty()
        || !load.pins.is_empty()
}

/// A table has one memory of events, so its loads must agree on what an event is.
fn other_events(own: &Footprint, other: &Footprint) -> Option<Diagnostic> {
    let (names, others) = own.events.as_ref().zip(other.events.as_ref())?;
    (names.len() != others.len() || names.iter().any(|name| !others.contains(name))).then(|| {
        let message = format!(
            "`{}` also loads events into `{}`, with other columns, another time or another sequence",
            other.load, own.table
        );
        let help =
            "give both the same columns, `EFFECTIVE` and `SEQUENCE BY`, or make one load of both with `UNION ALL`";
        Diagnostic::error(Span::default(), message).help(help)
    })
}

/// What a load that marks and closes nothing itself does about the marks of the table's other loads.
pub fn marks(own: &Footprint, company: Company) -> Marks {
    let others = || company.earlier.iter().filter(|other| other.table == own.table);
    let marks_table = |other: &Footprint| other.removal == Removal::MarksAbsent && other.table == own.table;
    let is_marked = company.marked.contains(&own.table) || company.earlier.iter().any(marks_table);
    if own.removal != Removal::Nothing || own.events.is_some() && own.keeps_history || !is_marked {
        Marks::Clears
    } else if others().any(|other| enriches(own, other) && !other.has_same_keys(own)) {
        Marks::LeavesAndInsertsAbsent
    } else {
        Marks::Leaves
    }
}

/// A load that has none of the columns of an earlier one does not bring a key's real row.
pub fn placeholders(own: &Footprint, marks: Marks, company: Company) -> Placeholders {
    let is_owner = |other: &Footprint| {
        let has_own_columns = other.columns.iter().all(|it| it.is_key || own.column(&it.name).is_none());
        other.table == own.table && other.inserts && !other.infers && other.own_column(own).is_some() && has_own_columns
    };
    let enriches = marks != Marks::Clears || own.removal == Removal::Nothing && company.earlier.iter().any(is_owner);
    if enriches { Placeholders::Enriches } else { Placeholders::Fills }
}

/// A load that passes over the keys which its target has would never bring a placeholder its row.
fn unfilled_placeholders(filler: &Footprint, other: &Footprint) -> Option<Diagnostic> {
    (filler.skips_known_rows && filler.inserts && !filler.infers && other.infers).then(|| {
        let message = format!(
            "`{}` reads only what `{}` lacks, so it would not fill the placeholders of `{}`",
            filler.load, filler.table, other.load
        );
        Diagnostic::error(Span::default(), message)
            .help("write it as a `MERGE` with a `#` key, and remove its test of the target")
    })
}

/// Whether a load adds columns to rows of which `marker` decides that they are present or absent.
fn enriches(load: &Footprint, marker: &Footprint) -> bool {
    marker.removal == Removal::MarksAbsent
        && marker.partition.is_none()
        && load.removal == Removal::Nothing
        && load.updates
        && load.own_column(marker).is_some()
        && load.key().any(|column| !column.is_constant)
}

fn lost_rows(remover: &Footprint, victim: &Footprint, turn: Turn, tables: Tables) -> Option<Diagnostic> {
    let (table, load, other) = (&remover.table, &remover.load, &victim.load);
    let stays_null = |name: &Name| {
        let fill = tables.get(table).and_then(|table| table.column(name)).map(|column| column.fill);
        victim.column(name).is_none() && fill.is_none_or(|fill| fill == Fill::Nothing)
    };
    let is_apart = remover.partition.as_ref().is_some_and(|partition| {
        partition.is_apart(&victim.rows, |_| true)
            || (victim.removal == Removal::Nothing && partition.columns().any(stays_null))
    });
    let has_every_key = remover.reach == Reach::Every && remover.has_same_keys(victim);
    let (is_safe, deed) = match (remover.removal, victim.removal) {
        (Removal::FollowsEvents, _)
            if victim.events.is_none() && !victim.infers && victim.own_column(remover).is_some() =>
        {
            let message = format!("`{other}` would bring back the keys that `{load}` deletes from `{table}`");
            let error = Diagnostic::error(Span::default(), message).help(format!(
                "write `MERGE UPDATE` in `{other}`, which only adds its columns to the rows that are there"
            ));
            return (victim.inserts && !remover.rows.is_apart(&victim.rows, |_| true)).then_some(error);
        }
        (Removal::Nothing | Removal::Empties | Removal::FollowsEvents, _) => return None,
        (Removal::DeletesAbsent | Removal::MarksAbsent, _) if victim.infers => return None,
        (_, _) if victim.infers => {
            let message = format!("`{load}` would replace the placeholders that `{other}` puts in `{table}`");
            let help = format!("write `MERGE CLONE` in `{load}`, which fills them in place");
            return Some(Diagnostic::error(Span::default(), message).help(help));
        }
        (Removal::ReloadsGroups, _) => {
            (remover.rows.is_apart(&victim.rows, |name| remover.group.contains(name)), "delete the rows")
        }
        (Removal::MarksAbsent, _) => (has_every_key || enriches(victim, remover), "mark or close the rows"),
        (Removal::ReloadsMatches, Removal::MarksAbsent) => {
            (remover.rows.is_apart(&victim.rows, |_| true), "clear the marks")
        }
        (_, Removal::MarksAbsent) => (false, "delete the marked rows"),
        (Removal::ReloadsMatches, _) => return None,
        (Removal::DeletesAbsent, _) => (has_every_key, "delete the rows"),
        (Removal::ReloadsAll, _) => {
            let is_refilled = turn == Turn::Before && victim.removal != Removal::ReloadsAll;
            (is_refilled || has_every_key, "delete the rows")
        }
    };
    (victim.inserts && !is_apart && !is_safe).then(|| {
        let message = format!("`{load}` would {deed} that `{other}` puts in `{table}`");
        // Only a standard `DELETE` or `TRUNCATE` reloads a table and inserts nothing itself.
        let limit = if remover.inserts { "a `PARTITION`" } else { "a `DELETE` with a filter" };
        Diagnostic::error(Span::default(), message).help(format!(
            "give `{load}` {limit} that leaves them out, or make one load of both with `UNION ALL`; \
             a load that only adds columns is a `MERGE UPDATE`"
        ))
    })
}

fn lost_columns(remover: &Footprint, victim: &Footprint, turn: Turn) -> Option<Diagnostic> {
    let column = victim.own_column(remover).filter(|_| remover.renumbers() && remover.inserts)?;
    let is_refilled = turn == Turn::Before
        && match remover.removal {
            Removal::ReloadsAll => victim.reach != Reach::Changing || !victim.updates,
            _ => victim.updates && matches!(victim.reach, Reach::Every | Reach::Filtered),
        };
    let is_apart = remover.rows.is_apart(&victim.rows, |_| true);
    (!is_refilled && !is_apart).then(|| {
        let (table, load, other) = (&remover.table, &remover.load, &victim.load);
        let message =
            format!("`{load}` inserts rows of `{table}` anew, without the `{column}` that `{other}` gave them");
        Diagnostic::error(Span::default(), message)
            .help(format!("write `MERGE` in `{load}`, which keeps other columns"))
    })
}

fn contested_key(first: &Footprint, second: &Footprint) -> Option<Diagnostic> {
    let is_key = |name: &Name| first.key().any(|column| column.name == *name);
    let partition = [(first, second), (second, first)].into_iter().find_map(|(one, other)| {
        one.partition.as_ref().filter(|partition| partition.is_apart(&other.rows, |_| true))
    })?;
    let column = partition.columns().find(|name| !is_key(name)).filter(|_| have_open_keys(first, second))?;
    let message =
        format!("if `{}` and `{}` both have a key, each takes that row from the other", first.load, second.load);
    Some(Diagnostic::warning(Span::default(), message).help(format!("mark `{column}` with `#` in both")))
}

fn moved_watermark(reader: &Footprint, mover: &Footprint) -> Option<Diagnostic> {
    let shared_pins = reader.pins.iter().filter(|(_, pin)| {
        mover.inserts && pin.columns().all(|name| mover.column(name).is_some()) && !pin.is_apart(&mover.rows, |_| true)
    });
    let column = reader.watermarks.iter().chain(shared_pins.map(|(name, _)| name)).find(|name| {
        let Some(written) = mover.column(name).filter(|written| !written.is_low) else { return false };
        let loads_the_same = mover.reach == Reach::Every
            && mover.inserts
            && written.is_same(reader.column(name))
            && reader.own_column(mover).is_none();
        // A load that only updates finds its rows by their key, and so adds no new value of it.
        !loads_the_same && (mover.inserts || !written.is_key)
    });
    let column = column.filter(|_| !reader.allowed.contains(&Allowance::Gaps))?;
    let (table, load, other) = (&reader.table, &reader.load, &mover.load);
    let message =
        format!("`{other}` also fills `{table}.{column}`, so it moves the watermark of `{load}` past unread rows");
    let help = "give each load a column of its own for its watermark, or take it over the load's own rows, as in `WHERE Feed = 'north'`";
    Some(Diagnostic::error(Span::default(), message).help(help))
}

/// A key that one load removes and brings back has lost what another gave it, or has missed its changes.
fn returning_key(reader: &Footprint, remover: &Footprint) -> Option<Diagnostic> {
    let forgets =
        remover.removal == Removal::DeletesAbsent || (remover.removal == Removal::MarksAbsent && remover.keeps_history);
    let column = reader.own_column(remover).filter(|_| forgets && reader.inserts && !reader.watermarks.is_empty())?;
    let message = format!(
        "when `{}` brings a key back, the watermark of `{}` has passed over its `{column}`",
        remover.load, reader.load
    );
    let warning =
        Diagnostic::warning(Span::default(), message).help(format!("let `{}` read its whole source", reader.load));
    (!reader.allowed.contains(&Allowance::Gaps)).then_some(warning)
}

/// Two loads that give one key different values each start a version on every run.
fn contested_version(first: &Footprint, second: &Footprint) -> Option<Diagnostic> {
    let (history, other) = if first.keeps_history { (first, second) } else { (second, first) };
    let share_keys = history.has_same_keys(other)
        || !other.inserts
        || (history.own_column(other).is_some() && other.own_column(history).is_some());
    // Only a sequence settles which of two loads' events counts. With none, each would correct the other's on every run.
    let is_sequence = |name: &Name| name.as_str().starts_with(Events::SEQUENCE_PREFIX);
    let are_ordered = [first, second].iter().all(|load| load.events.iter().flatten().any(is_sequence));
    let is_contested =
        !are_ordered && history.keeps_history && other.updates && !first.rows.is_apart(&second.rows, |_| true);
    let column = history
        .columns
        .iter()
        .filter(|it| is_contested && it.is_tracked && !it.is_key)
        .find(|column| other.column(&column.name).is_some_and(|written| !column.is_same(Some(written))))?;
    let (loads, name) = (format!("`{}` and `{}`", first.load, second.load), &column.name);
    if share_keys {
        let message = format!("{loads} both set `{name}`, so each run starts a new version");
        return Some(Diagnostic::error(Span::default(), message).help(format!("compute `{name}` in one load")));
    }
    let message = format!("if {loads} both have a key, each run starts new versions of it");
    let help = "add a `#` column that names the feed, or make one load of both with `UNION ALL`";
    let diagnostic = match first.events.is_some() && second.events.is_some() {
        true => Diagnostic::error(Span::default(), message).help(format!("give both a `SEQUENCE BY`, {help}")),
        false => Diagnostic::warning(Span::default(), message).help(help),
    };
    have_open_keys(first, second).then_some(diagnostic)
}

/// Whether each takes its keys from data, so that the two may come upon the same one.
fn have_open_keys(first: &Footprint, second: &Footprint) -> bool {
    let is_key = |name: &Name| first.key().any(|column| column.name == *name);
    [first, second].iter().all(|load| load.inserts && !load.infers && load.key().any(|column| !column.is_constant))
        && !first.has_same_keys(second)
        && !first.rows.is_apart(&second.rows, is_key)
}
