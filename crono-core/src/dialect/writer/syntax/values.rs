//! What differs between engines in values.

use crate::dialect::writer::Fragment;
use crate::functions::Style;
use crate::model::{Engine, Name, SqlType};
use crate::typed::{Arithmetic, Literal};

pub struct Like<'a> {
    pub value: Fragment,
    pub pattern: Fragment,
    /// The pattern, if it is written out.
    pub pattern_text: Option<&'a str>,
    pub escape: Option<char>,
    pub negated: bool,
    /// Otherwise the value's trailing spaces need no match.
    pub is_unicode: bool,
}

impl Like<'_> {
    /// Whether the standard `LIKE`, which knows no `[a-c]` and counts trailing spaces, gives the same result.
    pub fn is_standard(&self) -> bool {
        let is_plain = |text: &str| !text.contains('[') && (self.is_unicode || text.ends_with('%'));
        self.escape.is_none() && self.pattern_text.is_some_and(is_plain)
    }
}

pub trait ValueSyntax {
    fn engine(&self) -> Engine;

    fn literal(&self, literal: &Literal, ty: SqlType) -> String;

    /// The type as a cast names it.
    fn cast_type(&self, ty: SqlType) -> String;

    fn convert(&self, value: Fragment, from: SqlType, to: SqlType, explicit: bool) -> Fragment;

    /// A text, binary or integer value that is ready to become a `to` of that size. If the conversion would
    /// lose more than padding, the statement fails with `message`, which is a constant in SQL.
    fn require_fit(&self, value: Fragment, from: SqlType, to: (SqlType, u16), message: &str) -> Fragment;

    /// Makes the statement fail if the code page of `to` lacks a character of `probe`, which stands for `value`.
    fn require_characters(&self, value: Fragment, probe: Fragment, to: SqlType) -> Fragment;

    /// Whether the engine itself refuses to store text or bytes that are too long for a column of any type.
    fn refuses_long_assignments(&self) -> bool;

    /// The value as a `to`, or a mark made of `message` if it is too long. Returns None if the engine's `MERGE`
    /// computes only the values of the branch that a row takes, and so needs no marks.
    fn marked_misfit(&self, _value: Fragment, _from: SqlType, _to: SqlType, _message: &str) -> Option<Fragment> {
        None
    }

    /// A value that fails with `message` if the quoted column holds that mark. Returns None for the same engines.
    fn refusal_of_mark(&self, _column: &str, _ty: SqlType, _message: &str) -> Option<String> {
        None
    }

    /// A conversion that has a style, or that `tries` and gives NULL where it fails.
    fn styled(&self, value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment;

    /// SQL that Crono has not checked, held to the type that is declared for it.
    fn foreign(&self, sql: &str, ty: SqlType) -> String;

    /// An engine that lacks the collation has the text folded where it is compared, and needs nothing here.
    fn collate(&self, value: Fragment, collation: &Name) -> Fragment;

    fn like(&self, like: &Like) -> String;

    /// A bare `NULL` converted to `ty`.
    fn null(&self, ty: SqlType, explicit: bool) -> String;

    fn complement(&self, value: Fragment, ty: SqlType) -> Fragment;

    fn arithmetic(
        &self,
        left: (Fragment, SqlType),
        operator: Arithmetic,
        right: (Fragment, SqlType),
        ty: SqlType,
    ) -> Fragment;

    /// A value as text functions and operators must see it: with the padding of a fixed length.
    fn whole_text(&self, value: Fragment, ty: SqlType) -> Fragment;

    fn concatenate(&self, left: Fragment, right: Fragment) -> Fragment;

    /// A select item's value, refused at run time if SQL Server could not have computed it.
    fn stored(&self, value: Fragment, ty: SqlType) -> Fragment;
}
