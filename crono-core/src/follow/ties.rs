//! Orders that may tie. The full load then has no one answer, and two runs that each pick their own may not add up to any.

use super::Follower;
use crate::diagnostic::Diagnostic;
use crate::functions::Kind;
use crate::model::{Name, TableName};
use crate::typed::{Select, Sort, Value, ValueKind};

/// These give rows that tie the same value.
const RANKS: [&str; 4] = ["rank", "dense_rank", "percent_rank", "cume_dist"];

impl Follower<'_> {
    pub(super) fn warn_of_ties(&self, selects: &[&Select]) -> Vec<Diagnostic> {
        let warning = |span| {
            Diagnostic::warning(
                self.place(span),
                "rows may tie in this order, and a run that recomputes only some may then pick another",
            )
            .help("end the order with the key of its table; if no rows tie, write `ALLOW VOLATILE`")
        };
        let mut warnings = Vec::new();
        for select in selects {
            let windows = select.own_parts().into_iter().filter_map(|part| Some((part.span, order_of(part)?)));
            let picking = select.take.iter().map(|take| (take.span, values_of(&select.order)));
            for (span, _) in windows.chain(picking).filter(|(_, order)| !self.tells_apart(select, order)) {
                warnings.extend(Some(warning(span)).filter(|it| !warnings.contains(it)));
            }
        }
        warnings
    }

    fn tells_apart(&self, select: &Select, order: &[&Value]) -> bool {
        let has_all = |table: &TableName, names: &[Name]| {
            let is_column = |value: &&Value, name: &Name| matches!(&value.kind, ValueKind::Column(it) if it.origin.as_ref() == Some(table) && it.name == *name);
            !names.is_empty() && names.iter().all(|name| order.iter().any(|value| is_column(value, name)))
        };
        let mut targets =
            self.inputs.iter().filter_map(|input| self.tables.known_target(&input.table.name)).map(|it| &it.target);
        let covers = |values: Vec<&Value>| !values.is_empty() && values.iter().all(|value| order.contains(value));
        covers(select.groups.iter().collect())
            || covers(select.items.iter().map(|item| &item.value).collect())
            || targets.any(|it| has_all(&it.table.name, &it.key) || has_all(&it.table.name, it.surrogate.as_slice()))
    }
}

fn values_of(sorts: &[Sort]) -> Vec<&Value> {
    sorts.iter().map(|sort| &sort.value).collect()
}

/// Returns the partition and the order of a value that depends on the order of rows which tie.
fn order_of(value: &Value) -> Option<Vec<&Value>> {
    match &value.kind {
        ValueKind::Numbering { partition, order, with_ties: false } => {
            Some(partition.iter().chain(values_of(order)).collect())
        }
        ValueKind::SetCall(call) => {
            let window = call.window.as_ref().filter(|_| !RANKS.contains(&call.function.name))?;
            let counts_rows = matches!(call.function.kind, Kind::Window | Kind::FramedWindow)
                || window.frame.is_some_and(|it| !it.is_range);
            counts_rows
                .then(|| window.partition.iter().chain(window.order.iter().flat_map(|it| values_of(it))).collect())
        }
        _ => None,
    }
}
