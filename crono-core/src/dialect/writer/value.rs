//! Values and conditions.

mod call;
mod fit;

use super::{Fragment, Like, Origin, Writer};
use crate::dialect::{indented, wrapped};
use crate::functions::outgrows;
use crate::model::{Length, Name, SqlType, listed};
use crate::typed::{Comparison, Condition, Literal, Overflow, Value, ValueKind, VersionCounter};

impl Writer {
    pub(super) fn unmetered_value(&mut self, value: &Value) -> Fragment {
        if let Some(text) = self.of_group(value) {
            return text;
        }
        let (syntax, ty) = (self.syntax, value.ty);
        let atom = match &value.kind {
            ValueKind::Literal(literal) => syntax.literal(literal, ty),
            ValueKind::Variable(name) => self.variable(name),
            ValueKind::Column(column) => {
                self.imports.note_column(&column.source, &column.name);
                format!("{}.{}", self.dialect.quote(&column.source), self.dialect.quote(&column.name))
            }
            ValueKind::Convert { value, explicit, .. } if value.is_untyped_null() => syntax.null(ty, *explicit),
            ValueKind::Convert { value, explicit, overflow: Overflow::Refused { column } } => {
                return self.fitted(value, ty, *explicit, column.as_ref());
            }
            ValueKind::Convert { value, overflow: Overflow::RefusedIfWritten { column }, .. } => {
                return self.marked_if_too_long(value, ty, column);
            }
            ValueKind::Convert { value, explicit, overflow: Overflow::Cut } => {
                return syntax.convert(self.value(value), value.ty, ty, *explicit);
            }
            ValueKind::Negate(operand) => return Fragment::prefixed("-", &self.value(operand)),
            ValueKind::Complement(operand) => return syntax.complement(self.value(operand), ty),
            ValueKind::Arithmetic { left, operator, right } => {
                return syntax.arithmetic((self.value(left), left.ty), *operator, (self.value(right), right.ty), ty);
            }
            ValueKind::Concatenate(left, right) => return self.concatenation(left, right, ty),
            ValueKind::Case { branches, otherwise } => {
                let branches = branches.iter().map(|(condition, result)| (self.condition(condition), result)).collect();
                self.case("CASE".to_owned(), branches, otherwise.as_deref())
            }
            ValueKind::Switch { subject, branches, otherwise } => {
                let folding =
                    self.folding(&Vec::from_iter(branches.iter().map(|(candidate, _)| candidate).chain([&**subject])));
                let mut tested = |value| {
                    if folding.is_some() { self.identity(value, folding) } else { self.value(value).to_string() }
                };
                let head = format!("CASE {}", tested(subject));
                let branches = branches.iter().map(|(candidate, result)| (tested(candidate), result)).collect();
                self.case(head, branches, otherwise.as_deref())
            }
            ValueKind::Call { function, arguments } => return self.call(function, arguments, None, ty),
            ValueKind::SetCall(call) => return self.call(call.function, &call.arguments, Some(call), ty),
            ValueKind::DeclaredCall { name, arguments } => {
                let arguments = listed(arguments.iter().map(|argument| self.value(argument)));
                syntax.foreign(&format!("{}({arguments})", self.dialect.table(name)), ty)
            }
            ValueKind::Styled { value, style, tries } => {
                return syntax.styled(self.value(value), value.ty, ty, *style, *tries);
            }
            ValueKind::Collate(value, collation) => return syntax.collate(self.value(value), collation),
            ValueKind::Native(sql) => {
                self.imports.note_native();
                // The line break ends a comment that the text may close with.
                syntax.foreign(&format!("({sql}{})", if sql.contains("--") { "\n" } else { "" }), ty)
            }
            ValueKind::Subquery(query) => self.subquery(query),
            ValueKind::Numbering { partition, order, with_ties } => self.numbering(partition, order, *with_ties),
        };
        Fragment::atom(atom)
    }

    /// What does not fit the type's 8,000 bytes is cut.
    fn concatenation(&mut self, left: &Value, right: &Value, ty: SqlType) -> Fragment {
        let joined = self.syntax.concatenate(self.whole_text(left), self.whole_text(right));
        if !outgrows([left, right], ty) {
            return joined;
        }
        let whole = if ty.is_text() { SqlType::LONG_TEXT } else { SqlType::VarBinary(Length::Max) };
        self.syntax.convert(joined, whole, ty, false)
    }

    fn whole_text(&mut self, value: &Value) -> Fragment {
        self.syntax.whole_text(self.value(value), value.ty)
    }

    fn operand(&mut self, value: &Value) -> String {
        self.value(value).operand()
    }

