//! What an editor's cursor can name. The editor writes [`CURSOR`] in the place of the word that is being typed.

use super::Checker;
use super::scope::Scope;
use crate::model::{Name, TableName};
use crate::syntax::Identifier;
use crate::typed::Shape;

pub const CURSOR: &str = "crono_cursor";

/// A table of a `FROM` clause, or the earlier items of a select list, which have an empty name.
#[derive(Clone)]
pub struct Reachable {
    pub name: Name,
    pub table: Option<TableName>,
    pub columns: Vec<(Name, Shape)>,
}

impl Checker<'_> {
    /// Notes the relations that the qualifiers can mean, with the innermost first, if this name is the cursor.
    pub(super) fn note_reach(&self, scope: &Scope, qualifiers: &[Identifier], name: &Identifier) {
        let Some(reach) = self.tables.reach.filter(|_| name.name.is(CURSOR)) else { return };
        let relations = scope.all_relations().filter(|it| qualifiers.is_empty() || it.answers_to(qualifiers));
        let mut found = Vec::from_iter(relations.map(|relation| Reachable {
            name: relation.name.clone(),
            table: relation.table.clone(),
            columns: relation.shapes().collect(),
        }));
        let aliases = scope.levels().flat_map(|level| level.aliases).filter(|_| qualifiers.is_empty());
        let columns =
            aliases.filter_map(|alias| Some((alias.name.clone(), Shape::of(alias.value.as_ref()?)))).collect();
        found.push(Reachable { name: Name::new(""), table: None, columns });
        reach.get_or_init(|| found);
    }
}
