//! A load as it was found, before any is checked.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Message;
use crate::limits::on_large_stack;
use crate::project::SourceFile;
use crate::rust::{FileFunction, Function};
use crate::syntax::standard::{Action, BranchAction};
use crate::syntax::{Body, Declaration, Statement, TablePath, Uses, parse_uses};

pub struct WrittenLoad {
    pub name: String,
    pub file: Rc<SourceFile>,
    pub line: usize,
    pub form: Form,
    /// Empty if not even its target can be read.
    pub outline: Option<Outline>,
}

pub enum Form {
    Macro { function: Box<Function>, invocation: usize, is_in_library: bool },
    File(FileFunction),
}

/// What a load's text says of its place in the pipeline.
pub struct Outline {
    pub target: TablePath,
    pub sources: Vec<TablePath>,
    pub role: Role,
    /// Those with no value.
    pub declarations: Vec<Declaration>,
    /// For the compiler to take, since parsing is most of its work. Empty after a syntax error.
    pub body: Cell<Option<Body>>,
}

/// What a load does for its target.
#[derive(Clone, Copy, Default)]
pub struct Role {
    /// False for a standard statement.
    pub defines: bool,
    pub inserts: bool,
    pub names_surrogate: bool,
}

impl Outline {
    pub fn of(text: &str) -> Option<Self> {
        let read = || {
            let Uses { body, is_whole, target, sources } = parse_uses(text)?;
            let declarations = body.declarations.iter().filter(|it| it.value.is_none()).cloned().collect();
            let role = Role::of(&body.statement);
            Some(Self { target, sources, role, declarations, body: Cell::new(is_whole.then_some(body)) })
        };
        on_large_stack("this function", read).ok()?
    }
}

impl Drop for Outline {
    /// A deep body is dropped by recursion.
    fn drop(&mut self) {
        if let Some(body) = self.body.take() {
            drop(on_large_stack("this function", || drop(body)));
        }
    }
}

impl Role {
    fn of(statement: &Statement) -> Self {
        match statement {
            Statement::Load(load) => {
                Self { defines: true, inserts: load.verb.inserts(), names_surrogate: load.surrogate.is_some() }
            }
            Statement::Standard(standard) => {
                let inserts = match &standard.action {
                    Action::Merge { branches, .. } => {
                        branches.iter().any(|branch| matches!(branch.action, BranchAction::Insert(_)))
                    }
                    Action::InsertRows(_) | Action::InsertQuery(..) => true,
                    Action::Change { .. } | Action::Truncate => false,
                };
                Self { inserts, ..Self::default() }
            }
        }
    }
}

impl WrittenLoad {
    pub fn take_body(&self) -> Option<Body> {
        self.outline.as_ref()?.body.take()
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.file.name, self.line)
    }
}

pub fn repeated_names(loads: &[WrittenLoad]) -> Vec<Message> {
    let mut places = HashMap::new();
    let repeated = loads.iter().filter_map(|load| {
        let (name, place) = (&load.name, load.place());
        let earlier = places.insert(name, place.clone())?;
        Some(Message::plain(format!(
            "{place}: two loads are named `{name}`; the other is at {earlier}\n\
             help: rename one, since the control table knows a load by its name"
        )))
    });
    repeated.collect()
}
