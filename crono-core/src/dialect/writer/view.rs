//! The query of a view.

use super::{Lifetime, Writer};
use crate::dialect::lines;
use crate::model::{Column, Family, Sql, SqlType};
use crate::typed::View;

impl Writer {
    /// Returns the definitions of the helper functions that the query calls, and then the query.
    pub(super) fn view(&mut self, View { table, query }: &View) -> Sql {
        self.lifetime = Lifetime::Stored;
        let text = if self.syntax.types_as_checked() {
            self.query(query)
        } else {
            let items = lines(table.columns.iter().map(|column| self.view_column(column)));
            format!("SELECT\n{items}\nFROM {} AS s", self.subquery(query))
        };
        let text = self.finish(&text);
        Sql::Batches([self.syntax.prepare(&[], &text), vec![text]].concat())
    }

    /// A column has the type that a table's would. The cast of a text has no length, since one would cut it silently.
    fn view_column(&self, column: &Column) -> String {
        let value = self.qualified("s", &column.name);
        match column.ty.family() {
            Family::Opaque | Family::Xml => value,
            family => {
                let ty = self.dialect.type_name(if family == Family::Text { SqlType::LONG_TEXT } else { column.ty });
                format!("CAST({value} AS {ty}) AS {}", self.dialect.quote(&column.name))
            }
        }
    }
}
