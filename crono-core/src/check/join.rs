//! Joins, and `USING`.

use super::Checker;
use super::from::CheckedFrom;
use super::scope::{Relation, Scope};
use super::versions::Versions;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::{self, JoinCondition, JoinKind as Written, TableSource, Using};
use crate::typed::{Comparison, Condition, Item, Join, JoinKind, Select, Source, SourceKind, Value};

impl Checker<'_> {
    pub(super) fn join(&mut self, outer: &Scope, left: &mut CheckedFrom, written: &syntax::Join) {
        let is_lateral = matches!(written.kind, Written::CrossApply | Written::OuterApply);
        let lateral = Scope::new(&left.relations, Some(outer), "`FROM`");
        let mut right = self.table_source(if is_lateral { &lateral } else { outer }, &written.source);
        let first_joined = left.relations.len();
        for relation in std::mem::take(&mut right.relations) {
            self.add_relation(left, relation, exposed_span(&written.source).unwrap_or(written.span));
        }
        if is_lateral && right.from.as_ref().is_some_and(|from| !from.joins.is_empty()) {
            let error = Diagnostic::error(written.span, "this takes a query, not joins in parentheses");
            self.report(error.help("make them a derived table, with a `SELECT` and an alias"));
        }
        if !right.filters.is_empty() {
            let error = Diagnostic::error(
                written.span,
                "a `SEMI` or `ANTI` join cannot stand in joins that are in parentheses",
            );
            self.report(error.help("make them a derived table, with a `SELECT` and an alias"));
        }
        let scope = Scope::new(&left.relations, Some(outer), "`ON`");
        let condition = self.join_condition(&scope, first_joined, written, right.versions.take());
        if let (Some(Some(condition)), TableSource::Named(table)) = (&condition, &written.source)
            && let Some((joined, from)) = left.relations.last().zip(right.from.as_ref())
        {
            self.note_unversioned_join(table, joined, &from.first, condition);
        }
        let sides = right.source().zip(condition);

        let kind = match written.kind {
            Written::Semi | Written::Anti => {
                left.relations.truncate(first_joined);
                left.barrier = Some(("a `SEMI` or `ANTI` join", written.span));
                let Some((source, condition)) = sides else { return left.add(None) };
                let exists = exists(source, condition);
                return left.filters.push(if written.kind == Written::Anti {
                    Condition::Not(Box::new(exists))
                } else {
                    exists
                });
            }
            Written::Inner => JoinKind::Inner,
            Written::Left => JoinKind::Left,
            Written::Right => JoinKind::Right,
            Written::Full => JoinKind::Full,
            Written::Cross | Written::Comma => JoinKind::Cross,
            Written::CrossApply => JoinKind::CrossApply,
            Written::OuterApply => JoinKind::OuterApply,
        };
        self.apply_outerness(left, first_joined, kind, right.barrier, written);
        left.add(sides.map(|(source, condition)| match condition {
            // `APPLY` has no `ON`, so the condition goes inside it.
            Some(condition) if is_lateral => {
                let alias = source.alias.clone();
                let select = Select {
                    all_of: Some(alias.clone()),
                    from: source.alone(),
                    filter: vec![condition],
                    ..Select::default()
                };
                Join { kind, source: Source { kind: SourceKind::Derived(select.into_query()), alias }, condition: None }
            }
            condition => Join { kind, source, condition },
        }));
    }

    fn apply_outerness(
        &mut self,
        from: &mut CheckedFrom,
        first_joined: usize,
        kind: JoinKind,
        right_barrier: Option<(&'static str, Span)>,
        written: &syntax::Join,
    ) {
        let (left, right) = from.relations.split_at_mut(first_joined);
        let sides = [
            (left, from.barrier, matches!(kind, JoinKind::Right | JoinKind::Full)),
            (right, right_barrier, matches!(kind, JoinKind::Left | JoinKind::Full | JoinKind::OuterApply)),
        ];
        for (relations, barrier, _) in sides.into_iter().filter(|(.., is_optional)| *is_optional) {
            self.search(relations.iter().map(|relation| relation.columns.len()).sum());
            relations.iter_mut().for_each(Relation::make_optional);
            if let Some((what, span)) = barrier {
                let error =
                    Diagnostic::error(span, format!("{what} on the optional side of an outer join is not supported"));
                self.report(error.help("move it after the outer join, or make that side a derived table"));
            }
        }
        if written.kind == Written::Comma {
            from.barrier = Some(("a comma between tables", written.span));
        }
        from.barrier = from.barrier.or(right_barrier);
    }

    fn join_condition(
        &mut self,
        scope: &Scope,
        first_joined: usize,
        written: &syntax::Join,
        versions: Option<Versions>,
    ) -> Option<Option<Condition>> {
        let condition = self.optional(written.condition.as_ref(), |checker, condition| match condition {
            JoinCondition::On(condition) => checker.condition(scope, condition),
            JoinCondition::Using(using) => checker.using(scope, first_joined, using),
        });
        let Some(versions) = versions else { return condition };
        if written.condition.is_none() || matches!(written.kind, Written::Right | Written::Full) {
            let error = Diagnostic::error(
                versions.span,
                "`AS OF` needs an inner, `LEFT`, `SEMI` or `ANTI` join with a condition",
            );
            return self.fail(error.help("join the history table on its key"));
        }
        let in_force = self.in_force(&Scope { relations: &scope.relations[..first_joined], ..*scope }, versions);
        Some(Some(Condition::And(condition?.into_iter().chain(in_force?).collect())))
    }

    fn using(&mut self, scope: &Scope, first_joined: usize, using: &Using) -> Option<Condition> {
        let (earlier, joined) = (scope.relations.get(..first_joined)?, scope.relations.get(first_joined)?);
        let left = match &using.left {
            None => earlier.first()?,
            Some(name) => match earlier.iter().find(|relation| relation.name == name.name) {
                Some(relation) => relation,
                None if name.name == joined.name => {
                    let error = Diagnostic::error(name.span, format!("`{}` is the table being joined", name.name));
                    return self.fail(error.help("name the other side here, or leave it out for the `FROM` table"));
                }
                None => {
                    return self
                        .fail(Scope::new(earlier, None, "").unknown_relation(std::slice::from_ref(name), name.span));
                }
            },
        };
        let mut comparisons = self.each(&using.pairs, |checker, (left_name, right_name)| {
            let is_missing = left.is_complete && left.column(&left_name.name).is_none();
            let left_column =
                match earlier.iter().rfind(|relation| is_missing && relation.column(&left_name.name).is_some()) {
                    Some(owner) => checker.fail(left.missing_column(left_name).help(format!(
                        "`USING` joins to the `FROM` table unless it names another: write `USING {}({})`",
                        owner.name, left_name.name
                    ))),
                    None => checker.column_of(left, left_name),
                };
            let right_column = checker.column_of(joined, right_name);
            checker.compare(left_column?, Comparison::Equal, right_column?, left_name.span.to(right_name.span))
        })?;
        if comparisons.len() == 1 { comparisons.pop() } else { Some(Condition::And(comparisons)) }
    }
}

fn exposed_span(source: &TableSource) -> Option<Span> {
    match source {
        TableSource::Named(table) => Some(table.alias.as_ref().unwrap_or(&table.table.table).span),
        TableSource::Derived { alias, .. } | TableSource::Values { alias, .. } => Some(alias.name.span),
        TableSource::Call(call) => Some(call.alias.as_ref().unwrap_or(&call.function.table).span),
        TableSource::Nested(_) => None,
    }
}

fn exists(source: Source, condition: Option<Condition>) -> Condition {
    let items = vec![Item { name: None, value: Value::integer(1) }];
    let select = Select { items, from: source.alone(), filter: condition.into_iter().collect(), ..Select::default() };
    Condition::Exists(Box::new(select.into_query()))
}
