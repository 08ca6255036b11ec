//! `PERIOD`, `OPEN END` and `CURRENT FLAG`, by which a load takes a history table as it is.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::model::{CurrentFlag, Dates, Design, Family, Name, OpenEnd, SqlType, Table, Validity};
use crate::strategy::{Reads, Strategy};
use crate::syntax::{Identifier, Load};

impl Checker<'_> {
    /// Returns the periods of the load's target. What the load does not say is as the table's earlier loads have it.
    pub(super) fn validity(&mut self, load: &Load, strategy: Strategy) -> Validity {
        let (target, tables) = (self.target.clone(), self.tables);
        let mut validity = target.as_ref().map_or_else(|| tables.config().audit.validity(), |it| tables.validity(it));
        if !strategy.keeps_history() {
            return validity;
        }
        validity.dates = if strategy.reads == Reads::DatedEvents { Dates::OfEvents } else { Dates::OfRuns };
        let entry = target.as_ref().and_then(|name| tables.project.catalog.table(name));
        if let Some(([from, to], _)) = &load.period.columns {
            [validity.from, validity.to] = [from, to].map(|name| self.period_column(name, entry));
            validity.design = Design::Adopted;
        }
        if let Some((open_end, span)) = load.period.open_end {
            validity.open_end = open_end;
            let end = entry.and_then(|table| table.column(&validity.to));
            if open_end == OpenEnd::Null && end.is_some_and(|end| !end.nullable) {
                let error = Diagnostic::error(span, format!("`{}` cannot be NULL", validity.to));
                self.report(error.help("write the date at which the table's current versions end"));
            }
        }
        if let Some(((name, [current, ended]), _)) = &load.period.flag {
            let column = entry.and_then(|table| table.column(&name.name));
            let is_number = |text: &String| text.parse::<u8>().is_ok();
            let fits = |ty: SqlType| {
                ty.is_text() || (ty.is_number() || ty == SqlType::Bit) && [current, ended].into_iter().all(is_number)
            };
            if let Some(column) = column.filter(|column| !fits(column.ty)) {
                let message =
                    format!("`{}` is `{}`, which cannot hold '{current}' and '{ended}'", column.name, column.ty);
                self.report(Diagnostic::error(name.span, message).help("name a `bit`, a number or a text"));
            }
            let column = column.map_or(&name.name, |column| &column.name).clone();
            validity.flag = Some(CurrentFlag { column, current: current.clone(), ended: ended.clone() });
            self.require_in_entry(name, entry);
        }
        let names: Vec<&Name> = validity.columns().collect();
        let repeated = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name));
        if let Some(((_, name), (_, span))) = repeated.zip(load.period.written().last()) {
            let error = Diagnostic::error(span, format!("`{name}` has two jobs in the table's periods"));
            self.report(error.help("name one column for the start, one for the end, and one for the flag"));
        }
        validity
    }

    /// Returns the column's name as the snapshot spells it.
    fn period_column(&mut self, written: &Identifier, entry: Option<&Table>) -> Name {
        self.require_in_entry(written, entry);
        let Some(column) = entry.and_then(|table| table.column(&written.name)) else { return written.name.clone() };
        if column.ty.family() != Family::Date {
            let message = format!("`{}` is `{}`, and a period is made of dates", column.name, column.ty);
            self.report(
                Diagnostic::error(written.span, message).help("name a column of a date, or of a date and time"),
            );
        }
        column.name.clone()
    }

    fn require_in_entry(&mut self, Identifier { name, span }: &Identifier, entry: Option<&Table>) {
        if let Some(table) = entry.filter(|table| table.column(name).is_none()) {
            let error = Diagnostic::error(*span, format!("`{}` has no column `{name}`", table.name));
            let known = table.columns.iter().map(|column| column.name.as_str());
            self.report(error.help("name a column that the table has").suggest(name.as_str(), known));
        }
    }
}
