//! What can go wrong at run time.

mod recorded;
mod serialized;
mod told;

pub(crate) use told::{Cause, ServerError};

use std::fmt;

pub(crate) use crono_core::model::counted;
use crono_core::model::{Name, listed};
use serde::Serialize;
use strum::EnumDiscriminants;

use crate::retry::Transient;
use crate::value::Value;

/// Why a load or a connection failed. A failed load leaves its target as it was, unless the error is
/// [`Error::CommitUnknown`].
///
/// ```
/// # fn show(error: crono::Error) {
/// if let crono::Error::DuplicateKey { details, .. } = &error {
///     for sample in details.samples() {
///         println!("{:?} has {} rows", sample.values(), sample.rows());
///     }
/// }
/// # }
/// ```
#[derive(EnumDiscriminants)]
#[strum_discriminants(name(Kind), vis(pub(crate)), derive(Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// Two rows of the source, or of a target that has no unique key yet, share a key or a
    /// unique value. Or a standard statement matches a target row twice.
    #[non_exhaustive]
    DuplicateKey { details: Box<Details> },
    /// A key column is NULL, and is not marked `NULL` in the load.
    #[non_exhaustive]
    NullKey { details: Box<Details> },
    /// A column that the load declares `NOT NULL` is NULL in the source, or in a row that the
    /// target already has.
    #[non_exhaustive]
    NullValue { details: Box<Details> },
    /// A source row is outside the load's `PARTITION`.
    #[non_exhaustive]
    Partition { details: Box<Details> },
    /// An `ASSERT` failed. Its message is the [cause](Details::cause).
    #[non_exhaustive]
    Assertion { details: Box<Details> },
    /// `CHECK SNOWFLAKE` found rows of the `FROM` table that the joins lose or duplicate.
    #[non_exhaustive]
    Snowflake { details: Box<Details>, lost: u64, duplicated: u64 },
    /// The load would remove, mark or close rows because a source is empty or row security filters it, or
    /// it exceeds its `MAX DELETE`.
    #[non_exhaustive]
    DeleteGuard { details: Box<Details> },
    /// A load that cannot read a row twice has a watermark that is NULL over existing rows, or in the future.
    #[non_exhaustive]
    Watermark { details: Box<Details> },
    /// The load's time is not after that of the versions that it would follow.
    #[non_exhaustive]
    Clock { details: Box<Details> },
    /// The load would leave a row that references a missing one, or its deletion would cascade.
    #[non_exhaustive]
    ForeignKey { details: Box<Details> },
    /// A value of a source cannot be stored as it is, or a file is malformed or can be read in two ways.
    #[non_exhaustive]
    SourceData { details: Box<Details> },
    /// A column or key that the load relies on is not as the snapshot says.
    #[non_exhaustive]
    SchemaDrift { details: Box<Details> },
    /// The live table cannot become what the load needs without a step by hand.
    #[non_exhaustive]
    SchemaConflict { details: Box<Details> },
    /// A parameter's value is missing, or does not fit its SQL type.
    #[non_exhaustive]
    Parameter { details: Box<Details> },
    /// The connection string or a pipeline's option is wrong, or the program was not built for its engine.
    #[non_exhaustive]
    Configuration { details: Box<Details> },
    /// The engine, a source or its file could not be reached, refused the login, or broke the connection.
    #[non_exhaustive]
    Connection { details: Box<Details> },
    /// Another transaction held a lock for longer than [`set_lock_timeout`](crate::Warehouse::set_lock_timeout) allows.
    #[non_exhaustive]
    LockTimeout { details: Box<Details> },
    /// The call took longer than [`set_timeout`](crate::Warehouse::set_timeout) allows, and was cancelled.
    #[non_exhaustive]
    Timeout { details: Box<Details> },
    /// The run was [stopped](crate::pipeline::Stopper), as by Ctrl-C, and the load was rolled back.
    #[non_exhaustive]
    Interrupted { details: Box<Details> },
    /// The commit got no answer, so the target is either wholly loaded or as it was. The control
    /// table has an `ok` row only if it is loaded.
    #[non_exhaustive]
    CommitUnknown { details: Box<Details> },
    /// The engine refused a statement.
    #[non_exhaustive]
    Database { details: Box<Details> },
}

/// The cause of an [`Error`], where it arose, and what to do.
#[derive(Debug)]
pub struct Details {
    origin: Option<Origin>,
    cause: String,
    /// What was being done. `cause` begins with this text.
    context: String,
    /// What the control table keeps after `context`, where `cause` can quote a row's values.
    summary: Option<String>,
    help: String,
    samples: Vec<Sample>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
    transience: Option<Transient>,
    told: Option<ServerError>,
}

#[derive(Debug)]
pub(crate) struct Origin {
    pub load: String,
    pub file: String,
    pub line: u32,
}

/// One offending key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sample {
    columns: Vec<String>,
    values: Vec<String>,
    rows: u64,
}

