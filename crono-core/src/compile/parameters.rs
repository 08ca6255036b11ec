//! How a function's parameters reach the variables that its text declares for them: those of a procedure's heading,
//! and each `DECLARE` that gets a value nowhere.

use crate::diagnostic::Span;
use crate::model::{Length, Name, Parameter, SqlType};
use crate::syntax::{Body, Declaration, Expression, ExpressionKind, Identifier, Statement, StatementKind};

/// Whether the parameter is the one for this variable. Rust writes `@RunId` as `run_id`.
pub fn stands_for(parameter: &str, variable: &Name) -> bool {
    Name::new(parameter.replace('_', "")) == Name::new(variable.as_str().replace('_', ""))
}

/// Returns the parameters as they are bound. One that needs converting, a default or a new value is bound under a
/// name of Crono's own, and a `DECLARE` at the start of the body takes it from there.
pub fn bind(body: &mut Body, parameters: &[Parameter]) -> Vec<Parameter> {
    let (mut bound, assigned) = (parameters.to_vec(), body.assigned_variables());
    let (mut leading, mut moved) = (Vec::new(), Vec::new());
    for (position, declaration) in body.open_declarations().into_iter().enumerate() {
        let Identifier { name, span } = declaration.variable.clone();
        let exact = parameters.iter().position(|parameter| parameter.name == name);
        let is_in_heading = position < body.parameters.len();
        let spelled = || parameters.iter().position(|it| is_in_heading && stands_for(it.name.as_str(), &name));
        let Some(at) = exact.or_else(spelled).filter(|&at| bound[at].name == parameters[at].name) else {
            leading.extend(is_in_heading.then_some(declaration));
            continue;
        };
        moved.push(span);
        let ty = exact_type(bound[at].ty).unwrap_or(bound[at].ty);
        let is_as_declared = exact.is_some() && declaration.ty.resolve(1).ok() == Some(ty);
        if is_as_declared && declaration.value.is_none() && !assigned.contains(&name) {
            continue;
        }
        let is_taken = |name: &Name| body.read_variables.contains(name) || bound.iter().any(|it| it.name == *name);
        let own = Name::unused("crono_argument", is_taken);
        bound[at] = Parameter { name: own.clone(), ty, ..bound[at] };
        let argument = Expression { kind: ExpressionKind::Variable(Identifier { name: own, span }), span };
        let value = match declaration.value.clone() {
            Some(default) if declaration.ty.resolve(1).ok() == Some(ty) => {
                Expression::call("isnull", vec![argument, default], span)
            }
            // `isnull` would convert the default to the Rust parameter's type, which may be narrower than the heading's.
            Some(default) => {
                let given = Name::unused("crono_given", |name| {
                    body.read_variables.contains(name)
                        || leading.iter().any(|it: &Declaration| it.variable.name == *name)
                });
                let variable = Identifier { name: given, span };
                leading.push(Declaration { variable: variable.clone(), value: Some(argument), ..declaration.clone() });
                let given = Expression { kind: ExpressionKind::Variable(variable), span };
                Expression::call("isnull", vec![given, default], span)
            }
            None => argument,
        };
        leading.push(Declaration { value: Some(value), ..declaration });
    }
    remove_declarations(&mut body.statements, &moved);
    let leading = leading.into_iter().map(|it| Statement { span: it.variable.span, kind: StatementKind::Declare(it) });
    body.statements.splice(0..0, leading);
    bound
}

/// Only SQL Server rounds or pads a value that is bound as one of these types. So it is bound as
/// the type given here, and its `DECLARE` converts it as it would any other value.
fn exact_type(declared: SqlType) -> Option<SqlType> {
    match declared {
        SqlType::Time(..7) => Some(SqlType::Time(7)),
        SqlType::SmallDateTime | SqlType::DateTime | SqlType::DateTime2(..7) => Some(SqlType::DateTime2(7)),
        SqlType::DateTimeOffset(..7) => Some(SqlType::DateTimeOffset(7)),
        SqlType::Binary(_) => Some(SqlType::VarBinary(Length::Max)),
        _ => None,
    }
}

fn remove_declarations(statements: &mut Vec<Statement>, spans: &[Span]) {
    statements.retain_mut(|statement| match &mut statement.kind {
        StatementKind::Declare(declaration) => !spans.contains(&declaration.variable.span),
        StatementKind::If { then: first, otherwise: second, .. }
        | StatementKind::Try { guarded: first, handler: second } => {
            [first, second].into_iter().for_each(|block| remove_declarations(block, spans));
            true
        }
        _ => true,
    });
}