    fn case(&mut self, head: String, branches: Vec<(String, &Value)>, otherwise: Option<&Value>) -> String {
        let mut parts: Vec<String> =
            branches.into_iter().map(|(test, result)| format!("WHEN {test} THEN {}", self.value(result))).collect();
        parts.extend(otherwise.map(|result| format!("ELSE {}", self.value(result))));
        match parts.len() {
            ..=2 => format!("{head} {} END", parts.join(" ")),
            _ => format!("{head}\n{}\nEND", indented(&parts.join("\n"))),
        }
    }

    fn like(&mut self, value: &Value, pattern: &Value, escape: Option<char>, negated: bool) -> String {
        let is_unicode = value.ty.is_unicode() || pattern.ty.is_unicode();
        let ignores_case =
            self.folding(&[value, pattern]).is_some_and(|it| it.ignores_case && pattern.may_have_letters());
        let [value, pattern] = &self.searched_by(value, pattern);
        self.syntax.like(&Like {
            value: self.whole_text(value),
            pattern: self.whole_text(pattern),
            pattern_text: if let ValueKind::Literal(Literal::Text(text)) = &pattern.kind { Some(text) } else { None },
            escape: escape.map(|escape| if ignores_case { escape.to_ascii_lowercase() } else { escape }),
            negated,
            is_unicode,
        })
    }

    pub(super) fn condition(&mut self, condition: &Condition) -> String {
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        match condition {
            Condition::Compare { left, operator, right } => {
                self.compared([left, right], *operator).join(&format!(" {} ", operator.symbol()))
            }
            Condition::Like { value, pattern, escape, negated } => self.like(value, pattern, *escape, *negated),
            Condition::Exists(query) => match self.as_comparison(query) {
                Some(comparison) => format!("({})", self.condition(&comparison)),
                None => format!("EXISTS {}", self.subquery(query)),
            },
            Condition::InQuery { value, query, negated } => {
                let (tested, listed) = self.tested_and_listed(value, query);
                format!("{tested} {}IN {listed}", not(negated))
            }
            Condition::NullSafeEqual(left, right) => {
                let [left, right] = self.compared([left, right], Comparison::Equal);
                self.dialect.null_safe_equal(&left, &right)
            }
            Condition::Not(operand) if matches!(**operand, Condition::Exists(_)) => {
                format!("NOT {}", self.condition(operand))
            }
            Condition::And(_) => self.conjuncts(condition).join(" AND "),
            Condition::Or(operands) => {
                operands.iter().map(|operand| self.enclosed(operand)).collect::<Vec<_>>().join(" OR ")
            }
            Condition::Not(operand) => format!("NOT ({})", self.condition(operand)),
            Condition::IsNull { value, negated } => format!("{} IS {}NULL", self.operand(value), not(negated)),
            Condition::Between { value, low, high, negated } => {
                let [value, low, high] = self.compared([value, low, high], Comparison::LessOrEqual);
                format!("{value} {}BETWEEN {low} AND {high}", not(negated))
            }
            Condition::InList { value, list, negated } => {
                let folding = self.folding(&Vec::from_iter(list.iter().chain([value])));
                let tested = self.identity(value, folding);
                let item =
                    |item| if folding.is_some() { self.identity(item, folding) } else { self.value(item).to_string() };
                format!("{tested} {}IN ({})", not(negated), wrapped(list.iter().map(item)))
            }
            Condition::Settled { row_version, counter } => match self.horizon(counter) {
                Some(horizon) => format!("{} < {}", self.operand(row_version), self.variable(&horizon)),
                None => format!("{} IS NOT NULL", self.operand(row_version)),
            },
        }
    }

    /// The variable for the lowest row version that is not settled. Only SQL Server hands versions out.
    fn horizon(&mut self, counter: &VersionCounter) -> Option<Name> {
        let (origin, engine) = match counter {
            VersionCounter::Source(source) => (Origin::SourceHorizon(source.clone()), self.imports.engine_of(source)),
            VersionCounter::Database(name) => (Origin::RowVersionHorizon(name.clone()), Some(self.syntax.engine())),
        };
        engine
            .is_some_and(|engine| engine.capabilities().has_row_versions)
            .then(|| self.own_variable("crono_horizon", SqlType::Binary(8), origin))
    }

    /// The parts of a condition that must all hold.
    pub(super) fn conjuncts(&mut self, condition: &Condition) -> Vec<String> {
        match condition {
            Condition::And(operands) => operands.iter().flat_map(|operand| self.conjuncts(operand)).collect(),
            _ => vec![self.enclosed(condition)],
        }
    }

    fn enclosed(&mut self, condition: &Condition) -> String {
        let text = self.condition(condition);
        if matches!(condition, Condition::And(_) | Condition::Or(_)) { format!("({text})") } else { text }
    }
}
