//! A snapshot's statements as written.

mod column;
mod script;
pub mod sqlcmd;
mod tokens;
pub mod view;
mod words;

use super::nodes::{Children, Identifier, Node, TablePath, identifier, name_list, table_path};
use super::{Expression, Parsed, Rule, expression, parse};
use crate::diagnostic::Diagnostic;
pub use column::{Change, ColumnDefinition, ColumnType, TypeName};
use column::{column, elements, index, nullability, type_name};
pub use script::{Passage, parse_script};

#[derive(Debug)]
pub enum Statement {
    Use(Identifier),
    CreateFunction(FunctionDefinition),
    /// This holds a procedure's parameters, or else the reason why its heading cannot be read.
    CreateProcedure(TablePath, Parsed<Vec<ParameterDefinition>>),
    /// This holds an alias type, its base type, and whether it allows NULL.
    CreateType(TablePath, TypeName, bool),
    CreateTable(TablePath, Vec<ColumnDefinition>),
    /// A synonym also counts as a view.
    CreateView(ViewDefinition),
    /// Each constraint inside a `CREATE TABLE`, and each `CREATE INDEX`, also counts as an alteration.
    AlterTable(TablePath, Change),
    Drop(TablePath),
    /// Only the name of this `CREATE TABLE` could be read, for this reason.
    UnreadableTable(TablePath, Diagnostic),
    /// Only the name of this `CREATE TYPE` could be read, for this reason.
    UnreadableType(TablePath, Diagnostic),
}

#[derive(Debug)]
pub struct FunctionDefinition {
    pub path: TablePath,
    pub parameters: Vec<(Identifier, TypeName)>,
    /// This is None for a table, which a view of the same name describes.
    pub returns: Option<TypeName>,
    pub replaces: bool,
}

#[derive(Debug)]
pub struct ParameterDefinition {
    pub name: Identifier,
    pub ty: TypeName,
    pub has_default: bool,
    pub is_output: bool,
}

#[derive(Debug)]
pub struct ViewDefinition {
    pub path: TablePath,
    /// This is the text that follows the view's name.
    pub text: String,
    pub replaces: bool,
}

pub fn parse_value(text: &str) -> Parsed<Expression> {
    parse(Rule::lone_value, text)?.required(Rule::expression, expression)
}

fn parse_path(text: &str) -> Parsed<TablePath> {
    parse(Rule::lone_path, text)?.required(Rule::table_name, table_path)
}

fn parse_parameters(text: &str) -> Parsed<Vec<ParameterDefinition>> {
    parse(Rule::lone_parameters, text)?.all(Rule::declared_parameter, |node: Node<'_>| {
        let mut parts = Children::of(node);
        Ok(ParameterDefinition {
            has_default: parts.has(Rule::parameter_default),
            is_output: parts.has(Rule::OUTPUT) || parts.has(Rule::OUT),
            name: parts.required(Rule::variable, identifier)?,
            ty: parts.required(Rule::column_type, type_name)?,
        })
    })
}

/// A list that cannot be read, as of temporary tables, names nothing that the snapshot has.
fn dropped(list: &str) -> Vec<Statement> {
    let paths = parse(Rule::path_list, list).and_then(|mut parts| parts.all(Rule::table_name, table_path));
    paths.unwrap_or_default().into_iter().map(Statement::Drop).collect()
}

/// Parses one statement of the script, which may come to several of these.
fn statements(text: &str) -> Parsed<Vec<Statement>> {
    let mut statements = Vec::new();
    for node in parse(Rule::snapshot, text)?.rest() {
        let rule = node.as_rule();
        let mut parts = Children::of(node);
        if rule == Rule::use_database {
            statements.push(Statement::Use(parts.required(Rule::any_name, identifier)?));
        }
        let Some(path) = parts.optional(Rule::table_name, table_path)? else { continue };
        let mut changes = Vec::new();
        match rule {
            Rule::create_function => statements.push(Statement::CreateFunction(function(path.clone(), &mut parts)?)),
            Rule::create_type => {
                let base = parts.required(Rule::column_type, type_name)?;
                statements.push(Statement::CreateType(path.clone(), base, nullability(&mut parts).unwrap_or(true)));
            }
            Rule::create_index => changes.extend(index(&mut parts, &[])?),
            Rule::create_table => statements.push(Statement::CreateTable(path.clone(), elements(parts, &mut changes)?)),
            _ => changes = alterations(parts)?,
        }
        statements.extend(changes.into_iter().map(|change| Statement::AlterTable(path.clone(), change)));
    }
    Ok(statements)
}

fn alterations(mut parts: Children<'_>) -> Parsed<Vec<Change>> {
    let mut constraints = Vec::new();
    let altered = parts.optional(Rule::altered_column, |node| {
        Children::of(node).required(Rule::column_definition, |node| column(node, &mut constraints))
    })?;
    let dropped = parts.optional(Rule::dropped_columns, name_list)?.unwrap_or_default();
    let added = elements(parts, &mut constraints)?.into_iter().map(Change::AddColumn);
    let others = altered.into_iter().map(Change::AlterColumn).chain(dropped.into_iter().map(Change::DropColumn));
    Ok(added.chain(others).chain(constraints).collect())
}

fn function(path: TablePath, parts: &mut Children<'_>) -> Parsed<FunctionDefinition> {
    let parameters = parts.all(Rule::function_parameter, |node: Node<'_>| {
        let mut parts = Children::of(node);
        Ok((parts.required(Rule::variable, identifier)?, parts.required(Rule::column_type, type_name)?))
    })?;
    Ok(FunctionDefinition { path, parameters, returns: parts.optional(Rule::column_type, type_name)?, replaces: false })
}
