//! A procedure's heading, against which an `EXEC` is checked. Its body is passed over.

use super::{Next, Reader, is_variable};
use crate::syntax::snapshot::tokens::Kind;
use crate::syntax::snapshot::{Statement, parse_parameters, parse_path};

impl Reader<'_, '_> {
    /// `name` is where the procedure's name starts. A heading may stand with no body, and no mistake in it stops the
    /// snapshot.
    pub(super) fn procedure(&mut self, name: usize) -> Next {
        let tokens = self.tokens;
        let name_end = tokens.name_end(name);
        // In `name;2`, the number picks one of a group of procedures, and no load can call those.
        let is_numbered =
            tokens.get(name_end).is(";") && tokens.get(name_end + 1).text.starts_with(|c: char| c.is_ascii_digit());
        let Some(path) = parse_path(tokens.text(name, name_end)).ok().filter(|_| !is_numbered) else {
            return (tokens.find(name, |_| false), true);
        };
        let is_end = |&at: &usize| {
            let token = tokens.get(at);
            token.kind == Kind::Go
                || token.is_any(&["WITH", "FOR", "CREATE", "USE", ";"])
                || token.is("AS") && !is_variable(tokens.before(at))
        };
        let end = (name_end..tokens.len()).find(is_end).unwrap_or(tokens.len());
        // The blanks make the parameters' spans count from the start of the name.
        let blanks = " ".repeat(tokens.get(name_end).start - tokens.get(name).start);
        let parameters = parse_parameters(&(blanks + tokens.text(name_end, end)));
        self.add(name, end, vec![Statement::CreateProcedure(path, parameters)]);
        let has_body = !tokens.get(end).is_any(&["CREATE", "USE", ";"]);
        (if has_body { tokens.find(end, |_| false) } else { end }, true)
    }
}
