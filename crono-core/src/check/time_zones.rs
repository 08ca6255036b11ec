//! `AT TIME ZONE`. An engine that keeps no offsets has only the instant, so it is told the zone where that is read.

use windows_timezones::WindowsTimezone;

use super::Checker;
use super::formula::{emulated, internal_call};
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Layout, Style, internal};
use crate::model::SqlType;
use crate::syntax::Expression;
use crate::typed::{Literal, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn at_time_zone(&mut self, scope: &Scope, written: [&Expression; 2], span: Span) -> Option<Value> {
        let [moment, zone] = self.values(scope, written)?.try_into().ok()?;
        let digits = match moment.ty {
            SqlType::DateTime2(digits) | SqlType::DateTimeOffset(digits) => digits,
            SqlType::DateTime => 3,
            SqlType::SmallDateTime => 0,
            ty => {
                let error = Diagnostic::error(moment.span, format!("`AT TIME ZONE` does not apply to `{ty}`"));
                return self.fail(error.help("cast the value to `datetime2`"));
            }
        };
        const NAMES: &str = "write a name of `sys.time_zone_info`, such as `'UTC'` or `'W. Europe Standard Time'`";
        if !zone.ty.is_text() {
            return self.fail(Diagnostic::error(zone.span, "this is no time zone").help(NAMES));
        }
        let known = match &zone.kind {
            ValueKind::Literal(Literal::Text(name)) => name.parse::<WindowsTimezone>().ok(),
            _ => None,
        };
        let mut arguments = vec![moment, zone];
        match (self.other_engine(), known) {
            (None, _) => {}
            (Some(_), Some(known)) => arguments.push(Value::text(known.tzdb_id())),
            (Some(engine), None) => return self.cannot_compute(engine, "this time zone", NAMES, arguments[1].span),
        }
        self.has_lost_zone |= arguments.len() > 2;
        let nullable = arguments.iter().any(|argument| argument.nullable);
        self.counted(Value {
            nullable,
            ..internal_call(&internal::AT_TIME_ZONE, arguments, SqlType::DateTimeOffset(digits), span)
        })
    }

    /// Whether a conversion to `ty` reads an offset that an `AT TIME ZONE` may have given, and that some engine lacks.
    pub(super) fn loses_offset(&self, value: &Value, ty: SqlType) -> bool {
        let has_offset = |ty| matches!(ty, SqlType::DateTimeOffset(_));
        let is_stored = matches!(&value.kind, ValueKind::Column(column) if column.origin.as_ref().is_some_and(|it| !it.is_temporary()));
        self.has_lost_zone && has_offset(value.ty) && !has_offset(ty) && !is_stored
    }

    pub(super) fn in_local_time(&mut self, zoned: Value, ty: SqlType, explicit: bool) -> Option<Value> {
        let (local, style) = (self.local_time(&zoned)?, Style::DATES.iter().find(|style| style.number == 121)?);
        let emulation = if ty.is_text() { self.local_text(&zoned, local, style)? } else { local };
        Some(emulated(zoned.converted(ty, explicit), emulation))
    }

    pub(super) fn in_local_style(&mut self, native: Value, zoned: &Value, style: &Style) -> Option<Value> {
        let local = self.local_time(zoned)?;
        // This style shows the instant in UTC.
        if style.number == 127 {
            return Some(native);
        }
        Some(emulated(native, self.local_text(zoned, local, style)?))
    }

    fn local_time(&mut self, zoned: &Value) -> Option<Value> {
        if let (ValueKind::Call { function, arguments }, SqlType::DateTimeOffset(digits)) = (&zoned.kind, zoned.ty)
            && let (true, [_, _, zone]) = (**function == internal::AT_TIME_ZONE, &arguments[..])
        {
            let (arguments, ty) = (vec![zoned.clone(), zone.clone()], SqlType::DateTime2(digits));
            return self.counted(internal_call(&internal::LOCAL_TIME, arguments, ty, zoned.span));
        }
        let message = format!("{} keeps no offsets, so it does not know this value's local time", self.other_engine()?);
        self.fail(
            Diagnostic::error(zoned.span, message)
                .help("write `AT TIME ZONE` right here, or cast its result to `datetime2` at once"),
        )
    }

    fn local_text(&mut self, zoned: &Value, local: Value, style: &Style) -> Option<Value> {
        let (span, number) = (zoned.span, style.number);
        let text = self.by_formula(&format!("convert(nvarchar(40), l, {number})"), &[("l", &local)], span)?;
        if matches!(&style.layout, Layout::Date(layout) if layout.time.is_empty()) {
            return Some(text);
        }
        let minutes = self.by_formula("datediff(minute, z, l)", &[("z", zoned), ("l", &local)], span)?;
        let space = if number == 126 { "" } else { " " };
        let offset = "convert(char(5), dateadd(minute, abs(m), '2000-01-01'), 108)";
        self.by_formula(
            &format!("t + iif(m < 0, '{space}-', '{space}+') + {offset}"),
            &[("t", &text), ("m", &minutes)],
            span,
        )
    }
}
