//! Reading a body's statements.

use std::collections::HashSet;

use super::expression::{BinaryOperator, Expression, ExpressionKind, expression};
use super::load::{allowance, load, repeated_option};
use super::nodes::{
    Children, Identifier, Node, TablePath, data_type, identifier, name_list, span_of, table_path, unquoted, unreadable,
};
use super::query::{CommonTable, Query, QueryBody, max_recursion, query, with};
use super::select::{SelectItem, select_of};
use super::standard::{compound_operator, standard};
use super::statement::{
    Argument, Assertion, Body, Course, Declaration, Execution, Raise, Statement, StatementKind, Transaction, View,
    is_test,
};
use super::{Parsed, Rule, set_options, temporary};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::model::Allowance;

/// Gathers what belongs to the whole body, wherever it is written.
#[derive(Default)]
struct Reader {
    heading: Option<(Option<TablePath>, Vec<Declaration>)>,
    /// These `DECLARE`s make parameters that the caller need not give.
    optional: Vec<Declaration>,
    after: Vec<Identifier>,
    allowances: Vec<(Allowance, Span)>,
    /// `SAVE TRANSACTION` has given these names, which are in lower case.
    savepoints: HashSet<String>,
    reads_row_count: bool,
}

pub fn body(parts: Children<'_>) -> Parsed<Body> {
    let nodes: Vec<Node> = parts.rest().collect();
    let inner = || nodes.iter().flat_map(|node| node.clone().into_inner().flatten());
    let of_rule = |rule| inner().filter(move |node| node.as_rule() == rule);
    let readings = |word: &str| -> Vec<usize> {
        let nodes = of_rule(Rule::running_value).filter(|node| node.as_str().to_lowercase().contains(word));
        nodes.map(|node| span_of(&node).start).collect()
    };
    let row_count_readings = readings("rowcount");
    let mut reader = Reader { reads_row_count: !row_count_readings.is_empty(), ..Reader::default() };
    let mut statements = reader.block(nodes.iter().cloned(), Course::Normal)?;
    refuse_company_of_view(&statements, of_rule(Rule::view).map(|node| span_of(&node)).next())?;
    let mut allowed = Vec::new();
    for (allowance, span) in reader.allowances {
        if allowed.contains(&allowance) && is_single(&statements) {
            return Err(repeated_option(span));
        }
        allowed.push(allowance);
    }
    let is_procedural = !is_single(&statements)
        || inner().any(|node| matches!(node.as_rule(), Rule::running_value | Rule::output_clause));
    if !is_procedural {
        // An assertion may read a variable that is declared after it.
        statements.sort_by_key(|statement| !matches!(statement.kind, StatementKind::Declare(_)));
    }
    let values = inner().filter(|node| matches!(node.as_rule(), Rule::expression | Rule::arithmetic | Rule::top_count));
    let variables = values.flat_map(Node::into_inner).filter(|node| node.as_rule() == Rule::variable);
    let (procedure, mut parameters) = reader.heading.unwrap_or_default();
    parameters.append(&mut reader.optional);
    Ok(Body {
        procedure,
        parameters,
        after: reader.after,
        allowed,
        statements,
        is_procedural,
        identity_readings: readings("identity"),
        row_count_readings,
        read_variables: variables.map(|node| Ok(identifier(node)?.name)).collect::<Parsed<_>>()?,
    })
}

fn is_single(statements: &[Statement]) -> bool {
    let is_assertion = |statement: &&Statement| matches!(statement.kind, StatementKind::Assert(_));
    let mut rest = (statements.iter())
        .filter(|statement| !is_assertion(statement))
        .skip_while(|statement| matches!(statement.kind, StatementKind::Declare(_)));
    let is_plain_write = rest.next().is_some_and(|statement| match &statement.kind {
        StatementKind::Load(_) | StatementKind::View(_) => true,
        StatementKind::Standard(standard) => standard.limit.is_none(),
        _ => false,
    });
    is_plain_write && rest.next().is_none() || is_test(statements)
}

