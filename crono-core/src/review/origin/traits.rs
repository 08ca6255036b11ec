//! What is known of a value from its operands alone.

use serde::{Deserialize, Serialize};

use super::{Form, Mark, Origin, Shift};
use crate::diagnostic::Span;
use crate::functions::{Function, Nulls, Unit};
use crate::model::{Family, Length, Name, SqlType, TableName};
use crate::typed::Literal;

#[derive(Clone, Default)]
pub struct Traits {
    /// Whether it differs between the rows of a source.
    pub varies: bool,
    /// Whether it differs between the rows of the load's own target.
    pub varies_with_target: bool,
    pub reads_target: bool,
    /// Whether it is NULL while the target is empty.
    pub is_blank_at_first: bool,
    /// Whether it can be NULL then, as a watermark can that only some runs replace with a constant.
    pub may_be_blank_at_first: bool,
    pub has_parameter: bool,
    pub has_clock: bool,
    /// Whether it has a value that is read once from another table, which a later run may find changed.
    pub has_lookup: bool,
    /// The first watermark that it is computed from.
    pub mark: Option<Mark>,
    pub shift: Shift,
    pub restless: Option<(Restless, Span)>,
    pub partial: Option<(Partial, Span)>,
    pub renumbered: Option<Renumbering>,
    /// Whether it is the row's position among all rows, which a new or a deleted row can shift.
    pub is_position: bool,
    /// Whether its rows come from several tables, each of which counts in its own way.
    pub has_feeds: bool,
    /// If later rows change the value, this holds the partition of the window that looks at them.
    pub looks_ahead: Option<(Vec<Origin>, Span)>,
}

/// A surrogate that does not stay with its row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Renumbering {
    pub cause: Numbering,
    pub load: String,
    pub table: TableName,
    pub column: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Numbering {
    /// The load empties its table, whose identity then gives out new values.
    Reload,
    /// The load numbers the rows with `row_number()`.
    Position,
}

/// Why a value differs between two runs over the same rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Restless {
    /// The order in which floats are added decides the last digits of their sum.
    FloatSum,
    Clock,
    Random,
}

/// How a value depends on rows that a watermark hides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Partial {
    /// It numbers rows so that the first is the one that all rows would give. The other numbers are not.
    Latest,
    /// It is missing where its own row is hidden, as on the optional side of an outer join.
    Missing,
    /// It is a sum or a count, which is whole once the target's own is added to it.
    Additive,
    /// It is a least or a greatest value, which is whole once it is compared with the target's own.
    Extreme,
    /// It is computed from several rows in another way.
    Combined,
}

impl Traits {
    pub(super) fn of(form: &Form, operands: &[Origin], ty: SqlType, span: Span) -> Self {
        let any = |has: fn(&Self) -> bool| operands.iter().any(|operand| has(&operand.traits));
        let inherited = Self {
            varies: any(|traits| traits.varies),
            varies_with_target: any(|traits| traits.varies_with_target),
            reads_target: any(|traits| traits.reads_target),
            is_blank_at_first: is_blank(form, operands, |traits| traits.is_blank_at_first),
            may_be_blank_at_first: match form {
                Form::Choice { .. } => form.inputs(operands).iter().any(|it| it.traits.may_be_blank_at_first),
                Form::Target(_) => true,
                _ => is_blank(form, operands, |traits| traits.may_be_blank_at_first),
            },
            has_parameter: any(|traits| traits.has_parameter),
            has_clock: any(|traits| traits.has_clock),
            has_lookup: any(|traits| traits.has_lookup),
            mark: operands.iter().find_map(|operand| operand.traits.mark.clone()),
            shift: Shift::of(form, operands, ty),
            restless: restless(form, operands, ty, span),
            partial: partial(form, operands),
            renumbered: form.inputs(operands).iter().find_map(|input| input.traits.renumbered.clone()),
            is_position: form.inputs(operands).iter().any(|input| input.traits.is_position)
                && !any(|traits| traits.reads_target),
            has_feeds: form.inputs(operands).iter().any(|input| input.traits.has_feeds) || unites_feeds(form, operands),
            looks_ahead: operands.iter().find_map(|operand| operand.traits.looks_ahead.clone()),
        };
        match form {
            Form::Source(..) => Self { varies: true, ..inherited },
            Form::Target(_) => {
                Self { varies_with_target: true, reads_target: true, is_blank_at_first: true, ..inherited }
            }
            Form::Watermark(mark) => Self { varies_with_target: false, mark: Some(mark.clone()), ..inherited },
            Form::Parameter(_) => Self { has_parameter: true, ..inherited },
            Form::Call(name) if Function::reads_clock(name) => Self { has_clock: true, ..inherited },
            Form::Once => {
                let has_lookup = inherited.has_lookup || inherited.varies;
                Self { varies: false, varies_with_target: false, has_lookup, ..inherited }
            }
            _ => inherited,
        }
    }

