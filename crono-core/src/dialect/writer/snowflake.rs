//! `CHECK SNOWFLAKE`. Rows are numbered, so that lost and duplicated ones cannot cancel out, and so
//! that a table without a key can be checked too.

use super::Writer;
use crate::dialect::{SAMPLES, indented, lines};
use crate::model::{Sql, listed};
use crate::plan::JoinsOperation;
use crate::typed::{JoinKind, Snowflake, Source};

impl Writer {
    pub(super) fn joins_operation(&mut self, snowflake: &Snowflake, operation: JoinsOperation) -> Sql {
        let (from, count) = (&snowflake.from, self.dialect.count());
        let count_first = |writer: &mut Self| format!("SELECT {count}(*) FROM {}", writer.source(&from.first));
        let query = match operation {
            JoinsOperation::Materialize => {
                // Writing the joins shows which tables they need. The text itself is not sent.
                self.verdict(snowflake);
                return Sql::Batches(self.finish_fillings().into_iter().collect());
            }
            JoinsOperation::Verdict => self.verdict(snowflake),
            JoinsOperation::Explanation => self.explanation(snowflake),
            JoinsOperation::CountLost => {
                format!("SELECT ({}) - {count}(*)\nFROM {}", count_first(self), self.joined(from, &[]))
            }
            JoinsOperation::CountFirstTable => count_first(self),
        };
        self.finish_query(&query).into()
    }

    /// `position` is the source's own, among those of the snowflake.
    fn numbered(&mut self, position: usize, source: &Source, snowflake: &Snowflake) -> String {
        let (alias, mark) = (self.dialect.quote(&source.alias), self.syntax.row_mark());
        let query = format!(
            "SELECT {alias}.*, {mark} AS {}\nFROM {}",
            snowflake.row_number,
            self.filtered_source(&snowflake.from, position, &[])
        );
        format!("(\n{}\n) AS {alias}", indented(&query))
    }

    fn row_number(&self, source: &Source, snowflake: &Snowflake) -> String {
        format!("{}.{}", self.dialect.quote(&source.alias), snowflake.row_number)
    }

    fn verdict(&mut self, snowflake: &Snowflake) -> String {
        let (first, count) = (&snowflake.from.first, self.dialect.count());
        let items = lines([
            format!("(SELECT {count}(*) FROM {}) AS expected", self.source(first)),
            format!("{count}(DISTINCT {}) AS kept", self.row_number(first, snowflake)),
            format!("{count}(*) AS given"),
        ]);
        let mut from = self.numbered(0, first, snowflake);
        for (position, join) in (1..).zip(&snowflake.from.joins) {
            let source = self.filtered_source(&snowflake.from, position, &[]);
            from += &self.join(join.kind, &source, join);
        }
        format!("SELECT\n{items}\nFROM {from}")
    }

    /// A lost row is laid to the furthest join that any copy of it reached, and a duplicated one to
    /// the first join in which its copies differ.
    fn explanation(&mut self, snowflake: &Snowflake) -> String {
        snowflake.sample_columns.iter().for_each(|name| self.imports.note_column(&snowflake.from.first.alias, name));
        let numbers = || 1..=snowflake.from.joins.len();
        let keys: Vec<String> = (1..=snowflake.sample_columns.len()).map(|number| format!("key_{number}")).collect();
        let with_keys = |columns: &[&str]| listed(columns.iter().copied().chain(keys.iter().map(String::as_str)));
        let joined = self.outer_joined(snowflake, &keys);

        let kept = |number| format!("CASE WHEN lost_at = 0 THEN row_{number} END");
        let culprits: Vec<String> =
            numbers().map(|number| format!("WHEN MIN({0}) <> MAX({0}) THEN {number}", kept(number))).collect();
        let culprit = format!(
            "CASE\n{}\nEND AS culprit",
            indented(&format!("WHEN MIN(lost_at) > 0 THEN MAX(lost_at)\n{}", culprits.join("\n")))
        );
        let items = lines([with_keys(&["SUM(CASE WHEN lost_at = 0 THEN 1 ELSE 0 END) AS copies"]), culprit]);
        let counted = format!("SELECT\n{items}\nFROM crono_joined\nGROUP BY {}", with_keys(&["row_0"]));

        let alike = "PARTITION BY culprit, SIGN(copies)";
        let items = lines([
            with_keys(&["culprit", "copies"]),
            format!("{}(*) OVER ({alike}) AS total", self.dialect.count()),
            format!("ROW_NUMBER() OVER ({alike} ORDER BY {}) AS place", with_keys(&["culprit"])),
        ]);
        let ranked = format!("SELECT\n{items}\nFROM crono_counted\nWHERE copies <> 1");
        let steps = [("crono_joined", joined), ("crono_counted", counted), ("crono_ranked", ranked)];
        let with = self.with_clause(&steps.map(|(name, query)| format!("{name} AS (\n{}\n)", indented(&query))));
        let columns = with_keys(&["culprit", "copies", "total"]);
        format!(
            "{with}SELECT {columns}\nFROM crono_ranked\nWHERE place <= {SAMPLES}\nORDER BY culprit, SIGN(copies), place"
        )
    }

    /// The joins, all made outer, with the number of the first inner join that each row fails.
    fn outer_joined(&mut self, snowflake: &Snowflake, keys: &[String]) -> String {
        let from = &snowflake.from;
        let sources = std::iter::once(&from.first).chain(from.joins.iter().map(|join| &join.source));
        let rows = sources
            .enumerate()
            .map(|(number, source)| format!("{} AS row_{number}", self.row_number(source, snowflake)));
        let alias = self.dialect.quote(&from.first.alias);
        let samples = snowflake
            .sample_columns
            .iter()
            .zip(keys)
            .map(|(column, key)| format!("{alias}.{} AS {key}", self.dialect.quote(column)));
        let losses: String = (from.joins.iter().zip(1..))
            .filter(|(join, _)| matches!(join.kind, JoinKind::Inner | JoinKind::Cross | JoinKind::CrossApply))
            .map(|(join, number): (_, usize)| {
                format!("\n    WHEN {} IS NULL THEN {number}", self.row_number(&join.source, snowflake))
            })
            .collect();
        let lost_at = if losses.is_empty() {
            "0 AS lost_at".to_owned()
        } else {
            format!("CASE{losses}\n    ELSE 0\nEND AS lost_at")
        };
        let items = lines(rows.chain(samples).chain([lost_at]));
        let mut text = self.numbered(0, &from.first, snowflake);
        for (position, join) in (1..).zip(&from.joins) {
            let is_lateral = matches!(join.kind, JoinKind::CrossApply | JoinKind::OuterApply);
            let source = self.numbered(position, &join.source, snowflake);
            text += &self.join(if is_lateral { JoinKind::OuterApply } else { JoinKind::Left }, &source, join);
        }
        format!("SELECT\n{items}\nFROM {text}")
    }
}