fn refuse_company_of_view(statements: &[Statement], view: Option<Span>) -> Parsed<()> {
    let is_alone = matches!(statements, [Statement { kind: StatementKind::View(_), .. }]);
    let Some(span) = view.filter(|_| !is_alone) else { return Ok(()) };
    let error = Diagnostic::error(
        Span { end: span.start + "ALTER".len(), ..span },
        "a view must be the only statement of its body",
    );
    Err(error.help("give the view a file or a function of its own"))
}

impl Reader {
    /// A `ROLLBACK` undoes the load as a failure does, so the statements after it become that failure's `CATCH` block.
    fn block<'a>(&mut self, nodes: impl Iterator<Item = Node<'a>>, mut course: Course) -> Parsed<Vec<Statement>> {
        let (mut statements, mut rollback) = (Vec::new(), None);
        let mut open: Vec<Node> = nodes.collect();
        open.reverse();
        while let Some(node) = open.pop() {
            if node.as_rule() == Rule::block {
                open.extend(node.into_inner().rev());
                continue;
            }
            let span = span_of(&node);
            for kind in self.statement(node, course)? {
                if course == Course::Normal && matches!(kind, StatementKind::Transaction(Transaction::RollBack)) {
                    (course, rollback) = (Course::Recovery, Some((statements.len(), span)));
                }
                statements.push(Statement { kind, span });
            }
        }
        if let Some((position, span)) = rollback {
            let guarded = vec![Statement { kind: StatementKind::Raise(Raise::RolledBack), span }];
            let handler = statements.split_off(position);
            statements.push(Statement { kind: StatementKind::Try { guarded, handler }, span });
        }
        Ok(statements)
    }

    fn nested(&mut self, parts: &mut Children<'_>, rule: Rule, course: Course) -> Parsed<Vec<Statement>> {
        self.block(parts.take(rule).into_iter().flat_map(Node::into_inner), course)
    }

    fn statement(&mut self, node: Node<'_>, course: Course) -> Parsed<Vec<StatementKind>> {
        let (rule, mut parts) = (node.as_rule(), Children::of(node.clone()));
        let table = |parts: &mut Children| parts.required(Rule::table_name, table_path);
        let kind = match rule {
            Rule::data_statement => return self.data_statement(parts),
            Rule::declare => return Ok(parts.all(Rule::declaration, |node| self.variable(node))?.concat()),
            Rule::view => StatementKind::View(Box::new(View {
                name: table(&mut parts)?,
                columns: parts.optional(Rule::name_list, name_list)?,
                query: parts.required(Rule::query, query)?,
            })),
            Rule::assertion => StatementKind::Assert(assertion(parts)?),
            Rule::set_variable => {
                let (variable, value) = parts.required(Rule::picked, picked)?;
                StatementKind::Assign(variable, value)
            }
            Rule::if_statement => StatementKind::If {
                condition: parts.required(Rule::expression, expression)?,
                then: self.nested(&mut parts, Rule::branch, course)?,
                otherwise: self.nested(&mut parts, Rule::branch, course)?,
            },
            Rule::attempt => StatementKind::Try {
                guarded: self.nested(&mut parts, Rule::guarded, course)?,
                handler: self.nested(&mut parts, Rule::guarded, Course::Recovery)?,
            },
            Rule::leave => StatementKind::Return(parts.optional(Rule::expression, expression)?),
            Rule::transaction => {
                return Ok(Vec::from_iter(self.transaction(parts, course)?.map(StatementKind::Transaction)));
            }
            Rule::print => StatementKind::Print(parts.required(Rule::expression, expression)?),
            Rule::throw | Rule::raise => StatementKind::Raise(raise(rule, parts)?),
            Rule::identity_insert if parts.has(Rule::ON) => StatementKind::IdentityInsertOn(table(&mut parts)?),
            Rule::identity_insert => StatementKind::IdentityInsertOff(table(&mut parts)?),
            Rule::create_temporary | Rule::declare_table => StatementKind::CreateTable(temporary::table(parts)?),
            Rule::index_temporary => StatementKind::CreateIndex(table(&mut parts)?, temporary::index(node, None)?),
            Rule::drop_temporary => {
                let drop =
                    if parts.has(Rule::IF) { StatementKind::DropTableIfExists } else { StatementKind::DropTable };
                return parts.all(Rule::table_name, |node| table_path(node).map(drop));
            }
            Rule::execution => StatementKind::Execute(execution(parts)?),
            Rule::use_database => StatementKind::Use(parts.required(Rule::any_name, identifier)?),
            Rule::other_login if parts.has(Rule::AS) => {
                StatementKind::Ignored("a load always runs as the login that it connects with")
            }
            Rule::set_option => {
                let ignored = set_options::warning(parts)?.map(StatementKind::Ignored);
                return Ok(ignored
                    .into_iter()
                    .chain(self.reads_row_count.then_some(StatementKind::SetOption))
                    .collect());
            }
            _ => return self.note(rule, node).map(|()| Vec::new()),
        };
        Ok(vec![kind])
    }

    /// Returns no statement for a parameter that the caller need not give, which is read as one of a heading.
    fn variable(&mut self, node: Node<'_>) -> Parsed<Vec<StatementKind>> {
        let (is_optional, declaration) = (Children::of(node.clone()).has(Rule::left_out), declaration(node)?);
        if !is_optional {
            return Ok(vec![StatementKind::Declare(declaration)]);
        }
        self.optional.push(declaration);
        Ok(Vec::new())
    }

    /// Returns None for `SAVE TRANSACTION`, which does nothing.
    fn transaction(&mut self, mut parts: Children<'_>, course: Course) -> Parsed<Option<Transaction>> {
        let name = parts.take(Rule::name).or(parts.take(Rule::variable)).map(|node| node.as_str().to_lowercase());
        if parts.has(Rule::SAVE) {
            self.savepoints.extend(name);
            return Ok(None);
        }
        if !parts.has(Rule::ROLLBACK) {
            return Ok(Some(if parts.has(Rule::BEGIN) { Transaction::Begin } else { Transaction::Commit }));
        }
        if course == Course::Normal && name.is_some_and(|name| self.savepoints.contains(&name)) {
            let error = Diagnostic::error(parts.span, "a load cannot undo only the work since a savepoint");
            return Err(error.help("test with `IF` before that work, or `THROW` to undo the whole load"));
        }
        Ok(Some(Transaction::RollBack))
    }

    fn note(&mut self, rule: Rule, node: Node<'_>) -> Parsed<()> {
        let mut parts = Children::of(node.clone());
        match rule {
            Rule::after => self.after.extend(parts.all(Rule::any_name, identifier)?),
            Rule::allow => self.allowances.push(allowance(node)?),
            Rule::heading if self.heading.is_some() => {
                let error = Diagnostic::error(parts.span, "this is a second procedure");
                return Err(error.help("give each procedure a file or a function of its own"));
            }
            Rule::heading => {
                let name = parts.optional(Rule::table_name, table_path)?;
                self.heading = Some((name, parts.all(Rule::parameter, parameter)?));
            }
            _ => {}
        }
        Ok(())
    }

    fn data_statement(&mut self, mut parts: Children<'_>) -> Parsed<Vec<StatementKind>> {
        let common_tables = parts.optional(Rule::with, with)?.unwrap_or_default();
        let kind = if let Some(mut load) = parts.optional(Rule::load, load)? {
            self.allowances.append(&mut load.allowed);
            load.query.with.splice(0..0, common_tables);
            StatementKind::Load(Box::new(load))
        } else if let Some(node) = parts.take(Rule::pick) {
            return pick(Children::of(node), common_tables);
        } else if let Some(mut query) = parts.optional(Rule::query, query)? {
            query.with.splice(0..0, common_tables);
            match query.take_into() {
                Some(table) => StatementKind::SelectInto(table, query),
                None => StatementKind::Select(query),
            }
        } else {
            StatementKind::Standard(Box::new(standard(&mut parts, common_tables)?))
        };
        Ok(vec![kind])
    }
}

