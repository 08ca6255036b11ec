//! How a call is written on each engine.
//!
//! Some T-SQL forms go a longer way, or cast to the type that they already have on SQL Server, where
//! Babelfish would otherwise give another result or type.
//!
//! | In a form | Stands for |
//! |---|---|
//! | `{0}`, `{1}` | An argument |
//! | `{0:instant}`, `{0:bytes}` | An argument as a `datetime2` or a `varbinary` |
//! | `{*}` | All arguments, after any `DISTINCT` |
//! | `{type}` | The result's type |
//! | `{unit}` | One in the last decimal place of the result's type |
//! | `{step}` | The date part's length, in months or microseconds |
//! | `{over}`, `{order}`, `{within}` | The call's `OVER`, `ORDER BY` or `WITHIN GROUP`, if it has one |
//! | `{local}`, `{utc}` | The load's clock |

use super::{DatePart, Function};
use crate::model::{Engine, Family, Length, SqlType};
use crate::typed::{Literal, Value, ValueKind};

#[derive(Clone, Copy, Debug)]
pub struct Form {
    when: When,
    only_for: Option<Engine>,
    /// An engine has `None` here if it cannot compute these calls.
    sql: PerEngine<Option<Sql>>,
}

/// One value for each engine. A new engine is a new field, so no form compiles until it has been given one.
#[derive(Clone, Copy, Debug)]
pub struct PerEngine<T> {
    pub sqlserver: T,
    pub duckdb: T,
    pub postgres: T,
    pub trino: T,
}

/// The text of a call on each engine.
pub type Texts = PerEngine<&'static str>;

#[derive(Clone, Copy, Debug)]
pub struct Sql {
    pub text: &'static str,
    /// The text's own type, if that still has to be converted to the call's.
    pub gives: Option<SqlType>,
}

/// The calls that a form is for.
#[derive(Clone, Copy, Debug)]
pub enum When {
    Always,
    Count(usize),
    /// The first argument is one of these date parts or strings.
    Word(&'static [&'static str]),
    /// The first argument is of this family.
    First(Family),
    /// The result has no limit to its length.
    Unlimited,
    Unicode,
    Test(fn(&[Value]) -> bool),
}

const fn sql(text: Option<&'static str>, gives: Option<SqlType>) -> Option<Sql> {
    match text {
        Some(text) => Some(Sql { text, gives }),
        None => None,
    }
}

impl Form {
    pub const fn new(when: When, PerEngine { sqlserver, duckdb, postgres, trino }: Texts) -> Self {
        Self::partial(
            when,
            PerEngine {
                sqlserver: Some(sqlserver),
                duckdb: Some(duckdb),
                postgres: Some(postgres),
                trino: Some(trino),
            },
        )
    }

    /// Outside SQL Server, the form gives a value of the type `gives`, which is then rounded or cut as a
    /// cast would.
    pub const fn through(gives: SqlType, when: When, texts: Texts) -> Self {
        let sql = PerEngine {
            sqlserver: sql(Some(texts.sqlserver), None),
            duckdb: sql(Some(texts.duckdb), Some(gives)),
            postgres: sql(Some(texts.postgres), Some(gives)),
            trino: sql(Some(texts.trino), Some(gives)),
        };
        Self { when, only_for: None, sql }
    }

    /// Makes a form for calls that only the engines with a text can compute.
    pub const fn partial(when: When, texts: PerEngine<Option<&'static str>>) -> Self {
        let sql = PerEngine {
            sqlserver: sql(texts.sqlserver, None),
            duckdb: sql(texts.duckdb, None),
            postgres: sql(texts.postgres, None),
            trino: sql(texts.trino, None),
        };
        Self { when, only_for: None, sql }
    }

    pub const fn only_sqlserver(when: When, text: &'static str) -> Self {
        Self::partial(when, PerEngine { sqlserver: Some(text), duckdb: None, postgres: None, trino: None })
    }

    /// Gives PostgreSQL a text of its own for these calls. The other engines go on to the next form.
    pub const fn for_postgres(when: When, text: &'static str) -> Self {
        let texts = PerEngine { sqlserver: None, duckdb: None, postgres: Some(text), trino: None };
        Self { only_for: Some(Engine::Postgres), ..Self::partial(when, texts) }
    }

    /// Gives Trino a text of its own for these calls. The other engines go on to the next form.
    pub const fn for_trino(when: When, text: &'static str) -> Self {
        let texts = PerEngine { sqlserver: None, duckdb: None, postgres: None, trino: Some(text) };
        Self { only_for: Some(Engine::Trino), ..Self::partial(when, texts) }
    }

    /// Says that PostgreSQL cannot compute these calls. The other engines go on to the next form.
    pub const fn not_on_postgres(when: When) -> Self {
        Self { only_for: Some(Engine::Postgres), ..Self::missing(when) }
    }

    pub const fn missing(when: When) -> Self {
        Self::partial(when, PerEngine { sqlserver: None, duckdb: None, postgres: None, trino: None })
    }

    pub fn on(&self, engine: Engine) -> Option<Sql> {
        match engine {
            Engine::SqlServer => self.sql.sqlserver,
            Engine::DuckDb => self.sql.duckdb,
            Engine::Postgres => self.sql.postgres,
            Engine::Trino => self.sql.trino,
        }
    }
}

impl When {
    fn fits(self, arguments: &[Value], ty: SqlType) -> bool {
        match self {
            Self::Always => true,
            Self::Count(count) => arguments.len() == count,
            Self::Word(words) => match arguments.first().map(|first| &first.kind) {
                Some(ValueKind::Literal(Literal::DatePart(DatePart { name, .. }))) => words.contains(name),
                Some(ValueKind::Literal(Literal::Text(text))) => {
                    words.iter().any(|word| word.eq_ignore_ascii_case(text))
                }
                _ => false,
            },
            Self::First(family) => arguments.first().is_some_and(|first| first.ty.family() == family),
            Self::Unlimited => ty.length() == Some(Length::Max),
            Self::Unicode => arguments.iter().any(|argument| argument.ty.is_unicode()),
            Self::Test(test) => test(arguments),
        }
    }
}

impl Function {
    /// Returns the SQL of this call on the engine, or `None` if the engine cannot compute it.
    pub(crate) fn form(&self, engine: Engine, arguments: &[Value], ty: SqlType) -> Option<Sql> {
        let applies = |form: &&Form| form.only_for.is_none_or(|only| only == engine) && form.when.fits(arguments, ty);
        self.special.iter().find(applies).unwrap_or(&self.usual).on(engine)
    }

    /// The most times that an engine reads the argument at this position. A macro of DuckDB counts
    /// as twice. PostgreSQL's helpers and Trino's macros repeat no costly argument.
    pub(crate) fn repeats(&self, position: usize) -> usize {
        let texts = self
            .special
            .iter()
            .chain([&self.usual])
            .flat_map(|form| [Engine::SqlServer, Engine::DuckDb, Engine::Postgres].map(|engine| form.on(engine)))
            .flatten();
        let count = |Sql { text, .. }| {
            text.matches(&format!("{{{position}")).count().max(1)
                * (1 + usize::from(text.contains("crono_") && !text.contains("pg_temp.")))
        };
        texts.map(count).max().unwrap_or(1)
    }
}
