//! The statements that keep a table's unknown member, and the rows that fill its placeholders.

use super::Writer;
use super::diff::Work;
use crate::dialect::{indented, wrapped};
use crate::model::{Afterwards, Column, Design, Filling, Name};
use crate::plan::MemberOperation;
use crate::typed::{Member, Placeholders, Value};

impl Writer {
    /// Returns None where the member leaves the statement nothing to do.
    pub(super) fn member_operation(&mut self, work: &Work, operation: MemberOperation) -> Option<String> {
        let (dialect, plan, table) = (self.dialect, work.plan, work.plan.table);
        let (target, surrogate, number) =
            (dialect.table(plan.target()), table.target.surrogate.as_ref()?, table.target.member?);
        let is_member = |alias: &str| format!("{alias}.{} = {number}", dialect.quote(surrogate));
        let member = plan.load.member.as_ref();
        match operation {
            MemberOperation::Find => Some(format!("SELECT 1 FROM {target} AS t WHERE {};", is_member("t"))),
            MemberOperation::FindFormer => Some(format!(
                "SELECT 1 FROM {target} AS t WHERE t.{} < 1 HAVING {}(*) = 1;",
                dialect.quote(surrogate),
                dialect.count()
            )),
            MemberOperation::FindOtherKey => {
                let Member { named, fillers } = member?;
                let key: Vec<_> = named
                    .iter()
                    .chain(fillers)
                    .filter(|(column, _)| table.key_names().contains(&column.name))
                    .collect();
                let differs = self.syntax.differs(&key.iter().map(|(column, _)| column).collect::<Vec<_>>());
                let row = (!key.is_empty()).then(|| self.row_of(key))?;
                Some(self.finish(&format!(
                    "SELECT 1 FROM {target} AS t, {row} AS s\nWHERE {} AND ({differs});",
                    is_member("t")
                )))
            }
            MemberOperation::Insert => Some(self.insert_member(work, member?, (surrogate, number))),
            MemberOperation::AdvanceIdentity => self.syntax.advance_identity(plan.target(), surrogate),
            MemberOperation::Update => Some(self.update_member(work, member?, is_member("t"))),
            MemberOperation::KeysInSource => {
                let member = format!("(SELECT * FROM {target} AS s WHERE {})", is_member("s"));
                let filter = format!("\nWHERE {}", dialect.has_key(&member, &table.key));
                Some(dialect.sample_keys(&work.staged, &table.key, &filter, ""))
            }
        }
    }

    fn row_of<'v>(&mut self, values: impl IntoIterator<Item = &'v (Column, Value)>) -> String {
        let items = values
            .into_iter()
            .map(|(column, value)| format!("{} AS {}", self.value(value), self.dialect.quote(&column.name)));
        let items: Vec<String> = items.collect();
        if items.is_empty() { "(SELECT 1 AS crono_one)".to_owned() } else { format!("(SELECT {})", wrapped(items)) }
    }

    fn insert_member(&mut self, work: &Work, member: &Member, (surrogate, number): (&Name, i64)) -> String {
        let (dialect, table) = (self.dialect, work.plan.table);
        let mut values = vec![(surrogate, number.to_string())];
        values.extend(
            member
                .named
                .iter()
                .chain(&member.fillers)
                .map(|(column, value)| (&column.name, self.value(value).to_string())),
        );
        values.extend(
            table.audit.iter().flat_map(|audit| [&audit.inserted, &audit.updated]).map(|name| (name, self.stamp())),
        );
        if let Some(validity) = table.target.history() {
            let flag = validity.flag.iter().map(|flag| dialect.flag(&flag.current));
            values.extend(
                validity
                    .columns()
                    .zip([dialect.instant(validity.earliest()), dialect.open_end(validity)].into_iter().chain(flag)),
            );
        }
        let (target, columns) =
            (dialect.table(work.plan.target()), dialect.names(values.iter().map(|(name, _)| *name)));
        let values = wrapped(values.into_iter().map(|(_, value)| value));
        let batch = self.finish(&format!(
            "INSERT INTO {target} ({columns}){}\nVALUES ({values});",
            self.syntax.overrides_identity()
        ));
        self.syntax.with_given_identities(&target, batch)
    }

    /// A member that was there before keeps its other values.
    fn update_member(&mut self, work: &Work, Member { named, fillers }: &Member, is_member: String) -> String {
        let (dialect, table) = (self.dialect, work.plan.table);
        let fillers: Vec<_> = fillers.iter().filter(|(column, _)| !table.key_names().contains(&column.name)).collect();
        let mut settings: Vec<String> = dialect.copies(named.iter().map(|(column, _)| &column.name));
        let mut reasons = Vec::from_iter(
            (!named.is_empty()).then(|| self.syntax.differs(&Vec::from_iter(named.iter().map(|(it, _)| it)))),
        );
        for name in fillers.iter().map(|(column, _)| dialect.quote(&column.name)) {
            settings.push(format!("{name} = COALESCE(t.{name}, s.{name})"));
            reasons.push(format!("t.{name} IS NULL"));
        }
        // The member may be older than its table's history.
        if let Some(validity) = table.target.history().filter(|validity| validity.design == Design::Own) {
            let (start, earliest) = (dialect.quote(&validity.from), dialect.instant(validity.earliest()));
            settings.push(format!("{start} = {earliest}"));
            reasons.push(format!("t.{start} <> {earliest}"));
        }
        settings
            .extend(table.audit.iter().map(|audit| format!("{} = {}", dialect.quote(&audit.updated), self.stamp())));
        let (row, reasons) = (self.row_of(named.iter().chain(fillers)), indented(&reasons.join("\nOR ")));
        let conditions = [is_member, format!("({})", reasons.trim_start())];
        self.finish(&dialect.update_from(&dialect.table(work.plan.target()), settings, &row, &conditions))
            + self.syntax.row_count()
    }

    pub(super) fn filling(&self, work: &Work) -> Filling {
        let plan = work.plan;
        let rows = match plan.timeline {
            None => work.source.clone(),
            Some(_) => {
                let place = format!(
                    "ROW_NUMBER() OVER (PARTITION BY {} ORDER BY crono_time)",
                    self.dialect.identities("", &plan.table.key)
                );
                format!(
                    "(SELECT * FROM (SELECT *, {place} AS crono_place FROM {} WHERE crono_deletes = 0) AS s WHERE s.crono_place = 1)",
                    work.source
                )
            }
        };
        let afterwards = match plan.load.placeholders {
            Placeholders::Fills => Afterwards::Real,
            Placeholders::Enriches => {
                let values: Vec<Column> =
                    plan.columns.iter().filter(|column| !plan.key.contains(column)).cloned().collect();
                Afterwards::StillInferred(self.differs(plan, &values).unwrap_or_else(|| "1 = 0".to_owned()))
            }
        };
        Filling { rows, afterwards }
    }
}