pub fn declaration(node: Node<'_>) -> Parsed<Declaration> {
    let mut parts = Children::of(node);
    let default = parts.optional(Rule::left_out, |node| {
        let mut parts = Children::of(node);
        let null = Expression { kind: ExpressionKind::Null, span: parts.span };
        Ok(parts.optional(Rule::expression, expression)?.unwrap_or(null))
    })?;
    Ok(Declaration {
        variable: parts.required(Rule::variable, identifier)?,
        ty: parts.required(Rule::data_type, data_type)?,
        value: parts
            .optional(Rule::expression, expression)?
            .or(parts.optional(Rule::arithmetic, expression)?)
            .or(default),
    })
}

/// No caller takes the value of an `OUTPUT` parameter, so none need give it one.
fn parameter(node: Node<'_>) -> Parsed<Declaration> {
    let parts = Children::of(node.clone());
    let null = parts
        .span_of(Rule::OUTPUT)
        .or(parts.span_of(Rule::OUT))
        .map(|span| Expression { kind: ExpressionKind::Null, span });
    declaration(node).map(|it| Declaration { value: it.value.or(null), ..it })
}

fn assertion(mut parts: Children<'_>) -> Parsed<Assertion> {
    Ok(Assertion {
        expects_rows: !parts.has(Rule::NOT),
        severity: if parts.has(Rule::WARN) { Severity::Warning } else { Severity::Error },
        message: parts.required(Rule::string, |node| Ok(unquoted(node.as_str())))?,
        query: parts.required(Rule::query, query)?,
    })
}

