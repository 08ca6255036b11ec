//! `RENAMED FROM`, after a load's target or after one of its columns.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::model::Name;
use crate::syntax::{self, Identifier};
use crate::typed::OutputColumn;

impl Checker<'_> {
    /// Returns the name that the load's table had, unless that has an error.
    pub(super) fn former_name(&mut self, load: &syntax::Load) -> Option<Identifier> {
        let (path, target) = (load.former_target.as_ref()?, self.target.clone()?);
        let mut former = self.accept(self.tables.resolve(path, None))?;
        if path.is_bare() {
            former.schema.clone_from(&target.schema);
        }
        let earlier =
            self.tables.known_target(&target).filter(|it| it.target.former_name.as_ref() != Some(&former.table));
        let (message, help) = if (&former.database, &former.schema) != (&target.database, &target.schema) {
            ("a table keeps its schema when it is renamed".to_owned(), "move it by hand, and then remove this")
        } else if former == target {
            (format!("`{former}` is the same name, since letter case does not count"), "remove this")
        } else if self.tables.expected.contains(&former) || self.tables.known_target(&former).is_some() {
            (format!("`{former}` is still the target of a load"), "write the new name in that load too")
        } else if let Some(earlier) = earlier {
            (format!("`{}` runs first, and would create `{target}` anew", earlier.defined_by), "move this to that load")
        } else {
            return self.require_alterable(load, Identifier { name: former.table, span: path.span });
        };
        self.fail(Diagnostic::error(path.span, message).help(help))
    }

    pub(super) fn check_former_columns(&mut self, load: &syntax::Load, columns: &[OutputColumn]) {
        let earlier = self.target.as_ref().and_then(|target| self.tables.known_target(target)).map(|it| &it.target);
        let is_filled_earlier = |name: &Name| earlier.is_some_and(|target| target.filled.contains(name));
        let renames = || earlier.into_iter().flat_map(|target| &target.renamed_columns);
        for (position, OutputColumn { column, former_name, span, .. }) in columns.iter().enumerate() {
            let name = &column.name;
            if let Some(renamed) = renames().find(|renamed| renamed.from == *name) {
                let error = Diagnostic::error(*span, format!("an earlier load renames `{name}` to `{}`", renamed.to));
                self.report(error.help("write the new name here too"));
            }
            let Some(former @ Identifier { name: old, .. }) = former_name else { continue };
            let is_known = renames().any(|renamed| (&renamed.from, &renamed.to) == (old, name));
            let has_twin = columns[..position].iter().flat_map(|it| &it.former_name).any(|it| it.name == *old);
            let is_own = load.surrogate.iter().any(|it| it.name == *old) || self.audit_clash(former, load).is_some();
            let (message, help) = if old == name {
                (format!("`{old}` is the same name, since letter case does not count"), "remove this")
            } else if columns.iter().any(|it| it.column.name == *old) || is_filled_earlier(old) || is_own {
                (format!("`{old}` is still a column that is filled"), "use that name again only once this is removed")
            } else if has_twin || !is_known && renames().any(|renamed| renamed.from == *old) {
                (format!("`{old}` is renamed twice"), "remove one of the two")
            } else if is_filled_earlier(name) && !is_known {
                (format!("an earlier load fills `{name}`, and would add it anew"), "move this to that load")
            } else {
                self.require_alterable(load, former.clone());
                continue;
            };
            self.report(Diagnostic::error(former.span, message).help(help));
        }
    }

    fn require_alterable(&mut self, load: &syntax::Load, former: Identifier) -> Option<Identifier> {
        if load.no_alter.is_none() {
            return Some(former);
        }
        let error = Diagnostic::error(former.span, "a load with `NO_ALTER` renames nothing");
        self.fail(error.help("rename it by hand, and remove this"))
    }
}
