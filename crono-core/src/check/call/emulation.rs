//! The calls that take more than an engine's form: those whose arguments SQL Server treats in a way of their own, and
//! those that the other engines compute from other functions.

use crate::check::Checker;
use crate::check::bytes::clock_bytes;
use crate::check::formula::{emulated, internal_call};
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Function, internal};
use crate::model::{Family, Folding, SqlType};
use crate::typed::{Collation, JsonPath, Literal, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn apply_or_emulate(
        &mut self,
        function: &'static Function,
        mut arguments: Vec<Value>,
        span: Span,
    ) -> Option<Value> {
        let emulation = match (function.name, &mut arguments[..], self.other_engine()) {
            ("nullif", [value, other], _) => {
                let ty = value.whole_number().filter(|_| value.ty == SqlType::Int).map_or(value.ty, narrowest_integer);
                return Some(self.null_if(value.clone(), other.clone(), span)?.converted(ty, true));
            }
            // SQL Server takes a NULL here for 0.
            ("round", [_, _, last], _) | ("eomonth", [_, last], _) if last.nullable => {
                *last = self.by_formula("isnull(n, 0)", &[("n", last)], last.span)?;
                return self.apply(function, arguments, span);
            }
            ("format", [value, ..], _) if !is_formatted(value) => {
                let error = Diagnostic::error(value.span, format!("`format` does not apply to `{}`", value.ty));
                return self.fail(error.help("cast the value to a number or a date"));
            }
            ("format", _, Some(engine)) => self.formatted(&arguments, engine, span)?,
            ("datalength", [value], Some(_)) if stored_bytes(value.ty).is_some() => {
                let bytes = stored_bytes(value.ty)?;
                self.by_formula(&format!("CASE WHEN x IS NOT NULL THEN {bytes} END"), &[("x", value)], span)?
            }
            ("datepart" | "datename", [part, moment], Some(_)) if fine_part(function, part, moment.ty).is_some() => {
                self.by_formula(fine_part(function, part, moment.ty)?, &[("x", moment)], span)?
            }
            ("datepart", [part, moment], Some(_))
                if name_of(part) == "tzoffset" && self.loses_offset(moment, SqlType::INSTANT) =>
            {
                self.lost_offset(moment)?
            }
            // Months differ in length, so it matters on which local day the sum starts.
            ("dateadd", [part, count, moment], Some(_)) if matches!(name_of(part), "month" | "quarter" | "year") => {
                if !self.loses_offset(moment, SqlType::INSTANT) {
                    self.warn_of_lost_offset(moment, SqlType::INSTANT);
                    return self.apply(function, arguments, span);
                }
                let (local, minutes) = (self.local_time(moment)?, self.lost_offset(moment)?);
                let formula = format!("dateadd(minute, -m, dateadd({}, n, l))", name_of(part));
                self.by_formula(&formula, &[("m", &minutes), ("n", count), ("l", &local)], span)?
            }
            (name @ ("switchoffset" | "todatetimeoffset"), [moment, offset], Some(_)) => {
                self.marked_instant(name, [moment, offset], span)?
            }
            ("json_value" | "json_query", [document, path @ ..], Some(_)) => {
                let path = path.first().map_or(Some(JsonPath::root()), |path| self.json_path(path))?;
                let mut own = vec![
                    document.clone(),
                    Value::text(&format!("${}", path.steps)),
                    Value::integer(path.is_strict.into()),
                ];
                let is_scalar = function.name == "json_value";
                own.extend(is_scalar.then(|| Value::integer(4000)));
                let helper = if is_scalar { &internal::JSON_SCALAR } else { &internal::JSON_FRAGMENT };
                internal_call(helper, own, function.returns.of(&arguments)?, span)
            }
            _ => return self.apply(function, arguments, span),
        };
        Some(emulated(self.native_call(function, arguments, span)?, emulation))
    }

    pub(in crate::check) fn json_path(&mut self, path: &Value) -> Option<JsonPath> {
        let ValueKind::Literal(Literal::Text(text)) = &path.kind else {
            return self
                .fail(Diagnostic::error(path.span, "a JSON path must be written out here").help("write it in quotes"));
        };
        self.accept(
            JsonPath::parse(text)
                .map_err(|help| Diagnostic::error(path.span, "this JSON path is not supported").help(help)),
        )
    }

    /// The other engines can find a letter whatever its accent, but cannot then put another in its place.
    pub(super) fn refuse_unaccented_search(
        &mut self,
        function: &Function,
        arguments: &[Value],
        span: Span,
    ) -> Option<()> {
        let is_editing = matches!(function.name, "replace" | "translate" | "trim" | "ltrim" | "rtrim");
        let Some(engine) =
            self.other_engine().filter(|_| is_editing && arguments.get(1).is_some_and(Value::may_have_letters))
        else {
            return Some(());
        };
        let folding = Collation::folding(&Vec::from_iter(arguments), self.tables.config().default_collation());
        if let Some(Folding { ignores_accents: true, .. }) = folding {
            let what = format!("`{}` under a collation that ignores accents", function.name);
            return self.cannot_compute(engine, &what, "write `COLLATE Latin1_General_CI_AS` after the text", span);
        }
        Some(())
    }
}

