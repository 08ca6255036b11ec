//! Values and choices that several rows decide: aggregates, windows and limits. A watermark is one of
//! these over the target, and the others go wrong where a watermark hides some of their rows.

use super::{Batch, Walker, Widening};
use crate::check::Tables;
use crate::model::{Comparison, Name};
use crate::review::origin::{Form, Mark, Origin, Partial};
use crate::review::region::Region;
use crate::review::rows::{Hiding, Rows, Selection, Shared, is_unique};
use crate::typed::{Condition, Item, Select, Value, ValueKind, Watermark};

/// What the walk knows of the `SELECT` that it is in.
#[derive(Default)]
pub struct Frame {
    /// The pairs of values that its joins and filters require to be equal.
    pub equalities: Vec<(Origin, Origin)>,
    /// The watermarks that hide some rows of a group.
    hidden_from_groups: Vec<Hiding>,
    pub hidden_from_windows: Vec<Hiding>,
    has_source: bool,
    has_target: bool,
    is_pinned: bool,
    is_correlated: bool,
    /// The target's columns of which it takes the greatest value.
    watermarks: Vec<(Name, Value)>,
}

impl Frame {
    pub fn enter(&mut self, selection: &Selection, groups: &[Origin], is_correlated: bool, tables: Tables) {
        if selection.watermarks().next().is_some() {
            let mut shared = Shared::of(groups, &self.equalities, tables);
            self.hidden_from_groups = selection.watermarks().filter(|it| !shared.decides(it)).cloned().collect();
        }
        (self.has_source, self.has_target) = (selection.has_source, selection.has_target);
        self.is_pinned = selection.is_pinned || is_correlated || !groups.is_empty();
        self.is_correlated = is_correlated;
    }
}

