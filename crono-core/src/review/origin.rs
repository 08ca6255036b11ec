//! Where a value comes from, whatever variables, aliases and subqueries it passes through.

mod shift;
mod traits;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use chrono::Datelike;

use crate::diagnostic::Span;
use crate::model::{Name, SqlType, TableName};
use crate::typed::Literal;
pub use shift::Shift;
pub use traits::{Numbering, Partial, Renumbering, Restless, Traits};

/// Origins are shared, and are compared by their fingerprints, since named queries can double a tree at each level.
#[derive(Clone)]
pub struct Origin(Rc<Node>);

#[derive(Clone)]
pub struct Node {
    pub form: Form,
    pub operands: Vec<Origin>,
    pub ty: SqlType,
    /// Equal for the same computation over the same stored columns, in any load.
    pub fingerprint: u64,
    pub traits: Traits,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// A column of any table but the load's own target.
    Source(TableName, Name),
    /// A column of the load's own target.
    Target(Name),
    /// The greatest value of its operand among rows of the target.
    Watermark(Mark),
    Literal(Literal),
    Parameter(Name),
    Convert,
    Negate,
    Add,
    Subtract,
    Call(&'static str),
    Aggregate(&'static str),
    Window(&'static str),
    /// The value is one of its first `results` operands. The others decide which.
    Choice {
        results: usize,
    },
    /// The value is one of its operands, each of which comes from other rows.
    Union,
    /// The value is its operand, computed once for all rows.
    Once,
    Other(String),
}

/// What a watermark is the greatest value of.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub column: Name,
    pub ty: SqlType,
    /// Whether it is taken over some of the target's rows, such as those of one feed.
    pub is_pinned: bool,
    /// This is false if the mark is kept in another table, which a later load moves.
    pub is_own: bool,
}

impl Deref for Origin {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Origin {
    pub fn new(form: Form, operands: Vec<Origin>, ty: SqlType, span: Span) -> Self {
        let mut hasher = DefaultHasher::new();
        match &form {
            Form::Source(table, column) => (table, column).hash(&mut hasher),
            Form::Convert => ty.hash(&mut hasher),
            form => format!("{form:?}").hash(&mut hasher),
        }
        operands.iter().for_each(|operand| operand.fingerprint.hash(&mut hasher));
        let traits = Traits::of(&form, &operands, ty, span);
        Self(Rc::new(Node { form, operands, ty, fingerprint: hasher.finish(), traits }))
    }

    /// A conversion that loses nothing leaves the origin as it is.
    pub fn converted(self, ty: SqlType, span: Span) -> Self {
        if Shift::of_conversion(self.ty, ty) == Shift::Exact {
            return self;
        }
        Self::new(Form::Convert, vec![self], ty, span)
    }

    /// The origin of a variable, or of a subquery that no outer row enters.
    pub fn once(self, span: Span) -> Self {
        let ty = self.ty;
        if self.traits.varies || self.traits.varies_with_target {
            return Self::new(Form::Once, vec![self], ty, span);
        }
        self
    }

    pub fn with(&self, change: impl FnOnce(&mut Traits)) -> Self {
        let mut node = Node::clone(self);
        change(&mut node.traits);
        Self(Rc::new(node))
    }

    /// The operands that give the value, without those that only decide between them.
    pub fn inputs(&self) -> &[Origin] {
        self.form.inputs(&self.operands)
    }

    /// The stored columns whose values it is computed from in each row.
    pub fn columns(&self) -> Vec<&Origin> {
        let (mut found, mut seen, mut open) = (Vec::new(), HashSet::new(), vec![self]);
        while let Some(origin) = open.pop() {
            if origin.traits.varies && seen.insert(origin.fingerprint) {
                found.extend(matches!(origin.form, Form::Source(..)).then_some(origin));
                open.extend(origin.inputs());
            }
        }
        found
    }

    pub fn parameters(&self) -> Vec<&Name> {
        let (mut found, mut seen, mut open) = (Vec::new(), HashSet::new(), vec![self]);
        while let Some(origin) = open.pop() {
            match &origin.form {
                Form::Parameter(name) => found.push(name),
                _ if origin.traits.has_parameter && seen.insert(origin.fingerprint) => open.extend(&origin.operands),
                _ => {}
            }
        }
        found
    }

    /// The values that it takes unchanged: those of each branch of a union, under any `max`.
    pub fn branches(&self) -> Vec<&Origin> {
        let (mut found, mut seen, mut open) = (Vec::new(), HashSet::new(), vec![self]);
        while let Some(origin) = open.pop() {
            match origin.form {
                _ if !seen.insert(origin.fingerprint) => {}
                Form::Union | Form::Aggregate("max") | Form::Window("max" | "first_value") => {
                    open.extend(origin.inputs());
                }
                _ => found.push(origin),
            }
        }
        found
    }

    pub fn stored(&self) -> Option<(&TableName, &Name)> {
        if let Form::Source(table, column) = &self.form { Some((table, column)) } else { None }
    }

    /// Whether it is a constant below any that a source counts or dates its rows by, as an unknown member has.
    pub fn is_low(&self) -> bool {
        match (&self.form, &self.operands[..]) {
            (Form::Literal(Literal::Moment(moment)), _) => moment.date.is_some_and(|date| date.year() <= 2000),
            (Form::Literal(Literal::Binary(digits)), _) => digits.bytes().all(|digit| digit == b'0'),
            (Form::Literal(Literal::Null), _) => true,
            (Form::Convert | Form::Union, operands) => operands.iter().all(Self::is_low),
            _ => self.number().is_some_and(|number| number <= 0.0),
        }
    }

    /// The number, if it is one written out.
    pub fn number(&self) -> Option<f64> {
        match (&self.form, &self.operands[..]) {
            (Form::Literal(Literal::Number(digits)), _) => digits.parse().ok(),
            (Form::Negate, [operand]) => operand.number().map(|number| -number),
            (Form::Convert, [operand]) => operand.number(),
            _ => None,
        }
    }
}

impl Form {
    fn inputs<'a>(&self, operands: &'a [Origin]) -> &'a [Origin] {
        let count = match self {
            Self::Choice { results } => *results,
            Self::Window(_) => 1,
            _ => operands.len(),
        };
        operands.get(..count).unwrap_or(operands)
    }
}
