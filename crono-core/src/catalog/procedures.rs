//! The headings of the procedures that a snapshot declares.

use serde::{Deserialize, Serialize};

use super::reading::Place;
use super::{Catalog, Gap};
use crate::diagnostic::Diagnostic;
use crate::model::{Name, SqlType, TableName};
use crate::syntax::TablePath;
use crate::syntax::snapshot::ParameterDefinition;

/// A procedure's parameters, or why they cannot be read.
pub type Heading = Result<Vec<DeclaredParameter>, Gap>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredParameter {
    pub name: Name,
    /// This is None for a type that the snapshot does not define, which only the server can check.
    pub ty: Option<SqlType>,
    pub has_default: bool,
    pub is_output: bool,
}

impl Catalog {
    pub fn procedure(&self, name: &TableName) -> Option<&Heading> {
        self.procedures.get(name)
    }

    pub fn procedure_names(&self) -> impl Iterator<Item = &TableName> {
        self.procedures.keys()
    }

    /// The last heading of a name counts, since scripts often create a stub and then alter it.
    pub(super) fn add_procedure(
        &mut self,
        path: &TablePath,
        written: &Result<Vec<ParameterDefinition>, Diagnostic>,
        place: &Place,
    ) {
        let Ok(name) = place.resolve(path) else { return };
        let parameter = |written: &ParameterDefinition| {
            Ok(DeclaredParameter {
                name: written.name.name.clone(),
                ty: self.type_named(&written.ty, place)?.ok().map(|(ty, _)| ty),
                has_default: written.has_default,
                is_output: written.is_output,
            })
        };
        let heading: Result<Vec<_>, Diagnostic> =
            written.as_ref().map_err(Diagnostic::clone).and_then(|all| all.iter().map(parameter).collect());
        self.procedures.insert(name, heading.map_err(|error| place.gap_at(&error)));
    }
}
