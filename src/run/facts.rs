//! Answering a program's tests, from its counters and from the live database.

use crono_core::dialect::{Surroundings, tables_read};
use crono_core::model::{Column, Fact, OutputId, Test};
use futures_util::future::BoxFuture;

use super::Extent;
use super::interpreter::{Interpreter, Mode};
use super::row_security::filtered_tables;
use crate::Error;
use crate::value::Value;

impl<'a> Interpreter<'a> {
    pub fn holds(&mut self, test: &'a Test) -> BoxFuture<'_, Result<bool, Error>> {
        Box::pin(async move {
            Ok(match test {
                Test::All(tests) => !self.has_one_that_is(false, tests).await?,
                Test::Any(tests) => self.has_one_that_is(true, tests).await?,
                Test::Not(test) => !self.holds(test).await?,
                Test::IsPositive(amount) => self.rows(amount) > 0,
                Test::Finds(statement) => {
                    self.found = self.send(*statement).await?;
                    self.found.iter().take(1).flatten().any(|value| !matches!(value, Value::Null | Value::Integer(0)))
                }
                Test::IsDryRun => self.invocation.mode == Mode::Dry,
                Test::IsFullRefresh => self.invocation.context.extent != Extent::Usual,
                Test::IsRestatement => self.invocation.context.extent == Extent::Restatement,
                Test::AreOrdinary(tables) => self.known_keys.find_all(self.session, tables).await?.is_some(),
                Test::HaveKeys(keys) => self.known_keys.find_all(self.session, keys).await? == Some(true),
                Test::HidesRows => self.may_hide_rows().await?,
                Test::Output(output, fact) => self.is_true_of(*output, fact).await?,
            })
        })
    }

    async fn has_one_that_is(&mut self, wanted: bool, tests: &'a [Test]) -> Result<bool, Error> {
        for test in tests {
            if self.holds(test).await? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn may_hide_rows(&mut self) -> Result<bool, Error> {
        let mut filtered = self.copier.filtered_tables.clone();
        for table in tables_read(self.load()?, self.invocation.program) {
            filtered.extend(filtered_tables(self.session, &table).await?);
        }
        filtered.sort();
        filtered.dedup();
        self.filtered_tables = filtered;
        Ok(!self.filtered_tables.is_empty())
    }

    async fn is_true_of(&mut self, id: OutputId, fact: &Fact) -> Result<bool, Error> {
        let live = self.output(id)?;
        let (upkeep, table) = (&live.upkeep, &live.upkeep.table);
        Ok(match fact {
            Fact::IsNew => upkeep.is_new,
            Fact::IsAltered => !upkeep.changes.is_empty(),
            Fact::HasAddedColumns => !upkeep.added_columns.is_empty(),
            Fact::HasAddedValues => !live.added_values.is_empty(),
            Fact::HasEmptyColumns(statement) => {
                let (columns, counts) = (live.maintained()?.value_columns(), self.send(*statement).await?.concat());
                let empty = columns.into_iter().zip(counts).filter(|(_, values)| values.count() == Some(0));
                let live = self.output_mut(id)?;
                live.empty_columns = empty.map(|(column, _)| column).collect();
                !live.empty_columns.is_empty()
            }
            Fact::HasIdentity => table.identity().is_some(),
            Fact::HasOtherColumns => {
                let load = live.maintained()?;
                let is_other = |column: &Column| column.is_writable() && !load.fills(&column.name);
                table.identity().is_some() || table.columns.iter().any(is_other)
            }
            Fact::HasColumns(columns) => {
                let fits = |wanted: &Column, live: &Column| {
                    live.ty == self.session.stored_type(wanted.ty)
                        && live.collation.is_none()
                        && (wanted.nullable || !live.nullable)
                };
                columns.iter().all(|wanted| table.column(&wanted.name).is_some_and(|live| fits(wanted, live)))
            }
            Fact::CarriesColumns => !live.maintained()?.carried_columns(table).is_empty(),
            Fact::MayHavePlaceholders => live.maintained()?.mark_of_placeholders(table).is_some(),
            Fact::ReferencesItself => table.foreign_keys.iter().any(|key| key.parent == table.name),
            Fact::MayCascade => !live.watch.is_empty(),
            Fact::MayDiscardRows => self.catalog_says(id, |sql| sql.may_discard_rows()).await?,
            Fact::MayMisreportRows => self.catalog_says(id, |sql| sql.may_misreport_rows()).await?,
            Fact::IsRewritable => match self.session.engine().dialect().rewritable(&table.name) {
                Some(sql) => !self.session.batch(&sql).await?.is_empty(),
                None => false,
            },
            Fact::WasLoadedOtherwise => self.was_loaded_otherwise(id).await?,
            Fact::IsEdited => self.is_edited().await?,
            Fact::HasStaleStage => self.has_stale_stage(id).await?,
            Fact::HasOtherCursors => self.has_other_cursors(id).await?,
        })
    }

    /// Asks the engine's catalog a question about an output, if the engine has that question.
    async fn catalog_says(
        &mut self,
        id: OutputId,
        question: fn(&dyn Surroundings) -> Option<&'static str>,
    ) -> Result<bool, Error> {
        let engine = self.session.engine();
        let Some(sql) = engine.surroundings().and_then(question) else { return Ok(false) };
        let table = Value::Text(engine.dialect().table(self.output(id)?.name()));
        Ok(!self.session.query(sql, &[table]).await?.is_empty())
    }
}
