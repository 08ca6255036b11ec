//! Finding the statements of a script that describe tables, and passing over the rest.
//!
//! T-SQL needs nothing between two statements, so one ends where a reserved word starts the next.

mod calls;
mod extent;
mod passage;
mod procedure;
mod recovery;
mod schema;
mod table_function;

use std::borrow::Cow;

use super::tokens::{Kind, Token, tokens};
use super::words::{OBJECTS, OTHER_ALTERATIONS, OTHER_ALTERED, OTHER_STARTS, STARTS};
use super::{Statement, ViewDefinition, dropped, parse_path, statements};
use crate::diagnostic::Diagnostic;
use crate::syntax::Parsed;
use crate::syntax::nodes::{Identifier, unquoted};
use extent::Tokens;
pub use passage::Passage;
use passage::moved;
use recovery::{Subject, refuse_other_dialect};

pub fn parse_script(text: &str) -> Parsed<Vec<Passage<'_>>> {
    let tokens = Tokens::new(text, tokens(text)?);
    let mut reader = Reader { tokens: &tokens, passages: Vec::new(), is_conditional: false, schema: None };
    let (mut at, mut is_start) = (0, true);
    while at < tokens.len() {
        (at, is_start) = reader.step(at, is_start)?;
    }
    Ok(reader.passages)
}

struct Reader<'t, 'a> {
    tokens: &'t Tokens<'a>,
    passages: Vec<Passage<'a>>,
    is_conditional: bool,
    /// The name of the `CREATE SCHEMA` whose elements are being read.
    schema: Option<Identifier>,
}

/// Where to go on, and whether a statement must start there.
type Next = (usize, bool);

