//! Renaming a table or a column in T-SQL.

use super::SQL_SERVER as SQL;
use super::dependents::{Dependent, Kind};
use crate::dialect::tokens::with_renamed_column;
use crate::model::{Engine, Length, Name, RenamedColumn, Renaming, SqlType, TableName};

/// `sp_rename` refuses a column that a `CHECK` or a filter names, so those of the table's `dependents` are made anew.
pub fn rename(table: &TableName, renaming: &Renaming, dependents: &[Dependent]) -> Vec<String> {
    let text = |text: &str| SQL.text(text, SqlType::NVarChar(Length::Of(4000)));
    let call = |object: String, name: &Name, kind| {
        format!("EXEC sp_rename {}, {}, N'{kind}';", text(&object), text(name.as_str()))
    };
    let renamed = match renaming {
        Renaming::Table(name) => return vec![call(SQL.table(table), name, "OBJECT")],
        Renaming::Column(renamed) => renamed,
    };
    let blocking: Vec<Dependent> = dependents.iter().filter_map(|dependent| restated(dependent, renamed)).collect();
    (blocking.iter().map(Dependent::removal))
        .chain([call(format!("{}.{}", SQL.table(table), SQL.quote(&renamed.from)), &renamed.to, "COLUMN")])
        .chain(blocking.iter().flat_map(Dependent::creation))
        .collect()
}

/// Returns the dependent as it is to be after the rename, if an expression of it names the column.
fn restated(dependent: &Dependent, renamed: &RenamedColumn) -> Option<Dependent> {
    let mut restated = dependent.clone();
    let (expression, columns): (&mut String, Vec<&mut Name>) = match &mut restated.kind {
        Kind::Check { condition, .. } => (condition, Vec::new()),
        Kind::Index(index) => (
            index.filter.as_mut()?,
            index.columns.iter_mut().map(|(name, _)| name).chain(&mut index.included).collect(),
        ),
        Kind::Statistics { columns, filter, .. } => (filter.as_mut()?, columns.iter_mut().collect()),
        Kind::ForeignKey(_) | Kind::Default { .. } => return None,
    };
    *expression = Some(with_renamed_column(expression, Engine::SqlServer, renamed)).filter(|new| new != expression)?;
    columns.into_iter().filter(|name| **name == renamed.from).for_each(|name| name.clone_from(&renamed.to));
    Some(restated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_checks_that_name_a_column_make_way_for_its_rename() {
        let table = TableName::new("dwh", "T");
        let check = |name: &str, condition: &str| Dependent {
            table: table.clone(),
            name: Name::new(name),
            kind: Kind::Check { condition: condition.to_owned(), enforcement: Default::default() },
        };
        let dependents = [check("a", "([Old]<>'[Old]')"), check("b", "([Older]>(0))")];
        let renaming = Renaming::Column(RenamedColumn { from: Name::new("old"), to: Name::new("It's") });
        let expected = [
            "ALTER TABLE [dwh].[T] DROP CONSTRAINT [a];",
            "EXEC sp_rename N'[dwh].[T].[old]', N'It''s', N'COLUMN';",
            "ALTER TABLE [dwh].[T] ADD CONSTRAINT [a] CHECK (([It's]<>'[Old]'));",
        ];
        assert_eq!(rename(&table, &renaming, &dependents), expected);
    }
}
