//! The functions that look for text, under a collation that ignores case or accents.

use crate::dialect::writer::{Fragment, Writer};
use crate::functions::{Function, internal};
use crate::model::{Folding, Name, SqlType};
use crate::typed::{Comparison, Condition, Literal, Value, ValueKind};

/// Each small letter with its accented forms, which sort just after it.
const ACCENTED: &[(char, &str)] = &[
    ('a', "àáâãäåāăąæ"),
    ('c', "çćĉċč"),
    ('d', "ďđð"),
    ('e', "èéêëēĕėęě"),
    ('g', "ĝğġģ"),
    ('h', "ĥħ"),
    ('i', "ìíîïĩīĭį"),
    ('j', "ĵ"),
    ('k', "ķ"),
    ('l', "ĺļľł"),
    ('n', "ñńņň"),
    ('o', "òóôõöøōŏőœ"),
    ('r', "ŕŗř"),
    ('s', "śŝşšß"),
    ('t', "ţťþ"),
    ('u', "ùúûüũūŭůűų"),
    ('w', "ŵ"),
    ('y', "ýÿŷ"),
];

impl Writer {
    /// Returns None if the function's own form gives the same result.
    pub(in crate::dialect::writer) fn folded_call(
        &mut self,
        function: &Function,
        arguments: &[Value],
        ty: SqlType,
    ) -> Option<Fragment> {
        let ([first, second, rest @ ..], name) = (arguments, function.name) else { return None };
        let is_search =
            matches!(name, "nullif" | "charindex" | "patindex" | "replace" | "translate" | "trim" | "ltrim" | "rtrim");
        let folding = is_search.then(|| self.folding(&[first, second]))??;
        let like = |model: &Value, kind| Value { kind, ty: SqlType::LONG_TEXT, ..model.clone() };
        let twice = |first: Value, second: Value| {
            like(&first.clone(), ValueKind::Concatenate(Box::new(first), Box::new(second)))
        };
        let own = match name {
            "nullif" => {
                let are_equal =
                    Condition::Compare { left: first.clone(), operator: Comparison::Equal, right: second.clone() };
                let kind = ValueKind::Case {
                    branches: vec![(are_equal, Value::null(ty))],
                    otherwise: Some(Box::new(first.clone())),
                };
                return Some(self.value(&Value { kind, ..first.clone() }));
            }
            "charindex" if first.may_have_letters() => {
                [first, second].map(|it| searched(it.clone(), folding)).into_iter().chain(rest.to_vec()).collect()
            }
            "patindex" => {
                vec![searched(with_sorted_ranges(first, folding), folding), searched(second.clone(), folding)]
            }
            _ if name == "charindex" || !folding.ignores_case || !second.may_have_letters() => return None,
            "replace" => {
                let sharp = Value::text(if folding.splits_ligatures { "(?:ss|ß)" } else { "ss" });
                return Some(self.written_call(&internal::REPLACE_ANY_CASE, &[arguments, &[sharp]].concat(), None, ty));
            }
            _ => {
                let cases = twice(applied("lower", second.clone())?, applied("upper", second.clone())?);
                [first.clone(), cases]
                    .into_iter()
                    .chain(rest.iter().map(|others| twice(others.clone(), others.clone())))
                    .collect()
            }
        };
        Some(self.written_call(function, &own, None, ty))
    }

    /// Returns the text and the pattern of a `LIKE`, so that they match exactly where they match under their collation.
    pub(in crate::dialect::writer) fn searched_by(&self, value: &Value, pattern: &Value) -> [Value; 2] {
        match self.folding(&[value, pattern]).filter(|_| pattern.may_have_letters()) {
            Some(folding) => [value.clone(), with_sorted_ranges(pattern, folding)].map(|text| searched(text, folding)),
            None => [value.clone(), pattern.clone()],
        }
    }
}

/// Folds each character by itself, so that its position stays.
fn searched(mut text: Value, folding: Folding) -> Value {
    if folding.ignores_accents {
        text =
            Value { kind: ValueKind::Call { function: &internal::UNACCENTED, arguments: vec![text.clone()] }, ..text };
    }
    match &mut text.kind {
        _ if !folding.ignores_case => text,
        ValueKind::Literal(Literal::Text(constant)) if constant.is_ascii() => {
            constant.make_ascii_lowercase();
            text
        }
        _ => applied("lower", text.clone()).unwrap_or(text),
    }
}

fn applied(function: &str, text: Value) -> Option<Value> {
    let kind = ValueKind::Call { function: Function::named(&Name::new(function))?, arguments: vec![text.clone()] };
    Some(Value { kind, ..text })
}

/// A range such as `[a-z]` holds every letter that sorts between its ends. This adds the accented ones and the other case.
fn with_sorted_ranges(pattern: &Value, folding: Folding) -> Value {
    let (ValueKind::Literal(Literal::Text(text)), false) = (&pattern.kind, folding.is_binary) else {
        return pattern.clone();
    };
    let (letters, mut widened, mut is_in_class) = (Vec::from_iter(text.chars()), String::new(), false);
    for (at, &letter) in letters.iter().enumerate() {
        if let (true, [low, '-', high, ..]) = (is_in_class, &letters[at..])
            && low.is_ascii_alphabetic()
            && high.is_ascii_alphabetic()
        {
            let ends = low.to_ascii_lowercase()..high.to_ascii_lowercase();
            let mut between =
                String::from_iter(ACCENTED.iter().filter(|(base, _)| ends.contains(base)).map(|(_, forms)| *forms));
            if !folding.ignores_case {
                // A small letter sorts just before its capital.
                between.extend(ends.clone().skip(1).chain([ends.end]).chain(low.is_ascii_lowercase().then_some(*low)));
                between.extend(
                    between.clone().chars().filter(|&it| it != 'ß' && it != ends.end).flat_map(char::to_uppercase),
                );
            }
            // The additions go before the range, since a `-` at the end of the class must stay there.
            widened += &between;
        }
        widened.push(letter);
        is_in_class = if is_in_class { letter != ']' } else { letter == '[' };
    }
    Value { kind: ValueKind::Literal(Literal::Text(widened)), ..pattern.clone() }
}
