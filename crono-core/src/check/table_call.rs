//! Table-valued functions, and `FOR SYSTEM_TIME`.

use super::Checker;
use super::call::constant_text;
use super::query::{CheckedQuery, Output};
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::text_type;
use crate::model::{Column, Family, Length, Name, SqlType};
use crate::syntax::{self, Identifier, ListedColumn, SystemTime};
use crate::typed::{JsonColumn, JsonPath, Select, Shape, Source, SourceKind, TableCall, TableFunction, Value};

/// The engine's own rows, and each column of the function as a name and a value over those.
pub(super) type Called = (Source, Vec<(Name, Value)>);

impl Checker<'_> {
    pub(super) fn table_call(&mut self, outer: &Scope, written: &syntax::TableCall) -> (Relation, Option<Source>) {
        let (name, span) = (&written.function.table, written.span);
        let arguments = self.values(&Scope::new(&[], Some(outer), "a function's arguments"), &written.arguments);
        let builtin = written.function.is_bare().then(|| name.name.as_str().to_lowercase());
        let called = arguments.and_then(|arguments| match (builtin.as_deref(), &written.listed) {
            (Some("openjson"), listed) => self.open_json(arguments, listed.as_deref(), span),
            (_, Some(_)) => {
                self.fail(Diagnostic::error(span, "only `OPENJSON` takes a list of columns").help("remove its `WITH`"))
            }
            (Some("string_split"), _) => self.split(arguments, span),
            (Some("generate_series"), _) => self.series(arguments, span),
            _ => self.declared_table_call(&written.function, arguments, span),
        });
        let checked = called.map(|(source, columns)| {
            let output = |(name, value): &(Name, Value)| {
                Output::new(Some(Identifier { name: name.clone(), span }), Some(Shape::of(value)), span)
            };
            let outputs = columns.iter().map(output).collect();
            let select = Select { from: source.alone(), ..Select::of(columns.into_iter().map(|(_, value)| value)) };
            CheckedQuery { outputs, is_complete: true, query: Some(select.into_query()) }
        });
        let exposed = written.alias.as_ref().unwrap_or(name).name.clone();
        self.derived_table(checked.unwrap_or_default(), exposed, written.names.as_deref())
    }

    pub(super) fn called(&mut self, function: TableFunction, arguments: Vec<Value>, columns: Vec<Column>) -> Called {
        let relation = Relation::new(Name::new(""), self.new_alias("called"));
        let value = |Column { name, ty, nullable, collation, .. }: &Column| {
            let shape = Shape { ty: *ty, nullable: *nullable, origin: None, collation: collation.clone() };
            (name.clone(), relation.reference(name.clone(), shape))
        };
        let values = columns.iter().map(value).collect();
        (
            Source {
                kind: SourceKind::Call(Box::new(TableCall { function, arguments, columns })),
                alias: relation.alias,
            },
            values,
        )
    }

    fn wrong_arguments<T>(&mut self, signature: &str, span: Span) -> Option<T> {
        let name = signature.split('(').next().unwrap_or(signature);
        self.fail(Diagnostic::error(span, format!("wrong arguments for `{name}`")).help(format!("write `{signature}`")))
    }

    fn split(&mut self, arguments: Vec<Value>, span: Span) -> Option<Called> {
        const SIGNATURE: &str = "STRING_SPLIT(text, 'one character' [, 1])";
        let is_one = |separator: &Value| match constant_text(separator) {
            Some(text) => text.encode_utf16().count() == 1,
            None => matches!(separator.ty, SqlType::Char(1) | SqlType::NChar(1)),
        };
        let (text, separator, is_numbered) = match &arguments[..] {
            [text, separator] if is_one(separator) => (text, separator, false),
            [text, separator, flag] if is_one(separator) && matches!(flag.whole_number(), Some(0 | 1)) => {
                (text, separator, flag.whole_number() == Some(1))
            }
            _ => return self.wrong_arguments(SIGNATURE, span),
        };
        let length = text_type(text.ty).length()?;
        let ty = match length {
            Length::Of(size) if text.ty.is_unicode() || separator.ty.is_unicode() => {
                SqlType::NVarChar(Length::Of(size.min(4000)))
            }
            Length::Max if text.ty.is_unicode() || separator.ty.is_unicode() => SqlType::LONG_TEXT,
            _ => SqlType::VarChar(length),
        };
        let piece = Column { collation: text.collation(), ..Column::new(Name::new("value"), ty, false) };
        let columns =
            [piece].into_iter().chain(is_numbered.then(|| Column::new(Name::new("ordinal"), SqlType::BigInt, false)));
        let arguments = vec![self.convert(text.clone(), ty, true)?, separator.clone()];
        Some(self.called(TableFunction::Split, arguments, columns.collect()))
    }

    /// SQL Server has `GENERATE_SERIES` only from 2022, so each engine only counts.
    fn series(&mut self, arguments: Vec<Value>, span: Span) -> Option<Called> {
        let is_exact = |value: &Value| matches!(value.ty.family(), Family::Integer | Family::Decimal);
        let (true, [start, stop, step @ ..], ..=3) = (arguments.iter().all(is_exact), &arguments[..], arguments.len())
        else {
            return self.wrong_arguments("GENERATE_SERIES(start, stop [, step])", span);
        };
        let ty = self.common_type_of(&arguments, "bound one series", span)?;
        let wide = if ty.family() == Family::Integer { SqlType::BigInt } else { ty };
        let [start, stop] = [start, stop].map(|bound| bound.clone().converted(wide, true));
        let step = match step.first() {
            Some(step) => step.clone().converted(wide, true),
            None => self.by_formula("iif(a <= b, 1, -1)", &[("a", &start), ("b", &stop)], span)?,
        };
        let counting =
            "isnull(CASE WHEN sign(b - a) * sign(s) >= 0 THEN cast((b - a - (b - a) % s) / s AS bigint) + 1 END, 0)";
        let count = self.by_formula(counting, &[("a", &start), ("b", &stop), ("s", &step)], span)?;
        let (source, mut columns) = self.called(
            TableFunction::Counting,
            vec![count],
            vec![Column::new(Name::new("value"), SqlType::BigInt, false)],
        );
        let (name, number) = columns.pop()?;
        let value = self.by_formula("a + n * s", &[("a", &start), ("n", &number), ("s", &step)], span)?;
        Some((source, vec![(name, Value { nullable: false, ..value.converted(ty, true) })]))
    }

    fn open_json(&mut self, arguments: Vec<Value>, listed: Option<&[ListedColumn]>, span: Span) -> Option<Called> {
        let (document, path) = match &arguments[..] {
            [document] => (document, JsonPath::root()),
            [document, path] => (document, self.json_path(path)?),
            _ => return self.wrong_arguments("OPENJSON(document [, 'path']) [WITH (...)]", span),
        };
        let document = vec![self.convert(document.clone(), SqlType::LONG_TEXT, true)?];
        let Some(listed) = listed else {
            let key = Column::new(Name::new("key"), SqlType::NVarChar(Length::Of(4000)), false);
            let columns = vec![
                Column { collation: Some(Name::new("Latin1_General_BIN2")), ..key },
                Column::new(Name::new("value"), SqlType::LONG_TEXT, true),
                Column::new(Name::new("type"), SqlType::TinyInt, false),
            ];
            return Some(self.called(TableFunction::Members(path), document, columns));
        };
        let paths = self.each(listed, |checker, column| checker.json_column(column))?;
        let columns = listed.iter().map(|column| Column::new(column.name.name.clone(), SqlType::LONG_TEXT, true));
        let (source, texts) = self.called(TableFunction::Elements(path, paths), document, columns.collect());
        let values = self.each(texts.into_iter().zip(listed), |checker, ((name, text), written)| {
            let ty = checker.accept(written.ty.resolve(1))?;
            if ty.family() == Family::Binary {
                let error = Diagnostic::error(written.ty.span, "a binary column of `OPENJSON` is not supported");
                return checker.fail(error.help("read it as text"));
            }
            Some((name, checker.convert(Value { span: written.ty.span, ..text }, ty, true)?))
        })?;
        Some((source, values))
    }

    fn json_column(&mut self, ListedColumn { name, path, is_json, .. }: &ListedColumn) -> Option<JsonColumn> {
        let path = match path {
            Some(path) => self.value(&Scope::new(&[], None, "a path"), path).and_then(|path| self.json_path(&path))?,
            None => {
                let error = || {
                    Diagnostic::error(name.span, "this name cannot be a JSON path").help("write a path after its type")
                };
                self.accept(JsonPath::member(name.name.as_str()).ok_or_else(error))?
            }
        };
        Some(JsonColumn { path, is_json: *is_json })
    }

    /// Returns the versions of a temporal table in the place of its present rows.
    pub(super) fn versions_in(&mut self, clause: &SystemTime, source: Source, relation: &Relation) -> Option<Source> {
        self.require_server("`FOR SYSTEM_TIME`", clause.span)?;
        let table = match &source.kind {
            SourceKind::Table(table, _) if !table.is_temporary() && !self.is_imported(table) => table.clone(),
            _ => {
                let error = Diagnostic::error(
                    clause.span,
                    "`FOR SYSTEM_TIME` applies only to a table or a view of the warehouse",
                );
                return self.fail(error.help("at a source, put it in a view"));
            }
        };
        let times = self.values(&Scope::new(&[], None, "`FOR SYSTEM_TIME`"), &clause.times)?;
        let arguments = self.each(times, |checker, time| match time.ty.family() {
            Family::Date => Some(time),
            _ => checker.convert(time, SqlType::INSTANT, false),
        })?;
        let columns = relation.shapes().map(|(name, shape)| Column::new(name, shape.ty, shape.nullable)).collect();
        let call = TableCall { function: TableFunction::Versions(table, clause.period), arguments, columns };
        Some(Source { kind: SourceKind::Call(Box::new(call)), ..source })
    }
}
