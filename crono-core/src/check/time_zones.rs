//! `AT TIME ZONE`, `switchoffset` and `todatetimeoffset`. An engine that keeps no offsets has only the instant, so it is
//! told the zone or the offset where that is read.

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

    /// Returns the instant that `switchoffset` or `todatetimeoffset` gives.
    pub(super) fn marked_instant(
        &mut self,
        function: &str,
        [moment, offset]: [&Value; 2],
        span: Span,
    ) -> Option<Value> {
        let minutes = self.offset_minutes(offset)?;
        let formula = match function {
            "switchoffset" => "CASE WHEN m IS NOT NULL THEN x END",
            _ => "dateadd(minute, -m, cast(x AS datetime2))",
        };
        let instant = self.by_formula(formula, &[("x", moment), ("m", &minutes)], span);
        self.has_lost_zone = true;
        instant
    }

    /// An offset is read as part of a time, so that one which is malformed or too large fails the load.
    fn offset_minutes(&mut self, offset: &Value) -> Option<Value> {
        const AS_TEXT: &str = "iif(o < 0, '-', '+') + iif(abs(o) < 600, '0', '') + cast(abs(o) / 60 AS varchar(20)) \
            + ':' + right(cast(100 + abs(o) % 60 AS char(3)), 2)";
        let text = match offset.whole_number() {
            Some(-840..=840) => return Some(offset.clone()),
            _ if offset.ty.is_text() => {
                self.by_formula("iif(o LIKE '[-+]__:__', o, '?' + o)", &[("o", offset)], offset.span)?
            }
            _ => {
                let number = self.convert(offset.clone(), SqlType::Int, false)?;
                self.by_formula(AS_TEXT, &[("o", &number)], offset.span)?
            }
        };
        self.by_formula(
            "datediff(minute, cast('2000-01-01 00:00:00' + t AS datetimeoffset), '2000-01-01')",
            &[("t", &text)],
            offset.span,
        )
    }

    /// Returns the minutes by which a value's local time is ahead of UTC.
    pub(super) fn lost_offset(&mut self, zoned: &Value) -> Option<Value> {
        let local = self.local_time(zoned)?;
        self.by_formula("datediff(minute, z, l)", &[("z", zoned), ("l", &local)], zoned.span)
    }

    /// Whether a conversion to `ty` reads an offset that the load may have given, and that some engine lacks.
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

    pub(super) fn local_time(&mut self, zoned: &Value) -> Option<Value> {
        if let (ValueKind::Call { function, arguments }, SqlType::DateTimeOffset(digits)) = (&zoned.kind, zoned.ty) {
            let ty = SqlType::DateTime2(digits);
            if let (true, [_, _, zone]) = (**function == internal::AT_TIME_ZONE, &arguments[..]) {
                return self.counted(internal_call(
                    &internal::LOCAL_TIME,
                    vec![zoned.clone(), zone.clone()],
                    ty,
                    zoned.span,
                ));
            }
            if let (true, [native, instant]) = (**function == internal::EMULATED, &arguments[..])
                && let ValueKind::Call { function, arguments } = &native.kind
                && let ("switchoffset" | "todatetimeoffset", [_, offset]) = (function.name, &arguments[..])
            {
                let (minutes, utc) = (self.offset_minutes(offset)?, instant.clone().converted(ty, true));
                return self.by_formula("dateadd(minute, m, u)", &[("m", &minutes), ("u", &utc)], zoned.span);
            }
        }
        let message = format!("{} keeps no offsets, so it does not know this value's local time", self.other_engine()?);
        self.fail(
            Diagnostic::error(zoned.span, message)
                .help("write the zone or the offset right here, or cast the result to `datetime2` at once"),
        )
    }

    fn local_text(&mut self, zoned: &Value, local: Value, style: &Style) -> Option<Value> {
        let (span, number) = (zoned.span, style.number);
        let text = self.by_formula(&format!("convert(nvarchar(40), l, {number})"), &[("l", &local)], span)?;
        if matches!(&style.layout, Layout::Date(layout) if layout.time.is_empty()) {
            return Some(text);
        }
        let minutes = self.lost_offset(zoned)?;
        let space = if number == 126 { "" } else { " " };
        let offset = "convert(char(5), dateadd(minute, abs(m), '2000-01-01'), 108)";
        self.by_formula(
            &format!("t + iif(m < 0, '{space}-', '{space}+') + {offset}"),
            &[("t", &text), ("m", &minutes)],
            span,
        )
    }
}
