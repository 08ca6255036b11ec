//! Calls, written from their functions' forms.

use crate::dialect::writer::{Fragment, Writer};
use crate::functions::{Function, Kind, Takes, internal};
use crate::model::{Construct, InputValue, Length, SqlType, listed};
use crate::typed::{Literal, SetCall, Value, ValueKind, Window};

impl Writer {
    /// `clauses` are those of an aggregate or a window function that has any.
    pub(super) fn call(
        &mut self,
        function: &Function,
        arguments: &[Value],
        clauses: Option<&SetCall>,
        ty: SqlType,
    ) -> Fragment {
        self.folded_call(function, arguments, ty).unwrap_or_else(|| self.written_call(function, arguments, clauses, ty))
    }

    pub(in crate::dialect::writer) fn written_call(
        &mut self,
        function: &Function,
        arguments: &[Value],
        clauses: Option<&SetCall>,
        ty: SqlType,
    ) -> Fragment {
        self.random_calls += usize::from(function.kind == Kind::Volatile);
        if *function == internal::JSON_FRAGMENT {
            self.require(Construct::JsonQuery);
        }
        // The checker has refused every other call for which a configured engine has no form.
        let Some(form) = function.form(self.syntax.engine(), arguments, ty) else {
            return Fragment::atom(format!("{}()", function.name));
        };
        let mut pieces = form.text.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (placeholder, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            let filling = self.placeholder(placeholder, function, arguments, clauses, ty);
            let stands_alone = (text.ends_with('(') || text.ends_with(", ")) && rest.starts_with([')', ',']);
            text += &if stands_alone { filling.to_string() } else { filling.operand() };
            text += rest;
        }
        match form.gives.filter(|&gives| gives != ty) {
            Some(gives) => self.syntax.convert(Fragment::atom(text), gives, ty, true),
            None => Fragment::atom(text),
        }
    }

    fn placeholder(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &[Value],
        clauses: Option<&SetCall>,
        ty: SqlType,
    ) -> Fragment {
        let order = clauses.map(|call| &call.order[..]).unwrap_or_default();
        Fragment::atom(match name {
            "local" => self.clock("crono_local_time", InputValue::LocalClock),
            "utc" => self.clock("crono_utc_time", InputValue::UtcClock),
            "type" => self.syntax.cast_type(ty),
            "unit" => {
                let scale = ty.digits().map_or(0, |(_, scale)| scale);
                self.syntax.literal(&Literal::Number(format!("1e-{scale}")), SqlType::Decimal { precision: 38, scale })
            }
            "step" => match arguments.first().map(|first| &first.kind) {
                Some(ValueKind::Literal(Literal::DatePart(part))) => part.step.to_string(),
                _ => String::new(),
            },
            "over" => clauses.and_then(|call| call.window.as_ref()).map(|window| self.over(window)).unwrap_or_default(),
            "order" | "within" if order.is_empty() => String::new(),
            "order" => format!(" ORDER BY {}", self.sort_keys(order)),
            "within" => format!(" WITHIN GROUP (ORDER BY {})", self.sort_keys(order)),
            "*" if arguments.is_empty() => "*".to_owned(),
            "*" => {
                let distinct = if clauses.is_some_and(|call| call.distinct) { "DISTINCT " } else { "" };
                let all = arguments.iter().enumerate().map(|(at, argument)| {
                    match (self.folding(&[argument]), function.takes(at)) {
                        (Some(folding), Takes::Sortable) => {
                            let text = self.value(argument).operand();
                            self.in_order(&text, folding)
                        }
                        (Some(_), _) if !distinct.is_empty() || function.name == "grouping" => {
                            self.own_identity(argument)
                        }
                        (_, takes) => self.taken(argument, takes).to_string(),
                    }
                });
                format!("{distinct}{}", listed(all))
            }
            _ => {
                return self
                    .argument(name, function, arguments)
                    .unwrap_or_else(|| Fragment::atom(format!("{{{name}}}")));
            }
        })
    }

    fn argument(&mut self, placeholder: &str, function: &Function, arguments: &[Value]) -> Option<Fragment> {
        let (position, kind) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let position: usize = position.parse().ok()?;
        let argument = arguments.get(position)?;
        let ty = match kind {
            "instant" => SqlType::DateTime2(7),
            "bytes" => SqlType::VarBinary(Length::Max),
            _ => argument.ty,
        };
        Some(self.taken(&argument.clone().converted(ty, false), function.takes(position)))
    }

    fn taken(&mut self, argument: &Value, takes: Takes) -> Fragment {
        match takes {
            Takes::Text | Takes::TextOrBinary => self.whole_text(argument),
            _ => self.value(argument),
        }
    }

    fn over(&mut self, Window { partition, order, frame }: &Window) -> String {
        let partition = (!partition.is_empty()).then(|| format!("PARTITION BY {}", self.identities(partition)));
        let order = order.as_ref().map(|order| match order[..] {
            [] => self.syntax.any_order().to_owned(),
            _ => format!("ORDER BY {}", self.sort_keys(order)),
        });
        let clauses: Vec<String> =
            [partition, order, frame.map(|frame| frame.to_string())].into_iter().flatten().collect();
        format!(" OVER ({})", clauses.join(" "))
    }
}
