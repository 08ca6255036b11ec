//! Expressions as written: values and conditions alike.

mod call;

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::nodes::{Children, DataType, Identifier, Node, TablePath, identifier, span_of, unquoted, unreadable};
use super::query::{Query, query};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::typed::{Arithmetic, Comparison};
pub use call::{CallClauses, Over};

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Null,
    Number(String),
    String {
        text: String,
        unicode: bool,
    },
    /// A binary constant, as its hexadecimal digits.
    Binary(String),
    Variable(Identifier),
    /// This is `@@ROWCOUNT`, `ERROR_MESSAGE()` or one of their kin, in lower case and with no parentheses.
    Running(String),
    Column {
        qualifiers: Vec<Identifier>,
        name: Identifier,
    },
    Unary(UnaryOperator, Box<Expression>),
    Operation {
        left: Box<Expression>,
        operator: BinaryOperator,
        right: Box<Expression>,
    },
    Logical(LogicalOperator, Vec<Expression>),
    IsNull {
        value: Box<Expression>,
        negated: bool,
    },
    Between {
        value: Box<Expression>,
        low: Box<Expression>,
        high: Box<Expression>,
        negated: bool,
    },
    InList {
        value: Box<Expression>,
        list: Vec<Expression>,
        negated: bool,
    },
    Case {
        subject: Option<Box<Expression>>,
        branches: Vec<(Expression, Expression)>,
        otherwise: Option<Box<Expression>>,
    },
    Cast(Box<Expression>, DataType),
    Call {
        name: Identifier,
        arguments: Vec<Expression>,
        star: bool,
        clauses: Box<CallClauses>,
    },
    /// A call of a function that the snapshot declares.
    DeclaredCall(Box<TablePath>, Vec<Expression>),
    /// More than a cast: it has a style, or gives NULL where it fails.
    Convert {
        value: Box<Expression>,
        ty: DataType,
        style: Option<Box<Expression>>,
        tries: bool,
    },
    Collate(Box<Expression>, Identifier),
    Like {
        value: Box<Expression>,
        pattern: Box<Expression>,
        escape: Option<Box<Expression>>,
        negated: bool,
    },
    Subquery(Box<Query>),
    /// A subquery that ends with `FOR XML PATH('')`. It has a type if its text is read with the method `value`.
    XmlText(Box<Query>, Option<DataType>),
    AtTimeZone(Box<Expression>, Box<Expression>),
    IsDistinct {
        left: Box<Expression>,
        right: Box<Expression>,
        negated: bool,
    },
    Quantified {
        value: Box<Expression>,
        operator: Comparison,
        quantifier: Quantifier,
        query: Box<Query>,
    },
    Exists(Box<Query>),
    InQuery {
        value: Box<Expression>,
        query: Box<Query>,
        negated: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Not,
    Minus,
    Plus,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Arithmetic(Arithmetic),
    Comparison(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOperator {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Any,
    All,
}

impl Expression {
    pub fn call(function: &str, arguments: Vec<Self>, span: Span) -> Self {
        Self { kind: call::plain_call(function, arguments, span), span }
    }
}

/// The loosest operators come first. A sign binds below multiplication, as in T-SQL, where `100/-10/2` is -20.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let infix = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(infix(Rule::OR))
        .op(infix(Rule::AND))
        .op(Op::prefix(Rule::NOT))
        .op(infix(Rule::comparison)
            | Op::postfix(Rule::quantified)
            | Op::postfix(Rule::is_distinct)
            | Op::postfix(Rule::is_null)
            | Op::postfix(Rule::between)
            | Op::postfix(Rule::like)
            | Op::postfix(Rule::in_list))
        .op(infix(Rule::additive))
        .op(Op::prefix(Rule::sign))
        .op(infix(Rule::multiplicative))
        .op(Op::prefix(Rule::complement))
        .op(Op::postfix(Rule::collate) | Op::postfix(Rule::at_time_zone))
});

