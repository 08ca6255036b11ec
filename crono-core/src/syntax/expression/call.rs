//! Calls as written, with what may follow them, and the forms that stand for calls.

use super::{Expression, ExpressionKind, boxed, expression};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Name;
use crate::syntax::nodes::{
    Children, DataType, Identifier, Node, data_type, identifier, span_of, table_path, unquoted, unreadable,
};
use crate::syntax::query::{SortKey, order_by};
use crate::syntax::{Parsed, Rule, parse};
use crate::typed::{Bound, Frame};

#[derive(Clone, Debug, Default)]
pub struct CallClauses {
    pub distinct: Option<Span>,
    pub within_group: Option<(Vec<SortKey>, Span)>,
    pub over: Option<Over>,
}

#[derive(Clone, Debug)]
pub struct Over {
    pub partition: Vec<Expression>,
    pub order: Vec<SortKey>,
    pub frame: Option<(Frame, Span)>,
    pub span: Span,
}

pub fn call(mut parts: Children<'_>) -> Parsed<ExpressionKind> {
    let clauses = CallClauses {
        distinct: parts.span_of(Rule::DISTINCT),
        within_group: parts.optional(Rule::within_group, |node| {
            let mut parts = Children::of(node);
            Ok((parts.required(Rule::order_by, order_by)?, parts.span))
        })?,
        over: parts.optional(Rule::window, over)?,
    };
    Ok(ExpressionKind::Call {
        name: parts.required(Rule::function_name, identifier)?,
        arguments: parts.all(Rule::expression, expression)?,
        star: parts.has(Rule::star),
        clauses: Box::new(clauses),
    })
}

pub fn plain_call(name: &str, arguments: Vec<Expression>, span: Span) -> ExpressionKind {
    let name = Identifier { name: Name::new(name), span };
    ExpressionKind::Call { name, arguments, star: false, clauses: Box::default() }
}

pub fn declared_call(mut parts: Children<'_>) -> Parsed<ExpressionKind> {
    let path = parts.required(Rule::function_path, table_path)?;
    Ok(ExpressionKind::DeclaredCall(Box::new(path), parts.all(Rule::expression, expression)?))
}

/// `cast`, `convert` and their `try_` forms.
pub fn conversion(mut parts: Children<'_>) -> Parsed<ExpressionKind> {
    let (value, ty) = (parts.required(Rule::expression, boxed)?, parts.required(Rule::data_type, data_type)?);
    let style = parts.optional(Rule::expression, boxed)?;
    let tries = parts.has(Rule::try_cast_word) || parts.has(Rule::try_convert_word);
    Ok(if style.is_none() && !tries {
        ExpressionKind::Cast(value, ty)
    } else {
        ExpressionKind::Convert { value, ty, style, tries }
    })
}

pub fn trim(mut parts: Children<'_>) -> Parsed<ExpressionKind> {
    let sides = [(Rule::LEADING, "ltrim"), (Rule::TRAILING, "rtrim")];
    let name = sides.into_iter().find(|(side, _)| parts.has(*side)).map_or("trim", |(_, name)| name);
    let mut arguments = parts.all(Rule::expression, expression)?;
    arguments.reverse();
    Ok(plain_call(name, arguments, parts.span))
}

/// Returns the type that the method `value` asks for, if it follows a `FOR XML PATH('')`.
pub fn xml_value_type(node: Node<'_>) -> Parsed<Option<DataType>> {
    let strings = Children::of(node).all(Rule::string, |node| Ok((unquoted(node.as_str()), span_of(&node))))?;
    let [_, (path, path_span), (ty, span)] = &strings[..] else { return Ok(None) };
    if ![".", ".[1]", "(.)[1]", "text()[1]", "(text())[1]", "./text()[1]", "(./text())[1]"].contains(&path.trim()) {
        return Err(
            Diagnostic::error(*path_span, "this XQuery is not supported").help("write `'.'` for the whole text")
        );
    }
    let written = parse(Rule::lone_type, ty).and_then(|mut parts| parts.required(Rule::data_type, data_type));
    let written = written.map_err(|_| Diagnostic::error(*span, "this is no type").help("write `'nvarchar(max)'`"))?;
    Ok(Some(DataType { name: Identifier { span: *span, ..written.name }, span: *span, ..written }))
}

pub fn interpolation(parts: Children<'_>) -> Parsed<ExpressionKind> {
    let span = parts.span;
    let text = |text: &str, span| {
        let text = text.replace("{{", "{").replace("}}", "}").replace("``", "`");
        Expression { kind: ExpressionKind::String { text, unicode: false }, span }
    };
    let mut pieces = Vec::new();
    for node in parts.rest() {
        match node.as_rule() {
            Rule::interpolated_text => pieces.push(text(node.as_str(), span_of(&node))),
            Rule::interpolated_value => pieces.push(Children::of(node).required(Rule::expression, expression)?),
            _ => {}
        }
    }
    // `concat` takes two values at least.
    pieces.resize(pieces.len().max(2), text("", span));
    Ok(plain_call("concat", pieces, span))
}

pub fn unsupported(text: &str, span: Span) -> Diagnostic {
    let (name, way_out) = match text.split('(').next().unwrap_or_default().trim() {
        start if start.starts_with('{') => ("an ODBC escape", "write a `cast` of the string, or T-SQL's own function"),
        _ => ("`parse` or `try_parse`", "write `convert` or `try_convert`, with a style for a date"),
    };
    Diagnostic::error(span, format!("{name} is not supported")).help(way_out)
}

fn over(node: Node<'_>) -> Parsed<Over> {
    let mut parts = Children::of(node);
    let partition = parts.optional(Rule::partition_by, |node| Children::of(node).all(Rule::expression, expression))?;
    Ok(Over {
        partition: partition.unwrap_or_default(),
        order: parts.optional(Rule::order_by, order_by)?.unwrap_or_default(),
        frame: parts.optional(Rule::frame, frame)?,
        span: parts.span,
    })
}

fn frame(node: Node<'_>) -> Parsed<(Frame, Span)> {
    let mut parts = Children::of(node);
    let start = parts.required(Rule::frame_bound, bound)?;
    let end = parts.optional(Rule::frame_bound, bound)?.unwrap_or(Bound::Offset(0));
    Ok((Frame { is_range: parts.has(Rule::RANGE), start, end }, parts.span))
}

fn bound(node: Node<'_>) -> Parsed<Bound> {
    let mut parts = Children::of(node);
    let is_before = parts.has(Rule::PRECEDING);
    if parts.has(Rule::CURRENT) {
        return Ok(Bound::Offset(0));
    }
    if parts.has(Rule::UNBOUNDED) {
        return Ok(if is_before { Bound::First } else { Bound::Last });
    }
    let digits = parts.take(Rule::whole_number).ok_or_else(|| unreadable(parts.span))?;
    let rows: i32 = digits.as_str().parse().map_err(|_| {
        Diagnostic::error(parts.span, "this is more rows than a frame can count").help("write `UNBOUNDED`")
    })?;
    Ok(Bound::Offset(if is_before { -rows } else { rows }))
}
