//! Table-valued functions and `FOR SYSTEM_TIME`, as written.

use super::expression::{Expression, expression, primary};
use super::from::alias;
use super::nodes::{Children, DataType, Identifier, Node, TablePath, data_type, identifier, name_list, table_path};
use super::{Parsed, Rule};
use crate::diagnostic::Span;
use crate::typed::SystemPeriod;

#[derive(Clone, Debug)]
pub struct TableCall {
    pub function: TablePath,
    pub arguments: Vec<Expression>,
    /// These are the columns of the `WITH` that may follow `OPENJSON`.
    pub listed: Option<Vec<ListedColumn>>,
    pub alias: Option<Identifier>,
    pub names: Option<Vec<Identifier>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ListedColumn {
    pub name: Identifier,
    pub ty: DataType,
    pub path: Option<Expression>,
    pub is_json: bool,
}

#[derive(Clone, Debug)]
pub struct SystemTime {
    pub period: SystemPeriod,
    pub times: Vec<Expression>,
    pub span: Span,
}

pub fn table_call(node: Node<'_>) -> Parsed<TableCall> {
    let column = |node| {
        let mut parts = Children::of(node);
        Ok(ListedColumn {
            name: parts.required(Rule::any_name, identifier)?,
            ty: parts.required(Rule::data_type, data_type)?,
            path: parts.optional(Rule::string, primary)?,
            is_json: parts.has(Rule::JSON),
        })
    };
    let mut parts = Children::of(node);
    Ok(TableCall {
        function: parts.required(Rule::table_name, table_path)?,
        arguments: parts.all(Rule::expression, expression)?,
        listed: parts.optional(Rule::json_columns, |node| Children::of(node).all(Rule::json_column, column))?,
        alias: parts.optional(Rule::table_alias, alias)?,
        names: parts.optional(Rule::name_list, name_list)?,
        span: parts.span,
    })
}

pub fn system_time(node: Node<'_>) -> Parsed<SystemTime> {
    let mut parts = Children::of(node);
    let worded = [
        (Rule::OF, SystemPeriod::AsOf),
        (Rule::TO, SystemPeriod::FromTo),
        (Rule::BETWEEN, SystemPeriod::Between),
        (Rule::CONTAINED, SystemPeriod::ContainedIn),
    ];
    let period = worded.into_iter().find(|(word, _)| parts.has(*word)).map_or(SystemPeriod::All, |(_, period)| period);
    Ok(SystemTime { period, times: parts.all(Rule::fixed_time, expression)?, span: parts.span })
}