fn narrowest_integer(number: i64) -> SqlType {
    match number {
        0..=255 => SqlType::TinyInt,
        -32768..=32767 => SqlType::SmallInt,
        _ => SqlType::Int,
    }
}

fn name_of(part: &Value) -> &'static str {
    if let ValueKind::Literal(Literal::DatePart(part)) = &part.kind { part.name } else { "" }
}

fn is_formatted(value: &Value) -> bool {
    value.ty.is_number() && value.ty != SqlType::Bit || matches!(value.ty.family(), Family::Date | Family::Time)
}

/// Returns a formula for the bytes in which SQL Server stores a value `x` that is neither text nor binary.
fn stored_bytes(ty: SqlType) -> Option<String> {
    let bytes = match ty {
        SqlType::Decimal { scale, .. } => {
            let size = format!("abs(cast(x AS float)) * 1e{scale}");
            return Some(format!(
                "CASE WHEN {size} < power(2e0, 32) THEN 5 WHEN {size} < power(2e0, 64) THEN 9 WHEN {size} < power(2e0, 96) THEN 13 ELSE 17 END"
            ));
        }
        SqlType::Bit | SqlType::TinyInt => 1,
        SqlType::SmallInt => 2,
        SqlType::Date => 3,
        SqlType::Int | SqlType::Real | SqlType::SmallMoney | SqlType::SmallDateTime => 4,
        SqlType::BigInt | SqlType::Float | SqlType::Money | SqlType::DateTime => 8,
        SqlType::Time(digits) => clock_bytes(digits),
        SqlType::DateTime2(digits) => clock_bytes(digits) + 3,
        SqlType::DateTimeOffset(digits) => clock_bytes(digits) + 5,
        SqlType::UniqueIdentifier => 16,
        _ => return None,
    };
    Some(bytes.to_string())
}

/// Returns the formula for a part that the other engines do not store, where the type has no more to store.
fn fine_part(function: &Function, part: &Value, ty: SqlType) -> Option<&'static str> {
    let ValueKind::Literal(Literal::DatePart(part)) = &part.kind else { return None };
    match (part.name, function.name, ty) {
        ("nanosecond", ..) if ty != SqlType::DateTime && ty.second_digits() != Some(7) => {
            Some("datepart(microsecond, x) * 1000")
        }
        ("tzoffset", "datepart", SqlType::DateTime2(_)) => Some("CASE WHEN x IS NOT NULL THEN 0 END"),
        ("tzoffset", _, SqlType::DateTime2(_)) => Some("CASE WHEN x IS NOT NULL THEN '+00:00' END"),
        _ => None,
    }
}
