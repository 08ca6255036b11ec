//! Which versions `CURRENT` picks. Tools differ in the end that they give a version that is still open.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::number_versions;
use crate::check::Checker;
use crate::check::scope::Relation;
use crate::diagnostic::Span;
use crate::functions::Function;
use crate::model::{Family, Name, SqlType, Validity};
use crate::typed::{Comparison, Condition, Item, Literal, Moment, Select, Sort, Value, ValueKind};

/// In a table with no key, an end this late is taken for open, and not for the planned start of a later version.
const FAR: NaiveDateTime = NaiveDate::from_ymd_opt(2049, 1, 1).unwrap().and_time(NaiveTime::MIN);

pub struct Period {
    pub from: Value,
    pub to: Value,
}

impl Checker<'_> {
    pub(super) fn keep_current(
        &mut self,
        table: &Relation,
        select: &mut Select,
        Period { from, to }: Period,
        validity: &Validity,
        span: Span,
    ) -> Option<()> {
        let open_end = self.tables.config().audit.open_end.0;
        let to = Value { span, ..to };
        let is_endless = Condition::IsNull { value: to.clone(), negated: false };
        let target = table.table.as_ref().and_then(|name| self.tables.known_target(name));
        // The clock is left out here, since a replay with an earlier `as_of` must not reopen closed versions.
        if target.is_some_and(|known| known.target.history().is_some()) {
            let is_open = self.ends(&to, Comparison::GreaterOrEqual, validity.horizon())?;
            select.filter.push(Condition::Or(vec![is_open, is_endless]));
            return Some(());
        }
        let is_open = [self.ends(&to, Comparison::Equal, open_end)?, is_endless];
        let open_or = |other| Condition::Or(is_open.iter().cloned().chain([other]).collect());
        let clock = ValueKind::Call { function: Function::named(&Name::new("sysutcdatetime"))?, arguments: Vec::new() };
        let now = Value { kind: clock, ty: SqlType::DateTime2(7), nullable: false, span };
        let [end, now] = self.comparable(vec![to.clone(), now], span)?.try_into().ok()?;
        let has_not_ended = Condition::Compare { left: end, operator: Comparison::Greater, right: now };
        let is_last = match table.table.as_ref().and_then(|name| self.history_key(name)) {
            Some(key) => {
                let latest_first = Sort { value: from, descending: true };
                let number = number_versions(table, select, &key, latest_first, Some(open_or(has_not_ended)))?;
                Condition::Compare { left: number, operator: Comparison::Equal, right: Value::integer(1) }
            }
            None => {
                let is_far = self.ends(&to, Comparison::GreaterOrEqual, FAR)?;
                Condition::And(vec![Condition::Or(vec![is_far, self.ends_last(select, from, to)?]), has_not_ended])
            }
        };
        select.filter.push(open_or(is_last));
        Some(())
    }

    /// Holds if no version of any key starts as late as this one ends, so that none can follow it.
    fn ends_last(&mut self, versions: &Select, from: Value, to: Value) -> Option<Condition> {
        let (ty, span) = (from.ty, to.span);
        let latest = ValueKind::Call { function: Function::named(&Name::new("max"))?, arguments: vec![from] };
        let items = vec![Item { name: None, value: Value { kind: latest, ty, nullable: true, span } }];
        let query = Select { items, from: versions.from.clone(), ..Select::default() }.into_query();
        let latest = Value { kind: ValueKind::Subquery(Box::new(query)), ty, nullable: true, span };
        let [end, latest] = self.comparable(vec![to, latest], span)?.try_into().ok()?;
        Some(Condition::Compare { left: end, operator: Comparison::Greater, right: latest })
    }

    /// Compares a version's end with an instant, in the end's own type if that reaches the year 9999.
    fn ends(&mut self, to: &Value, operator: Comparison, instant: NaiveDateTime) -> Option<Condition> {
        let reaches_far = to.ty.family() == Family::Date && to.ty != SqlType::SmallDateTime;
        let ty = if reaches_far { to.ty } else { SqlType::DateTime2(7) };
        let moment = Moment { date: Some(instant.date()), time: instant.time(), offset_minutes: None };
        let right = Value { kind: ValueKind::Literal(Literal::Moment(moment)), ty, nullable: false, span: to.span };
        Some(Condition::Compare { left: self.convert(to.clone(), ty, false)?, operator, right })
    }
}