pub fn expression(node: Node<'_>) -> Parsed<Expression> {
    PRECEDENCE
        .map_primary(primary)
        .map_prefix(|operator, operand| prefix(&operator, operand?))
        .map_infix(|left, operator, right| infix(left?, &operator, right?))
        .map_postfix(|value, operator| postfix(value?, operator))
        .parse(node.into_inner())
}

fn boxed(node: Node<'_>) -> Parsed<Box<Expression>> {
    expression(node).map(Box::new)
}

fn prefix(operator: &Node<'_>, operand: Expression) -> Parsed<Expression> {
    let span = span_of(operator).to(operand.span);
    let operator = match operator.as_str() {
        "-" => UnaryOperator::Minus,
        "+" => UnaryOperator::Plus,
        "~" => UnaryOperator::Complement,
        _ => UnaryOperator::Not,
    };
    Ok(Expression { kind: ExpressionKind::Unary(operator, Box::new(operand)), span })
}

fn infix(left: Expression, operator: &Node<'_>, right: Expression) -> Parsed<Expression> {
    let span = left.span.to(right.span);
    let operator = match (operator.as_rule(), operator.as_str()) {
        (Rule::AND, _) => return Ok(logical(LogicalOperator::And, left, right)),
        (Rule::OR, _) => return Ok(logical(LogicalOperator::Or, left, right)),
        (_, "+") => BinaryOperator::Arithmetic(Arithmetic::Add),
        (_, "-") => BinaryOperator::Arithmetic(Arithmetic::Subtract),
        (_, "*") => BinaryOperator::Arithmetic(Arithmetic::Multiply),
        (_, "/") => BinaryOperator::Arithmetic(Arithmetic::Divide),
        (_, "%") => BinaryOperator::Arithmetic(Arithmetic::Remainder),
        (_, "&") => BinaryOperator::Arithmetic(Arithmetic::BitAnd),
        (_, "|") => BinaryOperator::Arithmetic(Arithmetic::BitOr),
        (_, "^") => BinaryOperator::Arithmetic(Arithmetic::BitXor),
        (_, symbol @ ("||" | "<<" | ">>")) => {
            let way_out =
                if symbol == "||" { "join text with `+` or `concat`" } else { "multiply or divide by a power of 2" };
            return Err(Diagnostic::error(span_of(operator), format!("`{symbol}` is not supported")).help(way_out));
        }
        _ => BinaryOperator::Comparison(comparison(operator.clone())?),
    };
    Ok(Expression { kind: ExpressionKind::Operation { left: Box::new(left), operator, right: Box::new(right) }, span })
}

fn comparison(node: Node<'_>) -> Parsed<Comparison> {
    Ok(match node.as_str() {
        "=" => Comparison::Equal,
        "<>" | "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" | "!>" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" | "!<" => Comparison::GreaterOrEqual,
        symbol => {
            return Err(Diagnostic::error(span_of(&node), format!("`{symbol}` is no comparison"))
                .help("write one such as `<` or `=`"));
        }
    })
}

fn logical(operator: LogicalOperator, left: Expression, right: Expression) -> Expression {
    let span = left.span.to(right.span);
    let mut operands = match left.kind {
        ExpressionKind::Logical(same, operands) if same == operator => operands,
        kind => vec![Expression { kind, span: left.span }],
    };
    operands.push(right);
    Expression { kind: ExpressionKind::Logical(operator, operands), span }
}