impl<'a> Reader<'_, 'a> {
    fn step(&mut self, at: usize, is_start: bool) -> Parsed<Next> {
        let tokens = self.tokens;
        let (token, next, previous) = (tokens.get(at), tokens.get(at + 1), tokens.before(at));
        self.follow_schema(at);
        if matches!(token.kind, Kind::Go | Kind::Command) || token.text == ";" {
            self.is_conditional &= token.kind != Kind::Go;
            return Ok((at + 1, true));
        }
        if is_start || token.is_any(&["CREATE", "ALTER"]) {
            refuse_other_dialect(tokens, at)?;
        }
        if is_start && !tokens.may_start_statement(at) {
            let error = Diagnostic::error(token.span(), format!("no statement starts with `{}`", shown(token)));
            let starts = STARTS.iter().chain(OTHER_STARTS);
            return Err(error.help("remove it, or make it a comment").suggest(&shown(token), starts));
        }
        if token.kind == Kind::String && (previous.is("sp_executesql") || tokens.is_executed(at)) {
            self.executed(token);
        }
        self.add_type_of_call(at);
        if token.kind != Kind::Word || previous.text == "." || !token.is_name() {
            return Ok((at + 1, false));
        }
        self.is_conditional |= token.is("IF");
        if token.is("CREATE") {
            let replaces = next.is("OR") && tokens.get(at + 2).is_any(&["ALTER", "REPLACE"]);
            self.create(at, if replaces { at + 3 } else { at + 1 }, replaces)
        } else if token.is("ALTER") && next.is("TABLE") {
            self.alter_table(at)
        } else if token.is("ALTER") && next.is_any(&["VIEW", "FUNCTION", "PROCEDURE", "PROC", "TRIGGER"]) {
            self.create(at, at + 1, true)
        } else if token.is("ALTER") && !next.is_any(OBJECTS) && !next.is_any(OTHER_ALTERED) {
            let place = if next.text.is_empty() { token } else { next };
            let error = Diagnostic::error(place.span(), "expected `TABLE`, or another kind of object, after `ALTER`");
            Err(error.help("write `ALTER TABLE name`").suggest(&shown(next), OBJECTS))
        } else if token.is("DROP") && next.is_any(&["TABLE", "VIEW", "SYNONYM"]) {
            let first = if tokens.get(at + 2).is("IF") { at + 4 } else { at + 2 };
            let mut end = tokens.name_end(first);
            while tokens.get(end).is(",") {
                end = tokens.name_end(end + 1);
            }
            self.add(first, end, dropped(tokens.text(first, end)));
            Ok((first, false))
        } else if token.is("USE") && previous.text != "(" && previous.text != "," {
            self.read(at, at + 2)
        } else if token.is_any(&["GRANT", "DENY", "REVOKE"]) && !previous.is("WITH") {
            Ok((tokens.find(at, |token| token.is_any(&["TO", "FROM", ";"])), false))
        } else if token.is("TABLE")
            && !previous.is_any(&["TRUNCATE", "AS", "EXTERNAL", "(", "="])
            && !is_variable(previous)
        {
            let error = Diagnostic::error(token.span(), format!("`TABLE` cannot come after `{}`", shown(previous)));
            Err(error.help("write `CREATE TABLE`").suggest(&shown(previous), ["CREATE", "ALTER", "DROP"]))
        } else if token.is("CREATETABLE") {
            Err(Diagnostic::error(token.span(), "a space is missing here").help("write `CREATE TABLE`"))
        } else {
            Ok((at + 1, false))
        }
    }

    /// `kind` is the word that says what is created.
    fn create(&mut self, at: usize, kind: usize, replaces: bool) -> Parsed<Next> {
        let tokens = self.tokens;
        let (word, name) = (tokens.get(kind), kind + 1);
        let name_end = tokens.name_end(name);
        if word.is_any(&["PROCEDURE", "PROC"]) {
            Ok(self.procedure(name))
        } else if word.is("TRIGGER") {
            Ok((tokens.find(kind, |_| false), true))
        } else if word.is("FUNCTION") {
            Ok(self.function(kind, replaces))
        } else if word.is_any(&["VIEW", "SYNONYM"]) {
            let end = if word.is("VIEW") { tokens.view_end(name_end) } else { tokens.name_end(name_end + 1) };
            let rest = tokens.text(name_end, end);
            let text = match word.is("VIEW") {
                true => rest.to_owned(),
                false => format!("AS SELECT * FROM {}", tokens.text(name_end + 1, end)),
            };
            self.view(name, name_end, text, replaces)?;
            Ok((end, true))
        } else if word.is("TABLE") || word.is("EXTERNAL") && tokens.get(name).is("TABLE") {
            let name = if word.is("TABLE") { name } else { name + 1 };
            if tokens.is_temporary(name) {
                return Ok((name, false));
            }
            self.read_or_set_aside(at, tokens.statement_end(tokens.name_end(name)), Subject::Table, name)
        } else if word.is("TYPE") && tokens.get(name_end).is("FROM") {
            self.read_or_set_aside(at, tokens.statement_end(name_end), Subject::Type, name)
        } else if word.is_any(&["UNIQUE", "CLUSTERED", "NONCLUSTERED", "INDEX"]) {
            let is_other =
                |at| tokens.get(at).is("COLUMNSTORE") || tokens.before(at).is("ON") && tokens.is_temporary(at);
            let mut heading = (kind..kind + 6).take_while(|&at| !tokens.get(at).is("("));
            if heading.any(is_other) {
                return Ok((name, false));
            }
            let end = tokens.statement_end(kind);
            match (kind..end).find(|&at| tokens.before(at).is("ON")) {
                Some(table) => self.read_or_set_aside(at, end, Subject::Alteration, table),
                None => self.read(at, end),
            }
        } else if word.is_any(OBJECTS) {
            Ok((name, false))
        } else {
            let place = if word.text.is_empty() { tokens.get(at) } else { word };
            let error = Diagnostic::error(place.span(), "expected `TABLE`, or another kind of object, after `CREATE`");
            Err(error.help("write `CREATE TABLE name (columns)`").suggest(&shown(word), OBJECTS))
        }
    }

    fn alter_table(&mut self, at: usize) -> Parsed<Next> {
        let tokens = self.tokens;
        let name_end = tokens.name_end(at + 2);
        let action = if tokens.get(name_end).is("WITH") { name_end + 2 } else { name_end };
        let (verb, object) = (tokens.get(action), tokens.get(action + 1));
        let sets_property = tokens.get(action + 3).is_any(&["ADD", "DROP"]);
        let drops_column = || (action..tokens.statement_end(action + 1)).any(|at| tokens.get(at).is("COLUMN"));
        let is_other = verb.is_any(OTHER_ALTERATIONS)
            || verb.is("DROP") && !drops_column()
            || verb.is("ALTER") && (object.is("INDEX") || sets_property);
        if is_other || tokens.is_temporary(at + 2) {
            return Ok((action + 1, false));
        }
        let end =
            if verb.kind == Kind::Word { tokens.statement_end(action + 1) } else { tokens.statement_end(name_end) };
        self.read_or_set_aside(at, end, Subject::Alteration, at + 2)
    }

    /// Of a scalar function, only the heading is read. It may stand with no body.
    fn function(&mut self, keyword: usize, replaces: bool) -> Next {
        let tokens = self.tokens;
        let returns = tokens.group_end(tokens.name_end(keyword + 1));
        if tokens.get(returns).is("RETURNS")
            && (tokens.get(returns + 1).is("TABLE") || tokens.get(returns + 2).is("TABLE"))
        {
            return self.table_function(keyword, returns, replaces);
        }
        let end = tokens.group_end(tokens.name_end(returns + 1));
        if tokens.get(returns).is("RETURNS") && tokens.get(returns + 1).is_name() {
            let mut heading = statements(tokens.text(keyword, end)).unwrap_or_default();
            if let [Statement::CreateFunction(function)] = &mut heading[..] {
                function.replaces = replaces;
            }
            self.add(keyword, end, heading);
            if tokens.get(end).is_any(&["CREATE", "USE"]) {
                return (end, true);
            }
        }
        (tokens.find(keyword, |_| false), true)
    }

    fn view(&mut self, name: usize, name_end: usize, text: String, replaces: bool) -> Parsed<()> {
        let last = self.tokens.get(name.min(self.tokens.len() - 1));
        if name == name_end {
            return Err(Diagnostic::error(last.span(), "expected a name here").help("write it as `schema.name`"));
        }
        let path = parse_path(self.tokens.text(name, name_end)).map_err(|error| moved(error, last.start))?;
        self.add(name, name_end, vec![Statement::CreateView(ViewDefinition { path, text, replaces })]);
        Ok(())
    }

    /// Management Studio puts a view or a function in a string where it must follow an `IF`.
    fn executed(&mut self, string: Token) {
        let text = unquoted(string.text);
        let is_definition = tokens(&text).is_ok_and(|inner| match &inner[..] {
            [verb, kind, ..] => verb.is_any(&["CREATE", "ALTER"]) && kind.is_any(&["VIEW", "FUNCTION", "OR"]),
            _ => false,
        });
        let first = is_definition.then(|| parse_script(&text).ok()?.into_iter().next()).flatten();
        self.passages.extend(first.map(|passage| Passage {
            text: Cow::Owned(passage.text.into_owned()),
            start: string.start,
            is_conditional: self.is_conditional,
            statements: passage.statements,
        }));
        self.is_conditional &= !is_definition;
    }

    fn read(&mut self, at: usize, end: usize) -> Parsed<Next> {
        let start = self.tokens.get(at).start;
        self.add(at, end, statements(self.tokens.text(at, end)).map_err(|error| moved(error, start))?);
        Ok((end, true))
    }

    fn add(&mut self, at: usize, end: usize, mut statements: Vec<Statement>) {
        self.place_in_schema(&mut statements);
        let (text, start) = (Cow::Borrowed(self.tokens.text(at, end)), self.tokens.get(at).start);
        self.passages.push(Passage {
            text,
            start,
            is_conditional: std::mem::take(&mut self.is_conditional),
            statements,
        });
    }
}

fn is_variable(token: Token) -> bool {
    token.text.starts_with('@')
}

fn shown(token: Token) -> String {
    token.text.chars().take_while(|c| !c.is_control()).take(40).collect()
}