    pub fn forget_spans(&mut self) {
        let spans = self.restless.iter_mut().map(|it| &mut it.1).chain(self.partial.iter_mut().map(|it| &mut it.1));
        spans.chain(self.looks_ahead.iter_mut().map(|it| &mut it.1)).for_each(|span| *span = Span::default());
    }
}

fn partial(form: &Form, operands: &[Origin]) -> Option<(Partial, Span)> {
    let has_stored = operands.iter().any(|operand| operand.traits.reads_target && operand.traits.partial.is_none());
    let is_completed = |operand: &Origin, partial: Partial| match (form, partial) {
        (Form::Add | Form::Subtract, Partial::Additive) | (Form::Choice { .. }, Partial::Extreme) => has_stored,
        // New rows are numbered on from the target's greatest number.
        (Form::Add, _) => has_stored && operand.form == Form::Window("row_number"),
        _ => false,
    };
    let open = operands.iter().filter_map(|it| it.traits.partial.filter(|(partial, _)| !is_completed(it, *partial)));
    open.max_by_key(|(partial, _)| *partial)
}

fn unites_feeds(form: &Form, operands: &[Origin]) -> bool {
    let mut tables =
        operands.iter().filter(|_| *form == Form::Union).flat_map(Origin::columns).filter_map(Origin::stored);
    tables.next().is_some_and(|(first, _)| tables.any(|(other, _)| other != first))
}

fn is_blank(form: &Form, operands: &[Origin], is_input_blank: fn(&Traits) -> bool) -> bool {
    let mut blanks = form.inputs(operands).iter().map(|input| is_input_blank(&input.traits));
    let nulls = match form {
        Form::Call(name) => Function::all().find(|function| function.name == *name).map(|function| function.nulls),
        Form::Aggregate("count" | "count_big") | Form::Window(_) => Some(Nulls::Never),
        Form::Choice { .. } | Form::Union => Some(Nulls::IfAll),
        _ => None,
    };
    match nulls {
        Some(Nulls::Never) => false,
        Some(Nulls::IfAll) => blanks.len() > 0 && blanks.all(|is_blank| is_blank),
        Some(Nulls::IfAny | Nulls::Possible) | None => blanks.any(|is_blank| is_blank),
    }
}

fn restless(form: &Form, operands: &[Origin], ty: SqlType, span: Span) -> Option<(Restless, Span)> {
    let own = match form {
        Form::Call("newid" | "rand") => Some(Restless::Random),
        Form::Call(name) if Function::reads_clock(name) && ty != SqlType::Date => Some(Restless::Clock),
        Form::Aggregate(name) | Form::Window(name) if ty.family() == Family::Float => {
            matches!(*name, "sum" | "avg" | "stdev" | "stdevp" | "var" | "varp").then_some(Restless::FloatSum)
        }
        _ => None,
    };
    let inputs = form.inputs(operands).len();
    let passes = |position: usize, cause: Restless| match cause {
        Restless::Random => true,
        Restless::Clock => position < inputs && keeps_time_of_day(form, operands, ty),
        Restless::FloatSum => position < inputs && ty.family() == Family::Float && *form != Form::Call("round"),
    };
    let inherited = (operands.iter().enumerate())
        .filter_map(|(position, operand)| operand.traits.restless.filter(|(cause, _)| passes(position, *cause)));
    inherited.chain(own.map(|cause| (cause, span))).max_by_key(|(cause, _)| *cause)
}

/// A value that follows the calendar, such as an age in years, changes because the facts do.
fn keeps_time_of_day(form: &Form, operands: &[Origin], ty: SqlType) -> bool {
    match (form, operands.first().map(|operand| &operand.form)) {
        _ if ty == SqlType::Date => false,
        (Form::Call("year" | "month" | "day" | "yyyymmdd" | "format" | "left"), _) => false,
        (Form::Call(name), Some(Form::Literal(Literal::DatePart(part)))) if *name != "dateadd" => {
            !part.applies_to(SqlType::Date, Unit::Read)
        }
        // A short text holds the date alone.
        _ => !ty.is_text() || ty.length() > Some(Length::Of(11)),
    }
}
