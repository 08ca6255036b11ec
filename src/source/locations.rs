//! Where each source is. A location may hold a password, so no message shows one but a folder's path.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crono_core::model::{Engine, Name, Provider};

use super::kind;
use crate::driver::{self, Connector, misconfigured};
use crate::{Details, Error};

#[derive(Clone, Default)]
pub struct Locations {
    /// Each source's name with its location. Of two locations for one source, the later holds.
    given: Vec<(Name, OsString)>,
    /// A test's own database, which has the tables of every source that was given no location.
    pub stand_in: Option<Arc<dyn Connector>>,
}

impl Locations {
    pub fn set(&mut self, source: &str, location: OsString) {
        self.given.push((Name::new(source), location));
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.given.iter().map(|(name, _)| name)
    }

    /// Returns the source's location, or `None` where the stand-in serves, which no environment variable can overrule.
    fn find(&self, provider: &Provider) -> Result<Option<OsString>, Error> {
        let given = self.given.iter().rfind(|(name, _)| *name == provider.name).map(|(_, location)| location.clone());
        if given.is_none() && self.stand_in.is_some() {
            return Ok(None);
        }
        let location = given.or_else(|| std::env::var_os(provider.variable())).filter(|it| !it.is_empty());
        location.map(Some).ok_or_else(|| {
            let (name, place) = (&provider.name, if provider.engine().is_some() { "URL" } else { "FOLDER" });
            let help =
                format!("pass `--source {name}={place}`, set {}, or call `Warehouse::set_source`", provider.variable());
            misconfigured(format!("the source `{name}` has no location"), help)
        })
    }

    /// Fails if the source has none, or one of another kind.
    pub fn require(&self, provider: &Provider) -> Result<(), Error> {
        let Some(location) = self.find(provider)? else { return Ok(()) };
        let is_folder = provider.engine().is_none() && Path::new(&location).is_dir();
        let engine = driver::engine_of(&location.to_string_lossy()).filter(|_| !is_folder);
        // A server's URL after `duckdb:` would be shown as a path.
        let hides_url = driver::duckdb_file(&location.to_string_lossy()).is_some_and(|file| file.contains("://"));
        if engine == provider.engine() && !hides_url {
            return Ok(());
        }
        let form = match provider.engine() {
            None => "the path of a folder",
            Some(Engine::SqlServer) => "`sqlserver://user:password@host/database`",
            Some(Engine::Trino) => "`trino://user@host/catalog`",
            Some(Engine::Postgres) => "`postgres://user:password@host/database`",
            Some(Engine::DuckDb) => "`duckdb:PATH`",
        };
        let cause =
            format!("the location of the source `{}` is not of its kind, {}", provider.name, kind(provider.engine()));
        Err(misconfigured(cause, format!("give it {form}")))
    }

    /// Returns the folder of a source of files, or `None` for a database.
    pub fn folder(&self, provider: &Provider) -> Result<Option<PathBuf>, Error> {
        self.require(provider)?;
        Ok(self.find(provider)?.filter(|_| provider.engine().is_none()).map(PathBuf::from))
    }

    /// Returns the connector of a source that is a database, and whether that is the stand-in.
    pub async fn connector(&self, provider: &Provider) -> Result<(Arc<dyn Connector>, bool), Error> {
        self.require(provider)?;
        let url = match (self.find(provider)?, &self.stand_in) {
            (None, Some(stand_in)) => return Ok((stand_in.clone(), true)),
            (url, _) => url.unwrap_or_default().to_string_lossy().into_owned(),
        };
        let lacks_file = match provider.engine() {
            // DuckDB would make an empty database.
            Some(Engine::DuckDb) => !driver::duckdb_file(&url).is_some_and(|file| Path::new(file).is_file()),
            Some(Engine::SqlServer | Engine::Postgres | Engine::Trino) | None => false,
        };
        if lacks_file {
            let cause = format!("there is no DuckDB database `{}`", driver::duckdb_file(&url).unwrap_or(":memory:"));
            return Err(Error::Connection { details: Details::new(cause, "correct its path") });
        }
        Ok((driver::connector(&url, driver::Access::Read).await?, false))
    }
}
