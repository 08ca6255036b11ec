//! An error as data.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Error;

impl Error {
    fn kind(&self) -> &'static str {
        match self {
            Self::DuplicateKey { .. } => "duplicate_key",
            Self::NullKey { .. } => "null_key",
            Self::NullValue { .. } => "null_value",
            Self::Partition { .. } => "partition",
            Self::Assertion { .. } => "assertion",
            Self::Snowflake { .. } => "snowflake",
            Self::DeleteGuard { .. } => "delete_guard",
            Self::Watermark { .. } => "watermark",
            Self::Clock { .. } => "clock",
            Self::ForeignKey { .. } => "foreign_key",
            Self::SourceData { .. } => "source_data",
            Self::SchemaDrift { .. } => "schema_drift",
            Self::SchemaConflict { .. } => "schema_conflict",
            Self::Parameter { .. } => "parameter",
            Self::Configuration { .. } => "configuration",
            Self::Connection { .. } => "connection",
            Self::LockTimeout { .. } => "lock_timeout",
            Self::Timeout { .. } => "timeout",
            Self::Interrupted { .. } => "interrupted",
            Self::CommitUnknown { .. } => "commit_unknown",
            Self::Database { .. } => "database",
        }
    }
}

/// `kind` (the variant, in snake case), `load`, `file`, `line`, `cause`, `samples` and `help`.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let details = self.details();
        let (file, line) = details.location().unzip();
        let mut map = serializer.serialize_map(Some(7))?;
        map.serialize_entry("kind", self.kind())?;
        map.serialize_entry("load", &details.load())?;
        map.serialize_entry("file", &file)?;
        map.serialize_entry("line", &line)?;
        map.serialize_entry("cause", details.cause())?;
        map.serialize_entry("samples", details.samples())?;
        map.serialize_entry("help", details.help())?;
        map.end()
    }
}
