//! `crono.toml`.

mod sources;

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Span};
use crate::model::{self, Dates, Design, Engine, Folding, Name, Table, TableName, Validity};
use crate::typed::parse_moment;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub snapshot: PathBuf,
    /// The build script reads `.sql` loads from this folder.
    pub loads: Option<PathBuf>,
    /// The snapshot's and the loads' files are in this encoding, where they have no byte-order mark.
    pub encoding: TextEncoding,
    pub engines: Engines,
    pub default_schema: Identifier,
    pub database: Option<Identifier>,
    /// DuckDB and PostgreSQL compare text as SQL Server does under this collation.
    pub collation: Option<CollationName>,
    pub apply: Apply,
    pub aliases: BTreeMap<String, Location>,
    pub audit: Audit,
    pub sources: BTreeMap<String, sources::Source>,
}

/// How a load writes its diff to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Apply {
    Statements,
    Merge,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub inserted: Identifier,
    pub updated: Identifier,
    pub deleted: Identifier,
    pub valid_from: Identifier,
    pub valid_to: Identifier,
    pub inferred: Identifier,
    pub open_end: OpenEnd,
    pub log: LogTable,
    pub count_target: bool,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let config: Self = toml::from_str(text).map_err(|error| {
            let span = error.span().map_or_else(Span::default, |at| Span { start: at.start, end: at.end });
            let is_toml = text.parse::<toml::Table>().is_ok();
            pasting_mistake(text, span).filter(|_| !is_toml).unwrap_or_else(|| in_own_words(span, error.message()))
        })?;
        let names = [&config.audit.column_names()[..], &[&config.audit.inferred.0]].concat();
        let repeated = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name));
        if let Some((_, name)) = repeated {
            return Err(Diagnostic::error(
                last_mention(text, name.as_str()),
                format!("two audit columns are named `{name}`"),
            )
            .help("give each its own name under `[audit]`"));
        }
        let aliases: Vec<Name> = config.aliases.keys().map(Name::new).collect();
        if let Some((_, name)) = aliases.iter().enumerate().find(|(at, name)| aliases[..*at].contains(name)) {
            let message = format!("two aliases named `{name}` differ only in case");
            return Err(Diagnostic::error(last_mention(text, name.as_str()), message).help("rename or remove one"));
        }
        config.check_sources(text).map(|()| config)
    }

    pub fn default_collation(&self) -> Option<&Name> {
        self.collation.as_ref().map(|collation| &collation.0)
    }

    /// Returns the collation that only `test_warehouse!` follows, so that a test meets the keys that production would.
    pub fn collation_of_tests(&self) -> Option<Name> {
        let is_tested_elsewhere =
            self.engines.0.first() == Some(&Engine::SqlServer) && self.engines.0.contains(&Engine::DuckDb);
        (is_tested_elsewhere && self.collation.is_none()).then(|| Name::new(Folding::USUAL_COLLATION))
    }

    pub fn alias(&self, name: &Name) -> Option<&Location> {
        self.aliases.iter().find(|(alias, _)| name.is(alias)).map(|(_, location)| location)
    }

    /// Returns the one name of a table, however many of its parts were written.
    pub fn table_name(&self, database: Option<&Name>, schema: Option<&Name>, table: &Name) -> TableName {
        let own_database = self.database.as_ref().map(|database| &database.0);
        TableName {
            database: database.filter(|&database| Some(database) != own_database).cloned(),
            schema: schema.unwrap_or(&self.default_schema.0).clone(),
            table: table.clone(),
        }
    }
}

/// serde says "unknown field `a`, expected one of `b`, `c`".
fn in_own_words(span: Span, message: &str) -> Diagnostic {
    let message = message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    let Some((mistake, choices)) = message.split_once(", expected ").filter(|_| message.starts_with("unknown ")) else {
        return Diagnostic::error(span, message);
    };
    let written = mistake.split('`').nth(1).unwrap_or_default();
    Diagnostic::error(span, mistake)
        .help(format!("write {choices}"))
        .suggest(written, choices.split('`').skip(1).step_by(2))
}

/// Explains a syntax error on a line that was copied from a web page or a document.
fn pasting_mistake(text: &str, span: Span) -> Option<Diagnostic> {
    let start = text.get(..span.start)?.rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].split(['\n', '#']).next()?;
    let (message, help) = if line.starts_with("```") {
        ("this line is Markdown's code fence", "remove it, and the one that closes it")
    } else if line.contains('\u{a0}') {
        ("this line has a no-break space", "type an ordinary space in its place")
    } else if line.contains(['‘', '’', '“', '”']) {
        ("this line has a curly quote", "write straight quotes")
    } else {
        return None;
    };
    Some(Diagnostic::error(span, message).help(help))
}

fn last_mention(text: &str, name: &str) -> Span {
    let start = text.to_ascii_lowercase().rfind(&name.to_ascii_lowercase());
    start.map_or_else(Span::default, |start| Span { start, end: start + name.len() })
}