/// Both accessors of the details need this one list of variants.
macro_rules! details_of {
    ($error:expr) => {
        match $error {
            Error::DuplicateKey { details }
            | Error::NullKey { details }
            | Error::NullValue { details }
            | Error::Partition { details }
            | Error::Assertion { details }
            | Error::Snowflake { details, .. }
            | Error::DeleteGuard { details }
            | Error::Watermark { details }
            | Error::Clock { details }
            | Error::ForeignKey { details }
            | Error::SourceData { details }
            | Error::SchemaDrift { details }
            | Error::SchemaConflict { details }
            | Error::Parameter { details }
            | Error::Configuration { details }
            | Error::Connection { details }
            | Error::LockTimeout { details }
            | Error::Timeout { details }
            | Error::Interrupted { details }
            | Error::CommitUnknown { details }
            | Error::Database { details } => details,
        }
    };
}

impl Error {
    /// The details, whatever the variant.
    pub fn details(&self) -> &Details {
        details_of!(self)
    }

    pub(crate) fn raised_by(mut self, origin: Origin) -> Self {
        details_of!(&mut self).origin = Some(origin);
        self
    }

    /// Says what was being done, before the cause.
    pub(crate) fn within(mut self, context: &str) -> Self {
        let (details, context) = (details_of!(&mut self), format!("{context}: "));
        details.cause.insert_str(0, &context);
        details.context.insert_str(0, &context);
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        details_of!(&mut self).help = help.into();
        self
    }

    /// Marks an error after which the same work may succeed.
    pub(crate) fn transient(mut self, kind: Transient) -> Self {
        details_of!(&mut self).transience = Some(kind);
        self.with_help(match kind {
            Transient::Conflict => "run it again, if possible while nothing else writes these tables",
            Transient::Unavailable => "run it again once the database is available",
        })
    }

    pub(crate) fn transience(&self) -> Option<Transient> {
        self.details().transience
    }

    pub(crate) fn after_attempts(mut self, attempts: u64) -> Self {
        let (details, note) = (details_of!(&mut self), format!(" (the last of {attempts} attempts)"));
        details.summary.iter_mut().chain([&mut details.cause]).for_each(|text| text.push_str(&note));
        self
    }

    /// Adds what happened afterwards. The control table gets `recorded`, which holds no values of rows.
    pub(crate) fn followed_by(mut self, event: &str, recorded: &str) -> Self {
        let summary = self.summary();
        let details = details_of!(&mut self);
        let summary = summary.unwrap_or_else(|| details.cause[details.context.len()..].to_owned());
        details.summary = Some(format!("{summary}; {recorded}"));
        details.cause += &format!("; {event}");
        self
    }

    /// Whether the work was dropped half done, so that its statement may still be running.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Timeout { .. } | Self::Interrupted { .. })
    }
}

impl Details {
    pub(crate) fn new(cause: impl Into<String>, help: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            origin: None,
            told: None,
            cause: cause.into(),
            context: String::new(),
            summary: None,
            help: help.into(),
            samples: Vec::new(),
            source: None,
            transience: None,
        })
    }

    /// Gives the control table this text in place of a cause that can quote a row's values.
    pub(crate) fn recorded_as(mut self: Box<Self>, summary: impl Into<String>) -> Box<Self> {
        self.summary = Some(summary.into());
        self
    }

    pub(crate) fn with_samples(mut self: Box<Self>, samples: Vec<Sample>) -> Box<Self> {
        self.samples = samples;
        self
    }

    pub(crate) fn with_source(
        mut self: Box<Self>,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Box<Self> {
        self.source = Some(source.into());
        self
    }

    /// The name of the load's function, if the error arose in one.
    pub fn load(&self) -> Option<&str> {
        self.origin.as_ref().map(|origin| origin.load.as_str())
    }

    /// The file and line at which the load is written.
    pub fn location(&self) -> Option<(&str, u32)> {
        self.origin.as_ref().map(|origin| (origin.file.as_str(), origin.line))
    }

    /// What went wrong, in words that may change between releases.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// What to do about it.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// A few of the keys at fault, where there are any.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }
}

impl Sample {
    pub(crate) fn new<'a>(columns: impl IntoIterator<Item = &'a Name>, values: &[Value], rows: u64) -> Self {
        Self {
            columns: columns.into_iter().map(Name::to_string).collect(),
            values: values.iter().map(Value::quoted).collect(),
            rows,
        }
    }

    pub(crate) fn key(&self) -> String {
        listed(self.columns.iter().zip(&self.values).map(|(column, value)| format!("{column} = {value}")))
    }

    /// Returns the names of the key's columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Returns the key's values as SQL writes them, such as `7`, `'ES'` or `NULL`. Long ones are cut short.
    pub fn values(&self) -> &[String] {
        &self.values
    }

    /// How many rows have this key. For `CHECK SNOWFLAKE`, how many the joins made of the one row.
    pub fn rows(&self) -> u64 {
        self.rows
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.key(), counted(self.rows, "row"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { origin, cause, help, samples, .. } = self.details();
        if let Some(Origin { load, file, line }) = origin {
            write!(f, "`{load}` ({file}:{line}): ")?;
        }
        write!(f, "{cause}")?;
        samples.iter().try_for_each(|sample| write!(f, "\n  {sample}"))?;
        write!(f, "\nhelp: {help}")
    }
}

/// An error debugs as it displays, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.details().source.as_deref().map(|source| source as _)
    }
}