fn postfix(value: Expression, operator: Node<'_>) -> Parsed<Expression> {
    let rule = operator.as_rule();
    let mut parts = Children::of(operator);
    let span = value.span.to(parts.span);
    let (value, negated) = (Box::new(value), parts.has(Rule::NOT));
    let kind = match rule {
        Rule::is_null => ExpressionKind::IsNull { value, negated },
        Rule::is_distinct => {
            ExpressionKind::IsDistinct { left: value, right: parts.required(Rule::arithmetic, boxed)?, negated }
        }
        Rule::quantified => ExpressionKind::Quantified {
            value,
            operator: parts.required(Rule::comparison, comparison)?,
            quantifier: if parts.has(Rule::ALL) { Quantifier::All } else { Quantifier::Any },
            query: Box::new(parts.required(Rule::query, query)?),
        },
        Rule::at_time_zone => {
            ExpressionKind::AtTimeZone(value, Box::new(primary(parts.rest().last().ok_or_else(|| unreadable(span))?)?))
        }
        Rule::between => {
            let low = parts.required(Rule::arithmetic, boxed)?;
            ExpressionKind::Between { value, low, high: parts.required(Rule::arithmetic, boxed)?, negated }
        }
        Rule::like => {
            let pattern = parts.required(Rule::arithmetic, boxed)?;
            ExpressionKind::Like { value, pattern, escape: parts.optional(Rule::arithmetic, boxed)?, negated }
        }
        Rule::collate => ExpressionKind::Collate(value, parts.required(Rule::any_name, identifier)?),
        Rule::in_list if parts.has(Rule::query) => {
            ExpressionKind::InQuery { value, query: Box::new(parts.required(Rule::query, query)?), negated }
        }
        Rule::in_list => ExpressionKind::InList { value, list: parts.all(Rule::expression, expression)?, negated },
        _ => return Err(unreadable(span)),
    };
    Ok(Expression { kind, span })
}

pub(super) fn primary(node: Node<'_>) -> Parsed<Expression> {
    let (rule, text) = (node.as_rule(), node.as_str());
    let mut parts = Children::of(node.clone());
    let span = parts.span;
    let kind = match rule {
        Rule::NULL => ExpressionKind::Null,
        Rule::number => ExpressionKind::Number(text.to_owned()),
        Rule::string => ExpressionKind::String { text: unquoted(text), unicode: !text.starts_with('\'') },
        Rule::binary => ExpressionKind::Binary(text.chars().skip(2).collect()),
        Rule::variable => ExpressionKind::Variable(identifier(node)?),
        Rule::column => {
            let mut qualifiers = super::nodes::name_list(node)?;
            let name = qualifiers.pop().ok_or_else(|| unreadable(span))?;
            ExpressionKind::Column { qualifiers, name }
        }
        Rule::parenthesized => parts.required(Rule::expression, expression)?.kind,
        Rule::exists => ExpressionKind::Exists(Box::new(parts.required(Rule::query, query)?)),
        Rule::subquery => {
            let query = Box::new(parts.required(Rule::query, query)?);
            match parts.optional(Rule::xml_path, call::xml_value_type)? {
                Some(ty) => ExpressionKind::XmlText(query, ty),
                None => ExpressionKind::Subquery(query),
            }
        }
        Rule::trim => call::trim(parts)?,
        Rule::cast | Rule::convert => call::conversion(parts)?,
        Rule::case => ExpressionKind::Case {
            subject: parts.optional(Rule::expression, boxed)?,
            branches: parts.all(Rule::case_branch, case_branch)?,
            otherwise: parts.optional(Rule::case_else, |node| Children::of(node).required(Rule::expression, boxed))?,
        },
        Rule::call => call::call(parts)?,
        Rule::unsupported_value => return Err(call::unsupported(text, span)),
        Rule::declared_call => call::declared_call(parts)?,
        Rule::interpolation => call::interpolation(parts)?,
        Rule::running_value => {
            let name = text.split(|c: char| !c.is_alphanumeric() && !"@_".contains(c)).next().unwrap_or(text);
            ExpressionKind::Running(name.to_lowercase())
        }
        Rule::current_moment if text.eq_ignore_ascii_case("current_date") => {
            call::plain_call("today", Vec::new(), span)
        }
        Rule::current_moment => call::plain_call("getdate", Vec::new(), span),
        _ => return Err(unreadable(span)),
    };
    Ok(Expression { kind, span })
}

fn case_branch(node: Node<'_>) -> Parsed<(Expression, Expression)> {
    let mut parts = Children::of(node);
    Ok((parts.required(Rule::expression, expression)?, parts.required(Rule::expression, expression)?))
}
