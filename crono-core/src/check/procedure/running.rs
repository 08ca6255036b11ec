//! Values that tell how a run has gone so far, or which server and procedure it is.

use crate::check::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::Function;
use crate::model::{Comparison, Length, Name, SqlType};
use crate::syntax::{Course, Expression, ExpressionKind};
use crate::typed::{Condition, Gauge, Literal, Value, ValueKind};

const NAME: SqlType = SqlType::NVarChar(Length::Of(128));

/// Only a server that speaks T-SQL knows these.
const OF_SERVER: [(&str, SqlType); 7] = [
    ("@@datefirst", SqlType::TinyInt),
    ("@@dbts", SqlType::Binary(8)),
    ("@@language", NAME),
    ("@@servername", NAME),
    ("@@servicename", NAME),
    ("@@spid", SqlType::SmallInt),
    ("@@version", SqlType::NVarChar(Length::Of(300))),
];

impl Checker<'_> {
    pub(in crate::check) fn running_value(&mut self, name: &str, span: Span) -> Option<Value> {
        let has_failed = self.progress.course() == Course::Recovery;
        let gauge = match name {
            "system_user" => return call("suser_sname", span),
            "current_user" | "session_user" => return call("user_name", span),
            _ if OF_SERVER.iter().any(|(known, _)| *known == name) => return self.server_value(name, span),
            "@@rowcount" | "rowcount_big" => Gauge::Rows,
            "@@trancount" | "xact_state" => Gauge::Transactions,
            "scope_identity" | "@@identity" => Gauge::Identity,
            "error_message" => Gauge::ErrorMessage,
            "error_number" | "@@error" | "error_procedure" => Gauge::ErrorNumber,
            "error_severity" => Gauge::ErrorSeverity,
            "error_state" => Gauge::ErrorState,
            "error_line" => Gauge::ErrorLine,
            "@@procid" => {
                let error = Diagnostic::error(span, "a load is no object of the database, so it has no number");
                return self.fail(error.help("write `OBJECT_NAME(@@PROCID)` for its name"));
            }
            _ => {
                let error = Diagnostic::error(span, format!("`{}` is not supported", name.to_uppercase()));
                return self
                    .fail(error.help("pass the value as a parameter, or write it as `native('...') alias type`"));
            }
        };
        if !self.progress.is_procedural() {
            let error = Diagnostic::error(span, format!("`{}` has a value only in a load", name.to_uppercase()));
            return self.fail(error.help("remove it, or pass the value as a parameter"));
        }
        let value = self.gauge(gauge, span);
        Some(match name {
            "@@rowcount" => value.converted(SqlType::Int, true),
            // A failure ends the run, so no statement outside a `CATCH` block ever follows one.
            "@@error" if !has_failed => Value { span, ..Value::integer(0) },
            "error_procedure" if has_failed => self.own_name(span)?,
            "error_procedure" => Value::null(NAME),
            "xact_state" => {
                let one = Value::integer(1);
                let state =
                    if has_failed { Value { kind: ValueKind::Negate(Box::new(one.clone())), ..one } } else { one };
                let is_open =
                    Condition::Compare { left: value, operator: Comparison::Greater, right: Value::integer(0) };
                let kind =
                    ValueKind::Case { branches: vec![(is_open, state)], otherwise: Some(Box::new(Value::integer(0))) };
                Value { kind, span, ..Value::integer(0) }
            }
            _ => value,
        })
    }

    /// Returns the value of `OBJECT_NAME(@@PROCID)` or `OBJECT_SCHEMA_NAME(@@PROCID)`, if the call is one of those.
    pub(in crate::check) fn about_procedure(
        &self,
        function: &Name,
        arguments: &[Expression],
        span: Span,
    ) -> Option<Value> {
        if !matches!(&arguments.first()?.kind, ExpressionKind::Running(name) if name == "@@procid") {
            return None;
        }
        let written = self.progress.context?.body.procedure.as_ref().and_then(|path| path.schema.as_ref());
        let schema = written.map_or(&self.tables.config().default_schema.0, |schema| &schema.name);
        match function {
            _ if function.is("object_name") => self.own_name(span),
            _ if function.is("object_schema_name") => Some(name_value(schema.as_str(), span)),
            _ => None,
        }
    }

    fn own_name(&self, span: Span) -> Option<Value> {
        let context = self.progress.context?;
        let heading = context.body.procedure.as_ref().map(|path| path.table.name.as_str());
        Some(name_value(heading.unwrap_or(context.definition.name), span))
    }

    fn server_value(&mut self, name: &str, span: Span) -> Option<Value> {
        let (_, ty) = OF_SERVER.iter().find(|(known, _)| *known == name)?;
        self.require_server(&format!("`{}`", name.to_uppercase()), span)?;
        let sql = format!("CAST({} AS {ty})", name.to_uppercase());
        Some(Value { kind: ValueKind::Native(sql), ty: *ty, nullable: true, span })
    }

    /// Refuses what only a server that speaks T-SQL has, unless all the crate's engines are such servers.
    pub(in crate::check) fn require_server(&mut self, what: &str, span: Span) -> Option<()> {
        let Some(engine) = self.engines().iter().find(|engine| !engine.capabilities().has_system_objects) else {
            return Some(());
        };
        let help = format!("remove it, or take \"{}\" out of `engines` in crono.toml", engine.key());
        self.fail(Diagnostic::error(span, format!("{engine} does not have {what}")).help(help))
    }
}

fn call(name: &str, span: Span) -> Option<Value> {
    let kind = ValueKind::Call { function: Function::named(&Name::new(name))?, arguments: Vec::new() };
    Some(Value { kind, ty: NAME, nullable: false, span })
}

fn name_value(name: &str, span: Span) -> Value {
    let (literal, ty) = Literal::text(name, true);
    Value { kind: ValueKind::Literal(literal), ty, nullable: false, span }.converted(NAME, true)
}