impl Walker<'_> {
    pub(super) fn aggregate(&mut self, value: &mut Value) -> Origin {
        let name = match &value.kind {
            ValueKind::Call { function, .. } => function.name,
            ValueKind::SetCall(call) => call.function.name,
            _ => "",
        };
        let operands = self.values(value.operands_mut());
        if let ("max", [operand], [argument]) = (name, &operands[..], &value.operands()[..])
            && let Some(origin) = self.watermark(operand, argument)
        {
            self.blank_on_demand(value, &origin);
            return origin;
        }
        // Hidden rows are older than the others, so they decide neither the latest row nor a new key's earliest.
        let picks_by_cursor = name == "max" || (name == "min" && self.strategy.is_incremental());
        let is_whole = |hiding: &&Hiding| picks_by_cursor && operands.first().is_some_and(|it| hiding.is_cursor(it));
        let is_partial = !self.frame.hidden_from_groups.iter().all(|hiding| is_whole(&hiding));
        self.findings.keeps_latest |= !is_partial && !self.frame.hidden_from_groups.is_empty();
        let counts_rows = operands.iter().all(|operand| !operand.traits.varies && !operand.traits.reads_target);
        let partial = match name {
            _ if matches!(&value.kind, ValueKind::SetCall(call) if call.distinct) => Partial::Combined,
            "sum" | "count" | "count_big" => Partial::Additive,
            "min" | "max" => Partial::Extreme,
            _ => Partial::Combined,
        };
        Origin::new(Form::Aggregate(name), operands, value.ty, value.span).with(|traits| {
            traits.varies |= counts_rows && self.frame.has_source;
            traits.reads_target |= counts_rows && self.frame.has_target && !self.frame.has_source;
            traits.partial = is_partial.then_some((partial, value.span)).or(traits.partial);
        })
    }

    pub(super) fn window(&mut self, value: &mut Value) -> Origin {
        let (name, arguments, partitions, order) = match &value.kind {
            ValueKind::Numbering { partition, order, with_ties } => {
                (if *with_ties { "rank" } else { "row_number" }, 0, partition.len(), order.first())
            }
            ValueKind::SetCall(call) => {
                let partitions = call.window.as_ref().map_or(0, |window| window.partition.len());
                let order = call.window.iter().flat_map(|window| window.order.iter().flatten()).next();
                (call.function.name, call.arguments.len(), partitions, order)
            }
            _ => ("", 0, 0, None),
        };
        let descending = order.map(|sort| sort.descending);
        let operands = self.values(value.operands_mut());
        let origin = Origin::new(Form::Window(name), operands.clone(), value.ty, value.span)
            .with(|traits| traits.is_position = name == "row_number" && partitions == 0 && self.frame.has_source);
        let partition = operands.get(arguments..arguments + partitions).unwrap_or_default();
        if self.frame.hidden_from_windows.is_empty() {
            let looks_ahead =
                descending != Some(false) || matches!(name, "lead" | "ntile" | "percent_rank" | "cume_dist");
            return origin.with(|traits| traits.looks_ahead = looks_ahead.then(|| (partition.to_vec(), value.span)));
        }
        let mut shared = Shared::of(partition, &self.frame.equalities, self.company.tables);
        let hidings: Vec<&Hiding> = self.frame.hidden_from_windows.iter().filter(|it| !shared.decides(it)).collect();
        let is_by_cursor = |at: usize| operands.get(at).filter(|it| hidings.iter().all(|hiding| hiding.is_cursor(it)));
        let cursor = descending.and(is_by_cursor(arguments + partitions));
        let finds_its_row = cursor.is_some() && (descending == Some(true) || self.strategy.is_incremental());
        let partial = match (name, cursor) {
            _ if hidings.is_empty() => return origin,
            ("max", _) if is_by_cursor(0).is_some() => None,
            ("row_number" | "rank" | "dense_rank", Some(cursor)) if partitions == 0 && descending == Some(false) => {
                let is_whole = name != "row_number" || is_unique(cursor, self.company.tables);
                self.findings.batch = Some(if is_whole { Batch::Whole } else { Batch::Cut(value.span) });
                Some(Partial::Latest)
            }
            ("row_number" | "rank" | "dense_rank", _) if finds_its_row => Some(Partial::Latest),
            ("first_value", _) if finds_its_row => None,
            _ => Some(Partial::Combined),
        };
        self.findings.keeps_latest |= partial != Some(Partial::Combined) && partitions > 0;
        origin.with(|traits| traits.partial = partial.map(|partial| (partial, value.span)).or(traits.partial))
    }

    /// `TOP 1` by a descending column of the target is that column's watermark.
    pub(super) fn limit(&mut self, select: &mut Select, order: &[Origin], rows: &mut Rows) {
        let (first, take) = (order.first().zip(select.order.first()), select.take.as_ref());
        let span = take.or(select.skip.as_ref()).map(|count| count.span).unwrap_or_default();
        let is_latest = first.is_some_and(|(_, sort)| sort.descending)
            && take.and_then(Value::whole_number) == Some(1)
            && select.skip.as_ref().is_none_or(|skip| skip.whole_number() == Some(0));
        let hidings = &self.frame.hidden_from_windows;
        let cursor = first.filter(|(origin, _)| hidings.iter().all(|hiding| hiding.is_cursor(origin)));
        match cursor {
            _ if hidings.is_empty() => {}
            Some(_) if is_latest => self.findings.keeps_latest = true,
            Some((cursor, sort)) if !sort.descending && select.skip.is_none() => {
                self.findings.batch =
                    Some(if is_unique(cursor, self.company.tables) { Batch::Whole } else { Batch::Cut(span) });
            }
            _ => self.findings.partial_choice = Some(span),
        }
        let Some(sorted) = order.first().filter(|_| is_latest) else { return };
        for (Item { value, .. }, origin) in select.items.iter_mut().zip(&mut rows.columns) {
            if target_column(origin).is_some_and(|column| Some(column) == target_column(sorted))
                && let Some(watermark) = self.watermark(origin, value)
            {
                self.blank_on_demand(value, &watermark);
                *origin = watermark;
            }
        }
    }

    fn watermark(&mut self, origin: &Origin, argument: &Value) -> Option<Origin> {
        let column = target_column(origin).filter(|_| !origin.traits.varies)?.clone();
        self.frame.watermarks.push((column.clone(), argument.clone()));
        let mark = Mark { column, ty: origin.ty, is_pinned: self.frame.is_pinned, is_own: true };
        Some(Origin::new(Form::Watermark(mark), vec![origin.clone()], origin.ty, argument.span))
    }

    /// Lets a run take the watermark for NULL, so that it reads what a first run would.
    fn blank_on_demand(&self, value: &mut Value, watermark: &Origin) {
        let (Widening::Keyed { columns, switch } | Widening::Switched { columns, switch }) = self.widening else {
            return;
        };
        if watermark.traits.mark.as_ref().is_some_and(|mark| columns.contains(&mark.column)) {
            let switch = Value { kind: ValueKind::Variable(switch.clone()), ..Value::integer(0) };
            let is_off = Condition::Compare { left: switch, operator: Comparison::Equal, right: Value::integer(0) };
            value.kind = ValueKind::Case { branches: vec![(is_off, value.clone())], otherwise: None };
            value.nullable = true;
        }
    }

    /// Notes, for each watermark of this `SELECT`, the condition under which it is NULL although it has rows.
    /// Returns their columns. The unknown member, which fails `is_real`, does not count as a row.
    pub(super) fn require_watermarks(&mut self, select: &Select, is_real: Option<&Condition>) -> Vec<Name> {
        let columns = self.frame.watermarks.iter().map(|(column, _)| column.clone()).collect();
        for (column, value) in std::mem::take(&mut self.frame.watermarks) {
            let mut filter = if self.frame.is_correlated { Vec::new() } else { select.filter.clone() };
            filter.extend(is_real.cloned());
            let pin = Region::of_partition(&Condition::And(select.filter.clone()));
            self.findings.pins.push((column.clone(), pin));
            for mut variable in select.filter.iter().flat_map(equated_variables).cloned() {
                let origin = self.value(&mut variable);
                self.findings.pinning.push(origin);
            }
            let exists = |negated: bool| {
                let filter = [filter.clone(), vec![Condition::IsNull { value: value.clone(), negated }]].concat();
                let items = vec![Item { name: None, value: Value::integer(1) }];
                let rows = Select { items, from: select.from.clone(), filter, ..Select::default() };
                Condition::Exists(Box::new(rows.into_query()))
            };
            // Among many watermarks, any row with no value may be the only row of one.
            let is_lost = if self.frame.is_correlated || !select.groups.is_empty() {
                exists(false)
            } else {
                Condition::And(vec![Condition::Not(Box::new(exists(true))), exists(false)])
            };
            let stands_alone = !self.frame.is_correlated || select.from.as_ref().is_some_and(|it| it.joins.is_empty());
            self.findings.watermarks.extend(stands_alone.then_some(Watermark { column, is_lost }));
        }
        columns
    }
}

fn equated_variables(condition: &Condition) -> Vec<&Value> {
    let mut open = match condition {
        Condition::And(parts) | Condition::Or(parts) => return parts.iter().flat_map(equated_variables).collect(),
        Condition::Compare { operator, .. } if *operator != Comparison::Equal => Vec::new(),
        Condition::Between { .. } => Vec::new(),
        _ => condition.operands(),
    };
    let mut variables = Vec::new();
    while let Some(value) = open.pop() {
        variables.extend(matches!(value.kind, ValueKind::Variable(_)).then_some(value));
        open.extend(value.operands());
    }
    variables
}

/// The column of the target that a value is computed from.
fn target_column(origin: &Origin) -> Option<&Name> {
    match &origin.form {
        Form::Target(column) => Some(column),
        _ => target_column(origin.inputs().iter().find(|input| input.traits.varies_with_target)?),
    }
}
