//! A standard statement that removes or changes the rows which another table lacks, however that is spelled.

use super::Company;
use super::dimensions::is_no_member;
use crate::typed::{Action, Condition, JoinKind, Matching, Picked, Query, Select, Standard, ValueKind};

/// The rows of an `UPDATE` or a `DELETE`, with the tests for a missing match set apart.
pub struct Lacking {
    /// The statement picks the rows that these queries have no match for.
    pub lists: Vec<Query>,
    /// This query gives the rows among which it looks for those.
    pub scope: Query,
}

impl Lacking {
    pub fn of(statement: &Standard) -> Option<Self> {
        let (Action::Update(rows, _) | Action::Delete(rows)) = &statement.action else { return None };
        let (mut lists, mut filter, mut open) = (Vec::new(), Vec::new(), Vec::from_iter(&rows.filter));
        while let Some(condition) = open.pop() {
            match (condition, missing_list(condition, rows)) {
                (Condition::And(parts), _) => open.extend(parts),
                (_, Some(list)) => lists.push(list),
                (_, None) => filter.push(condition.clone()),
            }
        }
        let scope = || Select { from: Some(rows.from.clone()), filter, ..Select::default() }.into_query();
        (!lists.is_empty()).then(|| Self { lists, scope: scope() })
    }
}

/// Returns the query in which a row that meets this condition has no match.
fn missing_list(condition: &Condition, rows: &Picked) -> Option<Query> {
    match condition {
        Condition::InQuery { query, negated: true, .. } => Some(Query::clone(query)),
        Condition::Not(operand) => match &**operand {
            Condition::Exists(query) | Condition::InQuery { query, negated: false, .. } => Some(Query::clone(query)),
            _ => None,
        },
        Condition::IsNull { value, negated: false } => {
            let ValueKind::Column(column) = &value.kind else { return None };
            let join =
                rows.from.joins.iter().find(|it| it.kind == JoinKind::Left && it.source.alias == column.source)?;
            let filter = join.condition.iter().cloned().collect();
            Some(Select { from: join.source.clone().alone(), filter, ..Select::default() }.into_query())
        }
        _ => None,
    }
}

/// No source has the unknown member, so a statement that acts on what its source lacks must pass over it.
pub fn spare_member(statement: &mut Standard, company: Company) {
    let Some(known) = company.tables.known_target(&statement.target.name) else { return };
    let Some((surrogate, number)) = known.target.surrogate.as_ref().zip(known.target.member) else { return };
    let (is_real, is_lacking) = (is_no_member(&statement.alias, surrogate, number), Lacking::of(statement).is_some());
    match &mut statement.action {
        Action::Update(rows, _) | Action::Delete(rows) if is_lacking => rows.filter.push(is_real),
        Action::Merge { branches, .. } => {
            for branch in branches.iter_mut().filter(|branch| branch.matching == Matching::TargetOnly) {
                let parts = branch.condition.take().into_iter().chain([is_real.clone()]);
                branch.condition = Some(Condition::And(parts.collect()));
            }
        }
        _ => {}
    }
}
