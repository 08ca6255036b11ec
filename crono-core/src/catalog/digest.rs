//! A catalog as text that is quick to read back: a line of all but the tables, and then a line for each.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{AliasType, Catalog, DeclaredFunction, Entry, Gap, Heading, View, ViewKind};
use crate::model::{Name, TableName};

#[derive(Serialize, Deserialize)]
struct Contents {
    tables: Vec<TableName>,
    /// Each entry has a view's name, kind, text and place, and why it cannot be read if that is known.
    views: Vec<(TableName, ViewKind, String, String, Option<Gap>)>,
    functions: Vec<DeclaredFunction>,
    function_positions: Vec<(TableName, Result<usize, Gap>)>,
    procedures: Vec<(TableName, Heading)>,
    types: Vec<(TableName, Result<AliasType, Gap>)>,
    variables: Vec<(Name, String)>,
}

impl Catalog {
    pub(crate) fn digest(&self) -> Option<String> {
        let view = |view: &View| {
            let gap = view.columns.get().and_then(|columns| columns.as_ref().err());
            (view.name.clone(), view.kind, view.text.clone(), view.place.clone(), gap.cloned())
        };
        let contents = Contents {
            tables: self.table_names().cloned().collect(),
            views: self.views.iter().map(view).collect(),
            functions: self.functions.clone(),
            function_positions: self.function_positions.clone().into_iter().collect(),
            procedures: self.procedures.clone().into_iter().collect(),
            types: self.types.clone().into_iter().collect(),
            variables: self.variables.clone().into_iter().collect(),
        };
        let mut lines = vec![serde_json::to_string(&contents).ok()?];
        for entry in &self.entries {
            lines.push(serde_json::to_string(entry.get()?).ok()?);
        }
        Some(lines.join("\n") + "\n")
    }

    /// Returns None unless the text is a whole digest.
    pub(crate) fn from_digest(text: &str) -> Option<Self> {
        let mut lines = text.strip_suffix('\n')?.split('\n');
        let contents: Contents = serde_json::from_str(lines.next()?).ok()?;
        let mut catalog = Self {
            functions: contents.functions,
            function_positions: contents.function_positions.into_iter().collect(),
            procedures: contents.procedures.into_iter().collect(),
            types: contents.types.into_iter().collect(),
            variables: contents.variables.into_iter().collect(),
            ..Self::default()
        };
        for name in contents.tables {
            catalog.add_entry(Entry { name, digest: lines.next()?.to_owned(), read: OnceLock::new() });
        }
        for (name, kind, text, place, gap) in contents.views {
            catalog.put_view(View::new(name, kind, text, place, gap));
        }
        Some(catalog)
    }
}

/// A name that keeps its case is no plain string, so it cannot be a key in JSON.
pub(super) mod pairs {
    use std::collections::HashMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::model::Name;

    pub fn serialize<S: Serializer>(map: &HashMap<Name, impl Serialize>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: Deserialize<'a>>(from: D) -> Result<HashMap<Name, T>, D::Error> {
        Vec::<(Name, T)>::deserialize(from).map(HashMap::from_iter)
    }
}
