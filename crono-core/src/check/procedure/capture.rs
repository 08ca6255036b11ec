//! A standard statement, with what follows from the rows on which it acts: its `OUTPUT`, `SCOPE_IDENTITY()` and the
//! copy of a log's rows. The statement puts those rows in a work table, and ordinary statements read them there.

use super::temporaries::stored;
use crate::check::Checker;
use crate::check::assignment::Written;
use crate::check::query::{CheckedQuery, Role};
use crate::check::scope::{Relation, RelationColumn, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::Function;
use crate::model::{Column, Effect, Fill, Length, Name, SqlType, Table, TableName};
use crate::syntax::standard as written;
use crate::syntax::{self, Expression, Identifier, StatementKind};
use crate::typed::{
    Action, BranchAction, Capture, Captured, Certainty, Declaration, Gauge, Need, Purpose, Query, Select, Shape,
    Source, Standard, Statement, Value, ValueKind,
};

/// The values that a statement could capture, as columns of its work table.
pub struct Offer {
    table: TableName,
    rows: Relation,
    columns: Vec<(Column, Captured)>,
}

impl Offer {
    fn add(&mut self, captured: Captured, Shape { ty, collation, .. }: Shape) -> Value {
        let name = Name::new(format!("value_{}", self.columns.len() + 1));
        let column = Column { collation: collation.clone(), ..Column::new(name.clone(), stored(ty), true) };
        self.columns.push((column, captured));
        self.rows.reference(name, Shape { ty: stored(ty), nullable: true, origin: None, collation })
    }

    /// Returns a relation with the same names, whose values come from the work table.
    fn mirror(&mut self, relation: &Relation, captured: impl Fn(&RelationColumn) -> Captured) -> Relation {
        let mut column = |it: &RelationColumn| RelationColumn {
            name: it.name.clone(),
            value: self.add(captured(it), Shape::of(&it.value)),
        };
        let columns = relation.columns.iter().map(&mut column).collect();
        Relation { columns, alias: self.rows.alias.clone(), ..relation.clone() }
    }

    pub fn select(&self, values: impl IntoIterator<Item = Value>) -> Select {
        Select { from: Source::table(&self.table, self.rows.alias.clone()).alone(), ..Select::of(values) }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn write(&mut self, written: &written::Standard) -> Option<()> {
        let outputs = self.acting(written, Purpose::Written);
        let Some(output) = &written.output else { return outputs.map(drop) };
        let Some((path, names)) = &output.into else {
            let warning =
                Diagnostic::warning(output.span, "these rows go nowhere, since a load returns only its report");
            self.report(warning.help("write `INTO` and a table after them, or remove the clause"));
            return outputs.map(drop);
        };
        let table = self.written_table(path)?;
        let mut standard = self.insertion_of(table, names.as_deref(), outputs?, path.span, Purpose::Incidental)?;
        self.add_defaults(&table.name, &mut standard.action);
        self.emit(Statement::Standard(Box::new(standard)));
        Some(())
    }

    /// Checks a statement that stands in the `FROM` of an `INSERT`, and returns the rows of its `OUTPUT`.
    pub(in crate::check) fn changes(&mut self, written: &written::Standard, span: Span) -> CheckedQuery {
        let error = match &written.output {
            _ if !std::mem::take(&mut self.progress.takes_changes) => {
                Diagnostic::error(span, "only an `INSERT` can read a statement's rows, directly in its `FROM`")
                    .help("give the statement `OUTPUT ... INTO` a temporary table, and read that")
            }
            Some(written::Output { into: None, .. }) => {
                return self.acting(written, Purpose::Incidental).unwrap_or_default();
            }
            _ => Diagnostic::error(span, "a statement in `FROM` needs an `OUTPUT` clause with no `INTO`")
                .help("end it with `OUTPUT` and the values to read"),
        };
        self.report(error);
        CheckedQuery::default()
    }

    pub(super) fn insertion_of(
        &mut self,
        table: &Table,
        names: Option<&[Identifier]>,
        rows: CheckedQuery,
        span: Span,
        purpose: Purpose,
    ) -> Option<Standard> {
        let relation = Relation::of_table(table.name.table.clone(), self.new_alias("t"), table);
        let (columns, query) = self.inserted_rows(Written { table, relation: &relation }, names, rows, span)?;
        Some(Standard::new(table.clone(), relation.alias, Action::InsertQuery(columns, query), purpose))
    }

    fn acting(&mut self, written: &written::Standard, purpose: Purpose) -> Option<CheckedQuery> {
        let keeps_identity = self.progress.keeps_identity;
        self.progress.takes_changes = written.inner().is_some();
        self.progress.output_sources.clear();
        let limit = self.optional(written.limit.as_ref(), Self::row_limit);
        if written.output.is_some() {
            // Babelfish fails on an `OUTPUT` if the table's alias is the same as its name.
            self.aliases.insert(written.table().table.name.clone());
        }
        let mut standard = Standard { purpose, ..self.standard(written)? };
        limit?.into_iter().try_for_each(|limit| self.limit_rows(&mut standard, limit))?;
        self.add_defaults(&standard.target.name, &mut standard.action);
        let (table, inserts) = (standard.target.clone(), standard.action.can(Effect::Insert));
        if table.name.is_temporary() && table.identity().is_some() && matches!(standard.action, Action::Truncate) {
            self.emit(Statement::Renew(table.name));
            return Some(CheckedQuery::default());
        }
        let given = last_given_identity(&standard).filter(|_| keeps_identity);
        let identity = table.identity().filter(|_| inserts && keeps_identity && given.is_none());
        let notes = self.notes_of(&table, written.is_note()).filter(|_| inserts);
        let need =
            if written.output.is_some() || identity.is_some() || notes.is_some() { Need::Rows } else { Need::Limit };
        if need == Need::Limit && standard.limit.is_none() {
            self.emit(Statement::Standard(Box::new(standard)));
            self.keep_given_identity(given);
            return Some(CheckedQuery::default());
        }

        let rows = Relation::new(Name::new(""), self.new_alias("changes"));
        let mut offer = Offer { table: self.next_temporary(Name::new("a work table")), rows, columns: Vec::new() };
        let own =
            |name| Relation { table: None, ..Relation::of_table(Name::new(name), standard.alias.clone(), &table) };
        let inserted = offer.mirror(&own("inserted"), |column| Captured::Inserted(column.name.clone()));
        let deleted = offer.mirror(&own("deleted"), |column| Captured::Deleted(column.name.clone()));
        let new_value = |name: &Name| inserted.column(name).map(|column| column.value.clone());
        let identity = identity.and_then(|column| new_value(&column.name));
        let noted: Vec<Value> =
            notes.iter().flat_map(|notes| &notes.columns).filter_map(|column| new_value(&column.name)).collect();
        let outputs = match &written.output {
            Some(output) => self.output_rows(output, &standard.action, &mut offer, [inserted, deleted]),
            None => CheckedQuery::default(),
        };

        let shown = outputs.query.iter().flat_map(|query| query.values());
        let needed: Vec<&Value> = shown.chain(&identity).chain(&noted).collect();
        let columns = self.capture(&standard, &offer, &needed, written.target.span)?;
        standard.capture = Some(Capture { table: offer.table.clone(), columns, need });
        self.emit(Statement::Standard(Box::new(standard)));
        self.keep_given_identity(given);
        if let Some(identity) = identity {
            self.keep_identity(&offer, identity)?;
        }
        if let Some(notes) = notes {
            let names = notes.columns.iter().map(|column| column.name.clone()).collect();
            let action = Action::InsertQuery(names, offer.select(noted).into_query());
            self.emit(Statement::Standard(Box::new(Standard::new(notes, Name::new("t"), action, Purpose::Incidental))));
        }
        Some(outputs)
    }

    fn row_limit(&mut self, written: &Expression) -> Option<Value> {
        let count = self.value(&Scope::new(&[], None, "`TOP`"), written)?;
        if count.whole_number().is_some_and(|count| count < 0) || count.is_null() {
            return self.fail(Diagnostic::error(written.span, "this is no number of rows").help("write 0 or more"));
        }
        self.convert(count, SqlType::BigInt, false)
    }

    /// The `TOP` of an `INSERT` may take any of its rows, so it becomes the query's own.
    fn limit_rows(&mut self, standard: &mut Standard, limit: Value) -> Option<()> {
        match &mut standard.action {
            Action::InsertQuery(_, Query::Select(select)) if !select.is_limited() => select.take = Some(limit),
            Action::InsertQuery(..) | Action::InsertRows(_) => {
                let error = Diagnostic::error(limit.span, "the rows of this `INSERT` are limited or listed already");
                return self.fail(error.help("remove this `TOP`"));
            }
            _ => standard.limit = Some(limit),
        }
        Some(())
    }

    fn output_rows(
        &mut self,
        output: &written::Output,
        action: &Action,
        offer: &mut Offer,
        [inserted, deleted]: [Relation; 2],
    ) -> CheckedQuery {
        let mut relations = match action {
            Action::InsertRows(_) | Action::InsertQuery(..) => vec![inserted],
            Action::Delete(_) | Action::Truncate => vec![deleted],
            Action::Update(..) | Action::Merge { .. } => vec![inserted, deleted],
        };
        for source in std::mem::take(&mut self.progress.output_sources) {
            relations.push(offer.mirror(&source, |column| Captured::Source(column.value.clone())));
        }
        if matches!(action, Action::Merge { .. }) {
            let shape = Shape { ty: action_column().ty, nullable: false, origin: None, collation: None };
            let value = offer.rows.reference(action_column().name, shape);
            relations.push(Relation {
                columns: vec![RelationColumn { name: Name::new("$action"), value }],
                ..offer.rows.clone()
            });
        }
        let list = self.select_list(&Scope::new(&relations, None, "`OUTPUT`"), &output.items, Role::Inner);
        let query = list.items().map(|items| Select { items, ..offer.select([]) }.into_query());
        CheckedQuery { outputs: list.outputs, is_complete: list.is_complete, query }
    }

    /// Makes a work table for the offered values that the `needed` ones read, and returns its columns.
    fn capture(
        &mut self,
        standard: &Standard,
        offer: &Offer,
        needed: &[&Value],
        span: Span,
    ) -> Option<Vec<(Name, Captured)>> {
        self.spend(offer.columns.len() * needed.len() / 16)?;
        let is_read = |(column, _): &&(Column, Captured)| {
            let is_it = |part: &Value| matches!(&part.kind, ValueKind::Column(it) if it.source == offer.rows.alias && it.name == column.name);
            needed.iter().any(|value| value.find(&is_it).is_some())
        };
        let (columns, captured): (Vec<Column>, Vec<Captured>) = offer.columns.iter().filter(is_read).cloned().unzip();
        self.require_capturable(standard, &captured, span)?;
        let named = columns.iter().map(|column| column.name.clone()).zip(captured).collect();
        self.work_table([vec![action_column()], columns].concat());
        Some(named)
    }

    /// An engine with no `OUTPUT` of its own works out each updated row before it writes it.
    fn require_capturable(&mut self, standard: &Standard, captured: &[Captured], span: Span) -> Option<()> {
        let engine = self.engines().iter().find(|engine| !engine.capabilities().has_output_clause);
        let settings: Vec<_> = match &standard.action {
            Action::Update(_, settings) => settings.iter().collect(),
            Action::Merge { branches, .. } => (branches.iter())
                .flat_map(
                    |branch| if let BranchAction::Update(settings) = &branch.action { &settings[..] } else { &[] },
                )
                .collect(),
            Action::Delete(_) => Vec::new(),
            Action::InsertRows(_) | Action::InsertQuery(..) | Action::Truncate => return Some(()),
        };
        let is_unknown = |column: &&Column| {
            let is_filled = column.fill == Fill::Computed && !settings.is_empty()
                || settings.contains(&&(column.name.clone(), None));
            column.name.is("rowid") || is_filled && captured.contains(&Captured::Inserted(column.name.clone()))
        };
        let Some((engine, column)) = engine.zip(standard.target.columns.iter().find(is_unknown)) else {
            return Some(());
        };
        let message =
            format!("on {engine}, `{}` keeps Crono from telling which rows this statement leaves", column.name);
        self.fail(
            Diagnostic::error(span, message)
                .help("put the rows' keys in a temporary table first, and read the table by them afterwards"),
        )
    }

    fn keep_given_identity(&mut self, given: Option<Value>) {
        let Some(given) = given else { return };
        let value = given.converted(self.gauge(Gauge::Identity, Span::default()).ty, true);
        self.emit(Statement::Assign(Declaration { name: Gauge::Identity.name(), value }, Certainty::Sometimes));
    }

    fn keep_identity(&mut self, offer: &Offer, identity: Value) -> Option<()> {
        let call = |name, arguments, ty| {
            let kind = ValueKind::Call { function: Function::named(&Name::new(name))?, arguments };
            Some(Value { kind, ty, nullable: true, span: Span::default() })
        };
        let earlier = self.gauge(Gauge::Identity, Span::default());
        let greatest = call("max", vec![identity.converted(earlier.ty, true)], earlier.ty)?;
        let latest =
            Value { kind: ValueKind::Subquery(Box::new(offer.select([greatest]).into_query())), ..earlier.clone() };
        let value = call("coalesce", vec![latest, earlier.clone()], earlier.ty)?;
        self.emit(Statement::Assign(Declaration { name: Gauge::Identity.name(), value }, Certainty::Sometimes));
        Some(())
    }

    /// Whether `SCOPE_IDENTITY()` follows this statement, with no certain insert of another identity in between.
    pub(super) fn is_identity_read(&self, span: Span, following: &[syntax::Statement]) -> bool {
        let readings = self.progress.context.map_or(&[][..], |context| &context.body.identity_readings);
        let Some(&next) = readings.iter().find(|&&at| at >= span.end) else { return false };
        let gives_identity = |statement: &syntax::Statement| {
            let StatementKind::Standard(standard) = &statement.kind else { return false };
            let table = self.tables.resolve(&standard.target, None).ok().and_then(|name| self.tables.get(&name));
            matches!(standard.action, written::Action::InsertRows(_)) && table.is_some_and(|it| it.identity().is_some())
        };
        !following.iter().take(NEARBY).take_while(|statement| statement.span.end <= next).any(gives_identity)
    }
}

/// A search among more statements than this would cost more than keeping an identity in vain.
const NEARBY: usize = 20;

/// Returns the identity that the last row of a `VALUES` list is given, if that can be read again afterwards. It then
/// needs no `OUTPUT`, which Babelfish refuses under `IDENTITY_INSERT`.
fn last_given_identity(standard: &Standard) -> Option<Value> {
    let (Action::InsertRows(insertion), identity) = (&standard.action, standard.given_identity()?) else { return None };
    let value = insertion.rows.last()?.get(insertion.columns.iter().position(|name| name == identity)?)?.as_ref()?;
    let may_change = |part: &Value| {
        !matches!(
            part.kind,
            ValueKind::Literal(_) | ValueKind::Variable(_) | ValueKind::Negate(_) | ValueKind::Convert { .. }
        )
    };
    value.find(&may_change).is_none().then(|| value.clone())
}

fn action_column() -> Column {
    Column::new(Name::new(Capture::ACTION), SqlType::NVarChar(Length::Of(10)), true)
}