fn picked(node: Node<'_>) -> Parsed<(Identifier, Expression)> {
    let mut parts = Children::of(node);
    let (variable, value) =
        (parts.required(Rule::variable, identifier)?, parts.required(Rule::expression, expression)?);
    let Some(operator) = compound_operator(&mut parts) else { return Ok((variable, value)) };
    let left = Box::new(Expression { kind: ExpressionKind::Variable(variable.clone()), span: variable.span });
    let kind =
        ExpressionKind::Operation { left, operator: BinaryOperator::Arithmetic(operator), right: Box::new(value) };
    Ok((variable, Expression { kind, span: parts.span }))
}

fn pick(mut parts: Children<'_>, with: Vec<CommonTable>) -> Parsed<Vec<StatementKind>> {
    let pairs = parts.all(Rule::picked, picked)?;
    if with.is_empty() && !parts.has(Rule::from) && !parts.has(Rule::where_clause) {
        return Ok(pairs.into_iter().map(|(variable, value)| StatementKind::Assign(variable, value)).collect());
    }
    let (variables, items) = pairs.into_iter().map(|(variable, value)| (variable, SelectItem::of(value))).unzip();
    let (select, order) = select_of(items, &mut parts)?;
    let max_recursion = parts.optional(Rule::query_options, max_recursion)?.flatten();
    let query = Query { with, order, max_recursion, ..Query::of(QueryBody::Select(Box::new(select)), parts.span) };
    Ok(vec![StatementKind::Pick(variables, query)])
}

fn raise(rule: Rule, mut parts: Children<'_>) -> Parsed<Raise> {
    let mut values = parts.all(Rule::expression, expression)?;
    if values.is_empty() {
        return Ok(Raise::Rethrow);
    }
    let rest = values.split_off(values.len().min(3));
    let values = values.try_into().map_err(|_| unreadable(parts.span))?;
    Ok(if rule == Rule::throw { Raise::Throw(values) } else { Raise::Error(values, rest) })
}

fn execution(mut parts: Children<'_>) -> Parsed<Execution> {
    let procedure = parts.required(Rule::table_name, table_path)?;
    if ["sp_executesql", "sp_sqlexec", "sp_msforeachtable"].iter().any(|name| procedure.table.name.is(name)) {
        return Err(Diagnostic::error(procedure.span, "dynamic SQL is not supported").help(super::errors::DYNAMIC_SQL));
    }
    let argument = |node: Node<'_>| {
        let mut parts = Children::of(node);
        let value = parts.optional(Rule::arithmetic, expression)?;
        let output = match (parts.span_of(Rule::OUTPUT).or(parts.span_of(Rule::OUT)), &value) {
            (None, _) => None,
            (Some(_), Some(Expression { kind: ExpressionKind::Variable(variable), .. })) => Some(variable.clone()),
            (Some(span), _) => {
                return Err(Diagnostic::error(span, "only a variable can take an output").help("remove this"));
            }
        };
        Ok(Argument { parameter: parts.optional(Rule::variable, identifier)?, value, output, span: parts.span })
    };
    Ok(Execution {
        procedure,
        result: parts.optional(Rule::variable, identifier)?,
        arguments: parts.all(Rule::argument, argument)?,
    })
}
