//! What a procedure says: `PRINT`, `THROW`, `RAISERROR`, the value of `RETURN`, and rows for its caller.

use crate::check::Checker;
use crate::check::query::Role;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Comparison, Family, SqlType};
use crate::syntax::{self, Course, Expression, Raise};
use crate::typed::{Condition, Control, Gauge, Message, Query, Select, Statement, Tone, Value, ValueKind};

/// T-SQL gives this number to an error that a procedure raises with a text.
const OWN_ERROR: usize = 50_000;
const USUAL_SEVERITY: usize = 16;
/// `RAISERROR` only prints a message of this severity or less.
const GREATEST_MILD_SEVERITY: usize = 10;

impl Checker<'_> {
    pub(super) fn print(&mut self, written: &Expression) -> Option<()> {
        let text = self.said(written, SqlType::LONG_TEXT)?;
        self.say(Tone::Print, text, usual_numbers(), Vec::new());
        Some(())
    }

    pub(super) fn raise(&mut self, raise: &Raise, span: Span) -> Option<()> {
        let [number, severity, state] = usual_numbers();
        match raise {
            Raise::Throw(values) => {
                let [number, text, state] = &**values;
                let (number, text, state) = (
                    self.said(number, SqlType::Int),
                    self.said(text, SqlType::LONG_TEXT),
                    self.said(state, SqlType::Int),
                );
                self.say(Tone::Throw, text?, [number?, severity, state?], Vec::new());
            }
            Raise::Rethrow if self.progress.course() == Course::Normal => {
                let error = Diagnostic::error(span, "outside a `CATCH` block there is no error to throw again");
                return self.fail(error.help("write `THROW 50000, 'message', 1`"));
            }
            Raise::Rethrow => {
                let [text, number, severity, state, _] = Gauge::OF_FAILURE;
                let [text, number, severity, state] =
                    [text, number, severity, state].map(|gauge| self.gauge(gauge, span));
                self.say(Tone::Throw, text, [number, severity, state], Vec::new());
            }
            Raise::Error(values, arguments) => {
                let [text, severity, state] = &**values;
                let (text, severity, state) =
                    (self.own_message(text), self.said(severity, SqlType::Int), self.said(state, SqlType::Int));
                let arguments = self.each(arguments, |checker, argument| checker.said(argument, SqlType::LONG_TEXT));
                let (left, right) = (severity.clone()?, Value::integer(GREATEST_MILD_SEVERITY));
                let tone = Tone::ErrorIf(Box::new(Condition::Compare { left, operator: Comparison::Greater, right }));
                self.say(tone, text?, [number, severity?, state?], arguments?);
            }
            Raise::RolledBack => self.say(
                Tone::Throw,
                Value::text("the load has rolled itself back"),
                [number, severity, state],
                Vec::new(),
            ),
        }
        Some(())
    }

    /// A procedure's caller would take a value other than 0 for a failure.
    pub(super) fn leave(&mut self, written: Option<&Expression>) -> Option<()> {
        let value = self.optional(written, |checker, value| checker.said(value, SqlType::Int))?;
        match value.map(|value| (value.whole_number(), value)) {
            None | Some((Some(0), _)) => {}
            Some((Some(code), _)) => {
                let text = Value::text(&format!("the procedure returned {code}"));
                self.say(Tone::Warning, text, usual_numbers(), Vec::new());
            }
            Some((None, left)) => {
                let code = self.convert(left.clone(), SqlType::LONG_TEXT, true)?;
                let has_failed = Condition::Compare { left, operator: Comparison::NotEqual, right: Value::integer(0) };
                self.emit(Statement::Control(Control::If(Box::new(has_failed))));
                self.say(Tone::Warning, Value::text("the procedure returned %s"), usual_numbers(), vec![code]);
                self.control(Control::Else);
                self.control(Control::EndIf);
            }
        }
        self.emit(Statement::Control(Control::Return));
        Some(())
    }

    /// Values from no table are printed. Rows of a table have nowhere to go.
    pub(super) fn result_set(&mut self, written: &syntax::Query, following: &[syntax::Statement]) -> Option<()> {
        match self.query(None, written, Role::Inner).query? {
            Query::Select(select) if select.from.is_none() && select.filter.is_empty() => {
                let text = Value::text(&vec!["%s"; select.items.len()].join(", "));
                let values =
                    self.each(select.items, |checker, item| checker.convert(item.value, SqlType::LONG_TEXT, true))?;
                self.say(Tone::Print, text, usual_numbers(), values);
            }
            query if self.progress.reads_row_count(written.span, following) => self.count_rows(query)?,
            _ => {
                let warning =
                    Diagnostic::warning(written.span, "this query is not run, since a load returns only its report");
                self.snowflakes.clear();
                self.report(warning.help("remove it, or read the rows with `crono_query!`"));
            }
        }
        Some(())
    }

    /// `RAISERROR` takes a number for that of a message which the server keeps.
    fn own_message(&mut self, written: &Expression) -> Option<Value> {
        let value = self.value(&Scope::new(&[], None, "a message"), written)?;
        if value.ty.family() == Family::Integer && !value.is_untyped_null() {
            let error = Diagnostic::error(written.span, "a message of `sys.messages` is not supported");
            return self.fail(error.help("write its text here, or `THROW number, 'text', 1`"));
        }
        if value.ty.is_text() { Some(value) } else { self.convert(value, SqlType::LONG_TEXT, true) }
    }

    fn said(&mut self, written: &Expression, ty: SqlType) -> Option<Value> {
        let value = self.value(&Scope::new(&[], None, "a message"), written)?;
        if value.ty.is_text() && ty.is_text() { Some(value) } else { self.convert(value, ty, true) }
    }

    fn say(&mut self, tone: Tone, text: Value, numbers: [Value; 3], arguments: Vec<Value>) {
        let is_constant = matches!(text.kind, ValueKind::Literal(_)) && arguments.is_empty();
        let query = Select::of([text].into_iter().chain(numbers).chain(arguments)).into_query();
        self.emit(Statement::Say(Message { tone, query, is_constant }));
    }
}

/// Returns the number, the severity and the state of an error that gives none.
fn usual_numbers() -> [Value; 3] {
    [OWN_ERROR, USUAL_SEVERITY, 1].map(Value::integer)
}
