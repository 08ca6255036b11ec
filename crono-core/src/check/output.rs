//! A load's select items as columns of its target.

use super::Checker;
use super::query::Output;
use crate::diagnostic::Diagnostic;
use crate::model::{Column, Family, ForeignKey, IndexKind, Name, SqlType, Validity};
use crate::syntax::{self, Identifier, References};
use crate::typed::{OutputColumn, Shape, Tracking};

impl Checker<'_> {
    /// The columns whose items have no errors.
    pub(super) fn output_columns(
        &mut self,
        load: &syntax::Load,
        outputs: &[Output],
        validity: &Validity,
    ) -> Vec<OutputColumn> {
        let mut names: Vec<&Name> = Vec::new();
        let mut columns = Vec::new();
        for written in outputs {
            let Some(name) = &written.name else {
                let error = Diagnostic::error(written.span, "this column has no name");
                self.report(error.help("write the target column's name after it"));
                continue;
            };
            let clash = self.name_clash(name, &names, load).or_else(|| period_clash(name, validity));
            names.push(&name.name);
            let target = self.target.clone();
            if target.is_some_and(|target| self.require_typed_column(&target, &name.name, name.span).is_none()) {
                continue;
            }
            match (clash, &written.shape) {
                (Some(error), _) => self.report(error),
                (None, Some(shape)) => columns.push(self.output_column(written, name, shape)),
                (None, None) => {}
            }
        }
        columns
    }

    pub(super) fn audit_clash(
        &self,
        Identifier { name, span }: &Identifier,
        load: &syntax::Load,
    ) -> Option<Diagnostic> {
        // The period columns are what marks a table as keeping history, so they are never free.
        let free = if load.no_audit.is_some() { 3 } else { 0 };
        self.tables.config().audit.column_names()[free..].contains(&name).then(|| {
            Diagnostic::error(*span, format!("`{name}` is the name of an audit column, which Crono fills itself"))
                .help("give this column another name, or rename the audit column under `[audit]` in crono.toml")
        })
    }

    fn name_clash(&self, column: &Identifier, earlier: &[&Name], load: &syntax::Load) -> Option<Diagnostic> {
        let Identifier { name, span } = column;
        if earlier.contains(&name) {
            Some(
                Diagnostic::error(*span, format!("the load has two columns named `{name}`"))
                    .help("give one of them another alias"),
            )
        } else if load.surrogate.as_ref().is_some_and(|surrogate| surrogate.name == *name) {
            let error = Diagnostic::error(
                *span,
                format!("`{name}` is the name of the surrogate key, which the table fills itself"),
            );
            Some(error.help("give this column or the surrogate another name"))
        } else {
            self.audit_clash(column, load)
        }
    }

    fn output_column(&mut self, written: &Output, name: &Identifier, shape: &Shape) -> OutputColumn {
        let is_key = written.options.key.is_some();
        let index = written.options.index.map(|(kind, _)| kind);
        let ty = if shape.ty == SqlType::RowVersion { SqlType::Binary(8) } else { shape.ty };
        if ty.family() == Family::Opaque {
            let error = Diagnostic::error(written.span, format!("a load cannot tell whether a `{ty}` has changed"));
            self.report(error.help("cast it to `nvarchar(max)` or `varbinary(max)`"));
        } else if (is_key || index.is_some()) && !ty.can_be_indexed() {
            let error =
                Diagnostic::error(written.span, format!("`{}` is of type `{ty}`, which cannot be indexed", name.name));
            self.report(error.help("write a type with a length after its name, such as `nvarchar(200)`"));
        }
        let nullable =
            written.options.nullable.map_or(!is_key && index != Some(IndexKind::PrimaryKey), |(nullable, _)| nullable);
        let mut column = Column {
            collation: shape.collation.clone(),
            ..Column::new(self.target_column_name(&name.name), ty, nullable)
        };
        let references =
            written.options.references.as_ref().and_then(|references| self.foreign_key(&mut column, references));
        OutputColumn {
            column,
            is_key,
            has_declared_type: written.has_declared_type,
            index,
            references,
            tracking: written.options.tracking.map_or(Tracking::Change, |(tracking, _)| tracking),
            former_name: written.options.former_name.clone(),
            span: name.span,
        }
    }

    /// A column that the target is known to have keeps that table's spelling, and takes none from a source.
    pub(super) fn target_column_name(&self, name: &Name) -> Name {
        let known = self.target.as_ref().and_then(|target| self.tables.get(target)?.column(name));
        known.map_or_else(|| Name::new(name.as_str()), |column| column.name.clone())
    }

    /// Gives the column its parent's collation, without which SQL Server refuses the key.
    fn foreign_key(&mut self, column: &mut Column, written: &References) -> Option<ForeignKey> {
        let parent = self.table(&written.table)?.1.filter(|parent| self.tables.is_complete(&parent.name))?;
        self.require_in_warehouse(&parent.name, "reference", written.span)?;
        let error = |message: String| Diagnostic::error(written.span, message);
        if parent.name.database.is_some() {
            return self.fail(error("a foreign key cannot reach another database".into()).help("remove `REFERENCES`"));
        }
        let name = match (&written.columns[..], parent.primary_key()) {
            ([named], _) => &named.name,
            ([], Some([primary])) => primary,
            ([], _) => {
                let error = error(format!("`{}` has no primary key of one column", parent.name));
                return self.fail(error.help("name a unique column in parentheses, or give that table a surrogate"));
            }
            _ => return self.fail(error("one column cannot reference several".into()).help("name a single column")),
        };
        let Some(referenced) = parent.column(name) else {
            let error = error(format!("`{}` has no column `{name}`", parent.name));
            return self.fail(error.suggest(name.as_str(), parent.columns.iter().map(|column| column.name.as_str())));
        };
        if !parent.indexes.iter().any(|index| index.is_key() && index.is_on(std::slice::from_ref(name))) {
            let error = error(format!("`{name}` is not a key of `{}`", parent.name));
            return self.fail(
                error.help("reference its primary key or a unique column; for a `HISTORY` table, its surrogate"),
            );
        }
        self.require_typed_column(&parent.name, name, written.span)?;
        if referenced.ty != column.ty {
            let error = error(format!(
                "`{}` is `{}`, but `{}.{name}` is `{}`",
                column.name, column.ty, parent.name, referenced.ty
            ));
            return self.fail(error.help(format!("write `{}` after this column's name", referenced.ty)));
        }
        column.collation.clone_from(&referenced.collation);
        Some(ForeignKey {
            columns: vec![column.name.clone()],
            parent: parent.name.clone(),
            parent_columns: vec![referenced.name.clone()],
        })
    }
}

fn period_clash(Identifier { name, span }: &Identifier, validity: &Validity) -> Option<Diagnostic> {
    validity.columns().any(|own| own == name).then(|| {
        Diagnostic::error(*span, format!("`{name}` is part of a version's period, which Crono fills itself"))
            .help("leave it out; to take a version's start from the source, write `EFFECTIVE (...)` before the query")
    })
}
