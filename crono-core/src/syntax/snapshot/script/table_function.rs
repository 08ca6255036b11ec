//! A table-valued function. Besides its heading it becomes a view, which has its columns and reads its tables.

use std::collections::HashMap;

use super::{Next, Reader};
use crate::model::{Name, listed};
use crate::syntax::snapshot::view::tables_read;
use crate::syntax::snapshot::{Statement, ViewDefinition, statements};

impl Reader<'_, '_> {
    /// The arguments are the positions of the words `FUNCTION` and `RETURNS`.
    pub(super) fn table_function(&mut self, keyword: usize, returns: usize, replaces: bool) -> Next {
        let tokens = self.tokens;
        let (is_inline, end) = (tokens.get(returns + 1).is("TABLE"), tokens.find(keyword, |_| false));
        let heading_end = returns + if is_inline { 2 } else { 3 };
        if let Ok(Some(Statement::CreateFunction(mut function))) =
            statements(tokens.text(keyword, heading_end)).map(|mut all| all.pop())
        {
            let query = match is_inline {
                true => self.inline_query(
                    tokens.name_end(keyword + 1),
                    tokens.find(returns, |token| token.is("RETURN")) + 1,
                    end,
                ),
                false => self.listed_query(heading_end, end),
            };
            function.replaces = replaces;
            let view = ViewDefinition { path: function.path.clone(), text: format!("AS {query}"), replaces };
            self.add(keyword, heading_end, vec![Statement::CreateFunction(function), Statement::CreateView(view)]);
        }
        (end, true)
    }

    /// Returns the query between `start` and `end`, with a NULL of its type for each parameter.
    fn inline_query(&self, parameters: usize, start: usize, end: usize) -> String {
        let types: HashMap<Name, String> =
            self.typed_names(parameters).into_iter().map(|(name, ty)| (Name::new(name), ty)).collect();
        let tokens = self.tokens;
        let word = |at: usize| {
            let (token, next) = (tokens.get(at), tokens.get((at + 1).min(end - 1)));
            let text = types.get(&Name::new(token.text)).filter(|_| token.text.starts_with('@'));
            let space = if next.start > token.start + token.text.len() { " " } else { "" };
            text.map_or_else(|| token.text.to_owned(), |ty| format!("CAST(NULL AS {ty})")) + space
        };
        (start..end).filter(|&at| !tokens.get(at).is(";")).map(word).collect()
    }

    /// Returns a query with the columns that are listed at `columns`, from the tables that the body reads.
    fn listed_query(&self, columns: usize, end: usize) -> String {
        let items = self.typed_names(columns).into_iter().map(|(name, ty)| format!("CAST(NULL AS {ty}) AS {name}"));
        let body = self.tokens.text(self.tokens.group_end(columns), end);
        let table = |path: crate::syntax::TablePath| {
            let parts = [path.database, path.schema, Some(path.table)].into_iter().flatten();
            parts.map(|part| format!("[{}]", part.name.as_str().replace(']', "]]"))).collect::<Vec<_>>().join(".")
        };
        let tests = tables_read(body)
            .into_iter()
            .filter(|path| !path.is_temporary())
            .map(|path| format!(" AND EXISTS (SELECT 1 FROM {})", table(path)));
        format!("SELECT {} WHERE 1 = 1{}", listed(items), tests.collect::<String>())
    }

    /// Returns each name in the parentheses that open at this position, with its type as it is written.
    fn typed_names(&self, open: usize) -> Vec<(&str, String)> {
        let (tokens, mut found) = (self.tokens, Vec::new());
        let (mut at, close) = (open + 1, tokens.group_end(open).saturating_sub(1));
        while at < close {
            let ty = at + 1 + usize::from(tokens.get(at + 1).is("AS"));
            if !tokens.get(at).is_any(&["PRIMARY", "UNIQUE", "CHECK", "INDEX", "CONSTRAINT"]) {
                found.push((tokens.get(at).text, tokens.text(ty, tokens.group_end(tokens.name_end(ty))).to_owned()));
            }
            while at < close && !tokens.get(at).is(",") {
                at = tokens.group_end(at).max(at + 1);
            }
            at += 1;
        }
        found
    }
}
