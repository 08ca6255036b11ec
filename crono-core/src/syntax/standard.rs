//! T-SQL's own `MERGE`, `INSERT`, `UPDATE`, `DELETE` and `TRUNCATE`, as written.

use super::expression::{BinaryOperator, Expression, ExpressionKind, expression};
use super::from::{From, Hint, Step, TableSource, from, joined_tables, table_hints};
use super::grouping::Grouping;
use super::nodes::{Children, Identifier, Node, TablePath, name_list, span_of, table_path, unreadable};
use super::query::{CommonTable, Query, QueryBody, query};
use super::select::{SelectItem, alias_name, only_expression, select_list, top};
use super::{Parsed, Rule};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Comparison;
use crate::typed::{Arithmetic, Matching};

#[derive(Clone, Debug)]
pub struct Standard {
    pub with: Vec<CommonTable>,
    pub max_recursion: Option<u16>,
    /// The table that is written. For `UPDATE` and `DELETE`, this may be an alias of their `FROM`.
    pub target: TablePath,
    pub hints: Vec<Hint>,
    pub action: Action,
    /// This is the count after `TOP`.
    pub limit: Option<Expression>,
    pub output: Option<Output>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub items: Vec<SelectItem>,
    /// The table after `INTO`, and its columns if they are listed.
    pub into: Option<(TablePath, Option<Vec<Identifier>>)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Action {
    Merge {
        alias: Option<Identifier>,
        source: From,
        on: Expression,
        branches: Vec<Branch>,
    },
    InsertRows(Insertion),
    InsertQuery(Option<Vec<Identifier>>, Query),
    /// An `UPDATE`, or a `DELETE` if it has no assignments.
    Change {
        assignments: Vec<Assignment>,
        from: Option<From>,
        filter: Option<Expression>,
    },
    Truncate,
}

#[derive(Clone, Debug)]
pub struct Insertion {
    pub columns: Option<Vec<Identifier>>,
    /// The rows after `VALUES`. The list is empty for `DEFAULT VALUES`.
    pub rows: Vec<(Vec<Given>, Span)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Given {
    Value(Expression),
    Default(Span),
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub qualifiers: Vec<Identifier>,
    pub column: Identifier,
    /// The `+` of `+=`.
    pub operator: Option<Arithmetic>,
    pub value: Given,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub matching: Matching,
    pub condition: Option<Expression>,
    pub action: BranchAction,
    /// The span runs from `WHEN` to the end of `MATCHED`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum BranchAction {
    Insert(Insertion),
    Update(Vec<Assignment>),
    Delete,
}

impl Standard {
    pub fn of(target: TablePath, action: Action) -> Self {
        Self { with: Vec::new(), max_recursion: None, target, hints: Vec::new(), action, limit: None, output: None }
    }

    /// Returns the table itself, where the statement names it by an alias.
    pub fn table(&self) -> &TablePath {
        let Action::Change { from: Some(from), .. } = &self.action else { return &self.target };
        let mut open = vec![from];
        while let Some(from) = open.pop().filter(|_| self.target.is_bare()) {
            let joined =
                from.steps.iter().filter_map(|it| if let Step::Join(join) = it { Some(&join.source) } else { None });
            for source in std::iter::once(&from.first).chain(joined) {
                match source {
                    TableSource::Nested(inner) => open.push(inner),
                    TableSource::Named(named)
                        if named.alias.as_ref().unwrap_or(&named.table.table).name == self.target.table.name =>
                    {
                        return &named.table;
                    }
                    _ => {}
                }
            }
        }
        &self.target
    }

    /// Returns the statement whose `OUTPUT` this `INSERT` reads.
    pub fn inner(&self) -> Option<&Self> {
        let Action::InsertQuery(_, query) = &self.action else { return None };
        query.changes()
    }

