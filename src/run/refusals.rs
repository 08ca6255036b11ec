//! The words of a program's refusals and warnings.

use crono_core::model::{
    BrokenJoins, Counter, Fault, Finding, MaintainedTable, Name, Notice, OutputId, Refusal, Scope, Side, Unpaired,
    counted, listed,
};

use super::dimensions;
use super::interpreter::Interpreter;
use super::keys::{self, Offenders};
use crate::Warning;
use crate::driver::{cell, unexpected_answer};
use crate::error::{Details, Error, Sample};
use crate::value::Value;

impl Interpreter<'_> {
    /// Returns the error that ends the run. It fails itself only if the engine's answer cannot be read.
    pub async fn refusal(&mut self, refusal: &Refusal) -> Result<Error, Error> {
        match refusal {
            Refusal::Assertion(message) => {
                let help = "run the query of this `ASSERT` to see why, and correct the data";
                Ok(Error::Assertion { details: Details::new(message, help) })
            }
            Refusal::Finding(finding) => {
                let (cause, samples) = self.finding(finding)?;
                Ok(Error::Assertion {
                    details: Details::new(cause, "correct the data, or the test").with_samples(samples),
                })
            }
            Refusal::Raised { statement, is_constant } => self.raised(*statement, *is_constant).await,
            Refusal::CommitWithoutBegin => Ok(unpaired("this `COMMIT` has no `BEGIN TRANSACTION`")),
            Refusal::BeginWithoutCommit => {
                Ok(unpaired("the load ended after a `BEGIN TRANSACTION` that has no `COMMIT`"))
            }
            Refusal::MatchedTwice(table) => {
                let cause = format!(
                    "several source rows match one row of {table}, so its new values could come from any of them"
                );
                Ok(Error::DuplicateKey {
                    details: Details::new(cause, "keep one source row for each, as with `TOP 1 OVER`"),
                })
            }
            Refusal::Joins(joins) => self.broken_joins(joins).await,
            Refusal::Output(output, fault) => self.fault(*output, fault),
        }
    }

    /// Returns the author's message with the number of rows that the latest test has found, and the first of those.
    pub fn finding(&self, Finding { message, columns }: &Finding) -> Result<(String, Vec<Sample>), Error> {
        let Some(columns) = columns else { return Ok((format!("{message} (no rows)"), Vec::new())) };
        let Offenders { count, samples, .. } = Offenders::of(columns, &self.found)?;
        Ok((format!("{message} ({})", counted(count, "row")), if columns.is_empty() { Vec::new() } else { samples }))
    }

    pub fn warning(&self, output: OutputId, notice: &Notice) -> Result<Warning, Error> {
        let table = &self.load()?.outputs.get(output.0).ok_or_else(unexpected_answer)?.target().table.name;
        Ok(Warning(match notice {
            Notice::OldRowsNotRecomputed => {
                let flag = if self.output(output)?.output.maintained().is_some_and(MaintainedTable::can_restate) {
                    "--restate"
                } else {
                    "--full-refresh"
                };
                format!(
                    "the load has changed since its last run, and the older rows of {table} were not recomputed; \
                     if they should be, run it with `{flag}`"
                )
            }
            Notice::KnownRowsStay => format!(
                "the older rows of {table} were not recomputed, since this load only adds keys; \
                 if they should be, run it once as `MERGE UPSERT` with `--full-refresh`"
            ),
            Notice::StatementsRanAsUsual => {
                format!(
                    "a full refresh empties no watermark of a standard statement, so {table} was written as in any run"
                )
            }
            Notice::OldRowsStayNull => {
                let added = listed(&self.output(output)?.added_values);
                format!("the watermark hides the older rows of {table}, so the new {added} stays NULL in them")
            }
            Notice::FutureWatermark(column) => format!(
                "the watermark of {table}.{column} is in the future, at {}, so every row was read; \
                 correct that value, or write `ALLOW GAPS` if it is meant",
                self.found_value()?
            ),
            Notice::NotCounted => {
                "it is not counted, since trying it would use up values of the table's identity".to_owned()
            }
        }))
    }

    fn found_value(&self) -> Result<Value, Error> {
        cell(&self.found, 0, |value| Some(value.clone()))
    }

    fn fault(&self, output: OutputId, fault: &Fault) -> Result<Error, Error> {
        let live = self.output(output)?;
        let (target, key) = (live.name(), live.output.maintained().map(|table| table.key_names()).unwrap_or_default());
        let offenders = |columns: &[Name]| Offenders::of(columns, &self.found);
        let described = |side: &Side| match side {
            Side::Source => "the source".to_owned(),
            Side::Target => format!("with this load, {target}"),
        };
        let rows = |counter: &Counter| self.rows(&counter.amount());
        let guard = |cause: String, help: &str| Error::DeleteGuard { details: Details::new(cause, help) };
        let too_many = |absent, limit: String| {
            let absent = counted(rows(absent), "row");
            let cause =
                format!("the load would remove, mark or close {absent} of {target}, and `MAX DELETE` allows {limit}");
            guard(cause, "check the extract that fills the source; if those rows are really gone, raise the limit")
        };
        Ok(match fault {
            Fault::NullKey => keys::null_key("the source", offenders(&key)?),
            Fault::RepeatedKey(side) => keys::repeated_key(&described(side), offenders(&key)?),
            Fault::RepeatedValues(side, columns) => keys::repeated_values(&described(side), offenders(columns)?),
            Fault::NullValues => {
                let mut counts = live.maintained()?.required_columns.iter().zip(self.found.iter().flatten());
                let first =
                    counts.find_map(|(column, nulls)| Some((column, nulls.count().filter(|&nulls| nulls > 0)?)));
                let (column, nulls) = first.ok_or_else(unexpected_answer)?;
                let cause =
                    format!("the source has {} with no value for {column}, which is NOT NULL", counted(nulls, "row"));
                let help =
                    "correct or filter out those rows, give them a value with `coalesce`, or let the column be NULL";
                Error::NullValue { details: Details::new(cause, help) }
            }
            Fault::OutsidePartition => {
                let strays = counted(cell(&self.found, 0, Value::count)?, "row");
                let help = "filter the query with the predicate of `PARTITION`, or widen that predicate";
                Error::Partition {
                    details: Details::new(format!("the source has {strays} outside the partition"), help),
                }
            }
            Fault::MatchedTwice(key) => {
                let Offenders { count, samples, .. } = offenders(key)?;
                let cause = format!("the statement matches {} of {target} more than once", counted(count, "row"));
                let help = "join on the columns that tell the source's rows apart, or let the query choose one of them";
                let samples = if key.is_empty() { Vec::new() } else { samples };
                Error::DuplicateKey { details: Details::new(cause, help).with_samples(samples) }
            }
            Fault::VersionsWithoutEnd => {
                let (Offenders { count, samples, .. }, validity) = (offenders(&key)?, &live.output.target().validity);
                let cause = format!("{target} has versions of {} whose {} is NULL", counted(count, "key"), validity.to);
                let help = format!(
                    "if they are current, write `OPEN END NULL` in the load, or set their {} to {} by hand",
                    validity.to, validity.open_end
                );
                Error::SchemaConflict { details: Details::new(cause, help).with_samples(samples) }
            }
            Fault::Dimension(fault) => dimensions::refusal(*fault, live.maintained()?, &self.found)?,
            Fault::OtherPadding(padded) => {
                let Offenders { count, samples, .. } = offenders(&key)?;
                let (keys, padded) = (counted(count, "key"), listed(padded));
                let cause = format!("{target} has {keys} of the source with other trailing spaces in {padded}");
                let help = "widen and pad the table's values by hand, with `rpad`, to the length of the load's `char`";
                Error::SchemaConflict { details: Details::new(cause, help).with_samples(samples) }
            }
            Fault::LostWatermark(column) => {
                let cause = format!(
                    "the watermark of {column} is NULL although {target} has rows, which this load would repeat"
                );
                Error::Watermark {
                    details: Details::new(cause, format!("fill {column} by hand, or give the load a `#` key")),
                }
            }
            Fault::FutureWatermark(column) => {
                let summary = format!("the watermark of {target}.{column} is in the future");
                let cause = format!("{summary}, at {}, so the load would pass over every new row", self.found_value()?);
                let help =
                    "correct that value in the source and in the table; if such values are meant, write `ALLOW GAPS`";
                Error::Watermark { details: Details::new(cause, help).recorded_as(summary) }
            }
            Fault::OtherCursors => Error::Watermark {
                details: Details::new(
                    format!(
                        "an edit here or upstream computes the watermark's column of {target} in another way, so loaded rows could pass it again"
                    ),
                    "unless the column's values stay the same, remove the rows that this load has stored; \
                     if the table then has any rows, run the load once with `ALLOW REPEATS`",
                ),
            },
            Fault::StaleStage => {
                let stages = live.output.cursor_formulas().iter().flat_map(|cursor| &cursor.formula.stages);
                let loads = listed(std::collections::BTreeSet::from_iter(stages.map(|stage| &stage.load)));
                let cause = format!("the watermark of {target} compares values that another build has staged");
                Error::Watermark {
                    details: Details::new(cause, format!("first run the loads that stage them: {loads}")),
                }
            }
            Fault::Unpaired(unpaired, cursor) => {
                let Offenders { count, samples, columns } = offenders(cursor)?;
                let values = format!("{} of ({columns})", counted(count, "value"));
                let (problem, otherwise) = match unpaired {
                    Unpaired::Shrunk => {
                        (format!("would lose rows, as the source has fewer than the table for {values}"), "")
                    }
                    Unpaired::Shifted => (
                        format!("could double rows, as the source lacks {values} and has others"),
                        "; if the source has only dropped old rows and gained new ones, run the load as usual first",
                    ),
                    Unpaired::Replaced => (
                        format!("would take the surrogates or the other columns from the rows that share {values}"),
                        "",
                    ),
                };
                let help =
                    format!("give the load a `#` key, or empty the table by hand and run the load as usual{otherwise}");
                Error::Watermark {
                    details: Details::new(format!("a full refresh of {target} {problem}"), help).with_samples(samples),
                }
            }
            Fault::HiddenRows(removed) => guard(
                format!(
                    "the load would remove, mark or close {} of {target}, while row security may hide rows of {}",
                    counted(self.rows(removed), "row"),
                    listed(&self.filtered_tables)
                ),
                "run it with a login that sees every row; if only the visible rows belong in the target, \
                 write `ALLOW ROW SECURITY` at the start of the load",
            ),
            Fault::EmptySource { absent, scope } => {
                let (absent, place) = (
                    counted(rows(absent), "live row"),
                    if *scope == Scope::Partition { "the partition of " } else { "" },
                );
                guard(
                    format!("the source is empty, so all {absent} of {place}{target} would count as absent"),
                    "check the extract that fills the source; if it may be empty, write `ALLOW EMPTY` before `SELECT`",
                )
            }
            Fault::EmptyTables { tables, touched } => {
                let touched = counted(self.rows(touched), "row");
                guard(
                    format!("{tables} gave no rows, so the load would remove or overwrite {touched} of {target}"),
                    "check the extract that fills it; if it may be empty, begin the load with `ALLOW EMPTY`",
                )
            }
            Fault::NotRefilled(lost) => guard(
                format!(
                    "the load would remove {} of {target}, and skip the statement that puts them back",
                    counted(self.rows(lost), "row")
                ),
                "make that test before the rows are removed; if the table may be left so, begin the load with `ALLOW EMPTY`",
            ),
            Fault::TooManyRows { absent, limit } => too_many(absent, limit.to_string()),
            Fault::TooLargeShare { absent, percent, of } => {
                too_many(absent, format!("{percent} percent of {}", rows(of)))
            }
            Fault::UncertainOutput => {
                let cause = format!(
                    "{target} has a trigger, a rule or a policy, so `OUTPUT` or `TOP` could tell of other rows than are written"
                );
                let help = "put the rows' keys in a temporary table first, and write the statement with neither clause";
                Error::Database { details: Details::new(cause, help) }
            }
            Fault::Miscount { expected, changed } => {
                let (expected, changed) = (counted(self.rows(expected), "row"), rows(changed));
                let cause = format!("a statement should have changed {expected} of {target}, but it changed {changed}");
                let help = "run the load again while nothing else writes that table; if a trigger, a policy or \
                    `IGNORE_DUP_KEY` discards rows, change that, or filter those rows out of the query";
                Error::Database { details: Details::new(cause, help) }
            }
        })
    }

    async fn broken_joins(&mut self, check: &BrokenJoins) -> Result<Error, Error> {
        let [expected, kept, given] = check.counts.map(|counter| self.rows(&counter.amount()));
        let (mut lost, mut duplicated) = (0, 0);
        let (mut findings, mut samples) = (Vec::new(), Vec::new());
        for row in self.send(check.explanation).await? {
            let [join, copies, total, key @ ..] = &row[..] else { return Err(unexpected_answer()) };
            let (copies, total) = copies.count().zip(total.count()).ok_or_else(unexpected_answer)?;
            let join = join.count().and_then(|number| check.joins.get(usize::try_from(number).ok()?.checked_sub(1)?));
            let join = join.map_or_else(|| "a join".to_owned(), |join| format!("the join to {join}"));
            let (verb, sum) = if copies == 0 { ("loses", &mut lost) } else { ("duplicates", &mut duplicated) };
            let finding = format!("{join} {verb} {}", counted(total, "row"));
            if !findings.contains(&finding) {
                findings.push(finding);
                *sum += total;
            }
            samples.push(Sample::new(&check.sample_columns, key, copies));
        }
        // With no findings, the source changed between the two queries.
        let findings = if findings.is_empty() {
            format!("the joins kept {kept} and gave {given}")
        } else {
            findings.join(", and ")
        };
        let cause =
            format!("CHECK SNOWFLAKE failed: of the {} of {}, {findings}", counted(expected, "row"), check.from);
        let help = match (lost, duplicated) {
            (1.., 0) => "add the missing rows, or use `LEFT JOIN` if they may be missing",
            (0, 1..) => "join on columns that are unique in the joined table",
            _ => "use `LEFT JOIN` where rows may be missing, and join on columns that are unique in the joined table",
        };
        Ok(Error::Snowflake { details: Details::new(cause, help).with_samples(samples), lost, duplicated })
    }
}

fn unpaired(cause: &str) -> Error {
    Error::Database {
        details: Details::new(cause, "give each `BEGIN TRANSACTION` one `COMMIT` on every way through the load"),
    }
}