impl Audit {
    pub fn column_names(&self) -> [&Name; 5] {
        [&self.inserted.0, &self.updated.0, &self.deleted.0, &self.valid_from.0, &self.valid_to.0]
    }

    /// Spells each column's name as that table has it, which matters where the snapshot double-quotes it.
    pub fn spelled_as(&self, table: Option<&Table>) -> Self {
        let mut audit = self.clone();
        let Self { inserted, updated, deleted, valid_from, valid_to, inferred, .. } = &mut audit;
        for Identifier(name) in [inserted, updated, deleted, valid_from, valid_to, inferred] {
            if let Some(column) = table.and_then(|table| table.column(name)).filter(|column| column.name.keeps_case()) {
                *name = column.name.clone();
            }
        }
        audit
    }

    pub fn validity(&self) -> Validity {
        Validity {
            from: self.valid_from.0.clone(),
            to: self.valid_to.0.clone(),
            open_end: model::OpenEnd::At(self.open_end.0),
            flag: None,
            design: Design::Own,
            dates: Dates::OfRuns,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            snapshot: PathBuf::from("schema.sql"),
            loads: None,
            collation: None,
            encoding: TextEncoding(encoding_rs::UTF_8),
            engines: Engines(vec![Engine::SqlServer]),
            default_schema: Identifier(Name::new("dbo")),
            database: None,
            apply: Apply::Statements,
            aliases: BTreeMap::new(),
            audit: Audit::default(),
            sources: BTreeMap::new(),
        }
    }
}

impl Default for Audit {
    fn default() -> Self {
        const LAST_DAY: NaiveDate = NaiveDate::from_ymd_opt(9999, 12, 31).unwrap();
        let name = |text| Identifier(Name::new(text));
        Self {
            inserted: name("FechaAlta"),
            updated: name("FechaModificacion"),
            deleted: name("FechaBaja"),
            valid_from: name("FechaInicioVigencia"),
            valid_to: name("FechaFinVigencia"),
            inferred: name("InferredAt"),
            open_end: OpenEnd(LAST_DAY.and_time(NaiveTime::MIN)),
            log: LogTable(TableName::new("crono", "load_log")),
            count_target: true,
        }
    }
}

// Each value is checked as it is read, so that its error has a position in the file.

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct CollationName(pub Name);

impl TryFrom<String> for CollationName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = Name::new(text);
        match Folding::of(&name, false) {
            Some(_) if name.is_plain() => Ok(Self(name)),
            _ => Err(format!("`{name}` is no collation of SQL Server; write one such as \"Latin1_General_CI_AS\"")),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct TextEncoding(pub(crate) &'static encoding_rs::Encoding);

impl TextEncoding {
    /// Whether a file of ASCII bytes reads as the same text, which it does not in UTF-16.
    pub fn reads_ascii(self) -> bool {
        self.0.is_ascii_compatible()
    }
}

impl TryFrom<String> for TextEncoding {
    type Error = &'static str;

    fn try_from(label: String) -> Result<Self, Self::Error> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Self)
            .ok_or("`encoding` is a name such as \"utf-8\", \"utf-16le\", \"windows-1252\" or \"shift_jis\"")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<Engine>")]
pub struct Engines(pub Vec<Engine>);

impl TryFrom<Vec<Engine>> for Engines {
    type Error = &'static str;

    fn try_from(engines: Vec<Engine>) -> Result<Self, Self::Error> {
        if engines.iter().enumerate().any(|(at, engine)| engines[..at].contains(engine)) {
            return Err("name each engine once");
        }
        if engines.is_empty() { Err("name at least one engine, such as \"sqlserver\"") } else { Ok(Self(engines)) }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Identifier(pub Name);

impl TryFrom<String> for Identifier {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        crate::model::checked_name(text).map(Self)
    }
}

/// What an alias stands for.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Location {
    pub database: Option<Name>,
    pub schema: Name,
}

impl TryFrom<String> for Location {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match crate::syntax::parse_dotted_name(&text).as_deref() {
            Some([schema]) => Ok(Self { database: None, schema: schema.clone() }),
            Some([database, schema]) => Ok(Self { database: Some(database.clone()), schema: schema.clone() }),
            _ => Err("write \"schema\" or \"database.schema\"; put odd names in brackets"),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct LogTable(pub TableName);

impl TryFrom<String> for LogTable {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match crate::syntax::parse_dotted_name(&text).as_deref() {
            Some([schema, table]) => Ok(Self(TableName::new(schema.as_str(), table.as_str()))),
            _ => Err("write the control table as \"schema.table\"; put odd names in brackets"),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct OpenEnd(pub NaiveDateTime);

impl TryFrom<toml::Value> for OpenEnd {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = match value {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        Self::parse(&text)
    }
}

impl OpenEnd {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        parse_moment(text)
            .filter(|moment| moment.offset_minutes.is_none())
            .and_then(|moment| Some(moment.date?.and_time(moment.time)))
            .filter(|end| end.and_utc().timestamp_subsec_nanos() % 1000 == 0)
            .map(Self)
            .ok_or("write a date, or a date and time to the microsecond, such as \"9999-12-31\"")
    }
}