    /// Whether it writes just a row or a few that it spells out, as a procedure does in its own log.
    pub fn is_note(&self) -> bool {
        match &self.action {
            Action::InsertRows(_) => true,
            Action::InsertQuery(_, query) => query.is_summary(),
            Action::Change { assignments, from, filter } => {
                !assignments.is_empty() && filter.is_some() && from.as_ref().is_none_or(|from| from.steps.is_empty())
            }
            Action::Merge { .. } | Action::Truncate => false,
        }
    }
}

impl Query {
    /// Returns the statement whose `OUTPUT` is the first table of the query's `FROM`.
    pub fn changes(&self) -> Option<&Standard> {
        let TableSource::Derived { query, .. } = &self.first_select()?.from.as_ref()?.first else { return None };
        if let QueryBody::Changes(inner) = &query.body { Some(inner) } else { None }
    }

    /// Whether it reads no table, or only the server's own, or gives one row of totals.
    pub fn is_summary(&self) -> bool {
        let QueryBody::Select(select) = &self.body else { return false };
        let Some(from) = &select.from else { return select.below.is_none() };
        let is_system =
            matches!(&from.first, TableSource::Named(it) if it.table.schema.iter().any(|it| it.name.is("sys")));
        let values = || {
            select
                .items
                .iter()
                .filter_map(|it| if let SelectItem::Value(it) = it { Some(&it.value.kind) } else { None })
        };
        let is_total = |kind: &ExpressionKind| matches!(kind, ExpressionKind::Call { name, .. } if ["count", "count_big", "sum"].iter().any(|it| name.name.is(it)));
        let has_columns = values().any(|kind| matches!(kind, ExpressionKind::Column { .. }));
        is_system || (values().any(is_total) && !has_columns && matches!(select.grouping, Grouping::Inferred))
    }
}

/// `body` has the statement among its children.
pub fn standard(body: &mut Children<'_>, with: Vec<CommonTable>) -> Parsed<Standard> {
    use Rule::{delete_statement, insert_statement, merge_statement, truncate_statement, update_statement};
    let kinds = [merge_statement, insert_statement, update_statement, delete_statement, truncate_statement];
    let node = kinds.into_iter().find_map(|rule| body.take(rule)).ok_or_else(|| unreadable(body.span))?;
    let rule = node.as_rule();
    let mut parts = Children::of(node);
    let action = match rule {
        Rule::merge_statement => Action::Merge {
            alias: parts.optional(Rule::table_alias, |node| alias_name(Children::of(node)))?,
            source: parts.required(Rule::joined_tables, joined_tables)?,
            on: parts.required(Rule::expression, expression)?,
            branches: parts.all(Rule::merge_branch, branch)?,
        },
        Rule::insert_statement => match parts.optional(Rule::query, query)? {
            Some(query) => Action::InsertQuery(parts.optional(Rule::name_list, name_list)?, query),
            None => Action::InsertRows(insertion(&mut parts)?),
        },
        Rule::truncate_statement => Action::Truncate,
        _ => Action::Change {
            assignments: parts.all(Rule::assignment, assignment)?,
            from: parts.optional(Rule::from, from)?,
            filter: parts.optional(Rule::where_clause, only_expression)?.filter(|filter| !always_holds(filter)),
        },
    };
    let own_limit = if let Action::InsertQuery(_, query) = &action { query.max_recursion } else { None };
    Ok(Standard {
        with,
        max_recursion: body.optional(Rule::query_options, super::query::max_recursion)?.flatten().or(own_limit),
        target: parts.required(Rule::table_name, table_path)?,
        hints: parts.optional(Rule::table_hints, table_hints)?.unwrap_or_default(),
        action,
        limit: parts.optional(Rule::top, limit)?,
        output: parts.optional(Rule::output_clause, output)?,
    })
}

pub fn changes(node: Node<'_>) -> Parsed<Query> {
    let mut parts = Children::of(node);
    Ok(Query::of(QueryBody::Changes(Box::new(standard(&mut parts, Vec::new())?)), parts.span))
}

fn limit(node: Node<'_>) -> Parsed<Expression> {
    let top = top(node)?;
    if top.with_ties || top.is_percent || top.over.is_some() {
        let error = Diagnostic::error(top.span, "`TOP` on a statement takes only a number of rows");
        return Err(error.help("pick the rows in a subquery with `TOP` and `ORDER BY`"));
    }
    Ok(top.count)
}

fn output(node: Node<'_>) -> Parsed<Output> {
    let mut parts = Children::of(node);
    let (table, columns) = (parts.optional(Rule::table_name, table_path)?, parts.optional(Rule::name_list, name_list)?);
    let span = parts.span_of(Rule::OUTPUT).unwrap_or(parts.span);
    Ok(Output { items: parts.required(Rule::select_list, select_list)?, into: table.map(|it| (it, columns)), span })
}

pub fn compound_operator(parts: &mut Children<'_>) -> Option<Arithmetic> {
    use Arithmetic::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, Remainder, Subtract};
    let sign = parts.take(Rule::compound_equals)?;
    let operators = [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor];
    operators.into_iter().find(|operator| sign.as_str().starts_with(operator.symbol()))
}

fn branch(node: Node<'_>) -> Parsed<Branch> {
    let mut parts = Children::of(node);
    let last_word = [Rule::SOURCE, Rule::TARGET, Rule::MATCHED].into_iter().find_map(|rule| parts.span_of(rule));
    Ok(Branch {
        matching: match (parts.has(Rule::NOT), parts.has(Rule::SOURCE)) {
            (false, _) => Matching::Both,
            (true, false) => Matching::SourceOnly,
            (true, true) => Matching::TargetOnly,
        },
        span: parts.span.to(last_word.unwrap_or(parts.span)),
        condition: parts.optional(Rule::expression, expression)?,
        action: match (parts.has(Rule::INSERT), parts.has(Rule::UPDATE)) {
            (true, _) => BranchAction::Insert(insertion(&mut parts)?),
            (_, true) => BranchAction::Update(parts.all(Rule::assignment, assignment)?),
            _ => BranchAction::Delete,
        },
    })
}

fn insertion(parts: &mut Children<'_>) -> Parsed<Insertion> {
    let row = |node: Node<'_>| {
        let span = span_of(&node);
        let values = node.into_inner().filter(|node| matches!(node.as_rule(), Rule::DEFAULT | Rule::expression));
        Ok((values.map(given).collect::<Parsed<_>>()?, span))
    };
    Ok(Insertion {
        span: parts.span_of(Rule::INSERT).unwrap_or(parts.span),
        columns: parts.optional(Rule::name_list, name_list)?,
        rows: parts.all(Rule::inserted_row, row)?,
    })
}

fn given(node: Node<'_>) -> Parsed<Given> {
    if node.as_rule() == Rule::DEFAULT {
        Ok(Given::Default(span_of(&node)))
    } else {
        expression(node).map(Given::Value)
    }
}

fn assignment(node: Node<'_>) -> Parsed<Assignment> {
    let mut qualifiers = name_list(node.clone())?;
    let mut parts = Children::of(node);
    let operator = compound_operator(&mut parts);
    let value = parts.take(Rule::DEFAULT).or_else(|| parts.take(Rule::expression));
    let (column, value) = qualifiers.pop().zip(value).ok_or_else(|| unreadable(parts.span))?;
    Ok(Assignment { qualifiers, column, operator, value: given(value)? })
}

/// People write `WHERE 1 = 1` to show that they mean every row, so the checks must take it for no filter.
fn always_holds(filter: &Expression) -> bool {
    let ExpressionKind::Operation { left, operator: BinaryOperator::Comparison(Comparison::Equal), right } =
        &filter.kind
    else {
        return false;
    };
    matches!((&left.kind, &right.kind), (ExpressionKind::Number(left), ExpressionKind::Number(right)) if left == right)
}
