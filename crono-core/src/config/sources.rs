//! `[sources]`: the schemas whose tables live outside the warehouse.

mod written;

use serde::Deserialize;

use super::{Config, Location, last_mention};
use crate::diagnostic::Diagnostic;
use crate::model::{CsvSettings, Engine, Format, Name, Provider, TableName};
use written::{Kind, Written};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct Source {
    pub schemas: Vec<Location>,
    format: Format,
    truncate_seconds: bool,
}

impl TryFrom<Written> for Source {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let settings = written.csv_settings(&CsvSettings::default())?;
        let kind =
            written.kind.ok_or("give the source a `kind`: \"sqlserver\", \"postgres\", \"duckdb\" or \"csv\"")?;
        let schemas = written.schemas.ok_or("name the source's schemas in `schemas`")?;
        let truncate_seconds = written.truncate_seconds.unwrap_or(false);
        let format = match kind {
            Kind::Csv if schemas.len() != 1 => {
                return Err("a source of kind \"csv\" has one schema, for its one folder");
            }
            Kind::Csv if settings.files.is_some() => {
                return Err("write `files` under the table that they make, as in `[sources.NAME.tables.TABLE]`");
            }
            Kind::Csv => Format::Csv(settings),
            _ if schemas.is_empty() => return Err("name at least one schema in `schemas`"),
            _ if settings != CsvSettings::default() => {
                return Err("a database's only settings are `kind`, `schemas` and `truncate_seconds`");
            }
            Kind::SqlServer => Format::Database(Engine::SqlServer),
            Kind::Postgres => Format::Database(Engine::Postgres),
            Kind::DuckDb => Format::Database(Engine::DuckDb),
        };
        Ok(Self { schemas, format, truncate_seconds })
    }
}

impl Config {
    /// Returns each source with its schemas.
    pub fn providers(&self) -> impl Iterator<Item = (Provider, &[Location])> {
        self.sources.iter().map(|(name, Source { schemas, format, truncate_seconds })| {
            let mut format = format.clone();
            if let Format::Csv(settings) = &mut format {
                settings.section = format!("sources.{name}");
            }
            (Provider { name: Name::new(name), format, truncate_seconds: *truncate_seconds }, &schemas[..])
        })
    }

    /// Returns the source that a table lives in, or None for a table of the warehouse.
    pub fn provider(&self, table: &TableName) -> Option<Provider> {
        let holds =
            |place: &Location| self.table_name(place.database.as_ref(), Some(&place.schema), &table.table) == *table;
        self.providers().find(|(_, schemas)| schemas.iter().any(holds)).map(|(provider, _)| provider)
    }

    pub(super) fn check_sources(&self, text: &str) -> Result<(), Diagnostic> {
        let (mut names, log) = (Vec::new(), &self.audit.log.0);
        for (Provider { name, .. }, schemas) in self.providers() {
            let refusal = |message: String, help: &str| {
                let heading = format!("sources.{name}");
                Err(Diagnostic::error(last_mention(text, &heading), message).help(help))
            };
            if !name.is_plain() || name.as_str().is_empty() || names.contains(&name) {
                let help =
                    "give each source its own name, of letters, digits and `_`, for an environment variable has it";
                return refusal(format!("a source cannot be named `{name}`"), help);
            }
            for place in schemas {
                let table = self.table_name(place.database.as_ref(), Some(&place.schema), &log.table);
                let owner = self.provider(&table).map(|provider| provider.name).filter(|owner| *owner != name);
                let other = owner.map(|owner| format!("the source `{owner}`"));
                if let Some(other) = other.or((table == *log).then(|| "the control table".to_owned())) {
                    let help = format!(
                        "set it apart with a database's name of your choice, as in \"{name}.{}\"",
                        place.schema
                    );
                    return refusal(format!("the schema `{}` is also that of {other}", place.schema), &help);
                }
            }
            names.push(name);
        }
        Ok(())
    }
}
