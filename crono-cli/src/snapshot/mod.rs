//! `crono snapshot`.

mod declarations;
mod engines;
mod file;
mod objects;
mod own;
mod parts;
mod reading;
mod scope;
mod script;
mod source;
mod types;

use std::path::{Path, PathBuf};

use clap::Args;
use crono::__private::{Exit, Missing, Output, connect, warn};
use crono_core::config::Config;
use crono_core::diagnostic::SourceFile;
use crono_core::model::{Folding, TableName, counted, listed};
use crono_core::pipeline::defined_tables;
use crono_core::project::{Project, config_path, read_config, read_sql_file};

use crate::Crate;
use crate::failure::Failure;
use objects::{Kind, Object, Type};
use scope::Scope;

#[derive(Args)]
pub struct Arguments {
    /// sqlserver://user:password@host/database, an ADO.NET string, postgres://... or duckdb:PATH
    #[arg(long, env = "CRONO_URL", hide_env_values = true)]
    url: Option<String>,
    /// Only this schema, or DATABASE.SCHEMA [default: all, and those of crono.toml's aliases]
    #[arg(long = "schema", value_name = "SCHEMA")]
    schemas: Vec<String>,
    /// Write this source's tables, and keep the rest. NAME=PLACE gives its URL or folder [env: CRONO_SOURCE_<NAME>]
    #[arg(long, value_name = "NAME[=PLACE]", conflicts_with_all = ["schemas", "targets"])]
    source: Option<String>,
    /// Write nothing, and fail with a diff if the snapshot is out of date
    #[arg(long)]
    check: bool,
    /// Keep the tables that the crate's own loads create
    #[arg(long)]
    targets: bool,
    /// The file to write [default: `snapshot` of crono.toml]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    package: Crate,
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<(), Failure> {
    let folder = arguments.package.folder()?;
    let config_path = config_path(&folder);
    let config = read_config(&config_path).map_err(|message| Failure::Own(Exit::Usage, message.to_string()))?;
    if let Some(source) = &arguments.source {
        return source::run(source, arguments, &config_path, &config, output);
    }
    let path = arguments.output.clone().unwrap_or_else(|| config_path.with_file_name("").join(&config.snapshot));
    if path.is_dir() {
        return Err(Failure::usage(format!("{} is a folder", path.display()), "name a file in it with `--output`"));
    }
    let (old_text, old) = existing(&config, &path)?;
    let scope = Scope::new(&arguments.schemas, &config)?;
    let (mut objects, environments) = block_on(async {
        let mut warehouse = connect(arguments.url.as_deref(), Missing::Refuse).await?;
        let objects = reading::read(&mut warehouse, &scope, reading::Role::Warehouse).await?;
        propose_collation(&mut warehouse, &config).await?;
        let environments = own::environments(&mut warehouse, &objects, &config).await?;
        Ok((objects, environments))
    })?;
    own::leave_out(&mut objects, &config, &environments);
    types::resolve(&mut objects, old.as_ref());
    // A function is of no use unless all its types are known.
    objects.retain(|it| {
        !matches!(it.kind, Kind::Function | Kind::TableFunction)
            || it.columns.iter().all(|column| matches!(column.ty, Type::Known(_)))
    });
    let sources = parts::kept(&config, &old_text, old.as_ref());
    let project = compiled(sources.clone() + &script::write(&objects), &config)?;
    if !arguments.targets {
        let targets = defined_tables(&folder, &project).map_err(|problem| {
            let cause = format!("{problem}, so the loads' own tables cannot be told from the sources");
            Failure::new(Exit::Failure, cause, "correct that first; `crono check` shows the mistake")
        })?;
        leave_out(&mut objects, &targets, old.as_ref());
    }
    warn_of_unreadable_tables(&project, old.as_ref(), &config);
    let text = declarations::kept_in(&(sources + &script::write(&objects)), &old_text, &config);
    if let Some(old) = &old {
        declarations::warn_of_lost(&old.catalog, &compiled(text.clone(), &config)?.catalog);
    }
    if arguments.check {
        return file::compare(&path, &text, config.encoding, output);
    }
    // An empty database more likely means a wrong URL, or a login that may see nothing.
    if objects.is_empty()
        && path.exists()
        && old.is_none_or(|old| {
            let unreadable = old.catalog.unreadable_tables().map(|(name, _)| name);
            old.catalog.table_names().chain(unreadable).any(|name| config.provider(name).is_none())
        })
    {
        let cause = format!("this login sees no source table, so {} was left as it is", path.display());
        return Err(Failure::new(Exit::Schema, cause, "check the URL's database, and the login's permissions"));
    }
    file::replace(&path, &text, config.encoding)?;
    output.write(&format!("Wrote {} to {}.\n", counted(objects.len() as u64, "definition"), path.display()));
    Ok(())
}

/// Another engine compares text exactly unless the settings name the collation that it is to follow.
async fn propose_collation(warehouse: &mut crono::Warehouse, config: &Config) -> Result<(), Failure> {
    let has_others = config.engines.0.iter().any(|engine| !engine.capabilities().tracks_collations);
    let own = reading::collation(warehouse).await?.filter(|name| Folding::of(name, false).is_some());
    if let Some(name) = own.filter(|own| has_others && config.default_collation() != Some(own)) {
        warn(&format!(
            "note: this database's collation is {name}\n\
             help: write `collation = \"{name}\"` in crono.toml, so that the other engines compare text as it does"
        ));
    }
    Ok(())
}

fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Failure::new(Exit::Failure, error, "check this process's limits"))?.block_on(work)
}

/// A snapshot that the compiler cannot read must not replace one that it can.
fn compiled(text: String, config: &Config) -> Result<Project, Failure> {
    let file = SourceFile { name: "the new snapshot".to_owned(), text };
    Project::of_file(config.clone(), file).map_err(|message| {
        Failure::Own(
            Exit::Failure,
            format!("{message}\nNothing was written. `--schema` can leave out what is at fault."),
        )
    })
}

fn warn_of_unreadable_tables(new: &Project, old: Option<&Project>, config: &Config) {
    for (name, gap) in new.catalog.unreadable_tables() {
        warn(&format!("warning: no load can use `{name}`, as its definition cannot be read: {}", gap.cause));
    }
    for (name, gap) in old.iter().flat_map(|old| old.catalog.unreadable_tables()) {
        if config.provider(name).is_some() && new.catalog.why_unreadable(name).is_none() {
            warn(&format!("warning: `{name}` is not kept, as it cannot be read at {}: {}", gap.place, gap.cause));
        }
    }
}

/// A table in the snapshot keeps its columns whatever its load says, which would hide a renamed one.
/// One that the old snapshot has stays: someone else made it, and a load adopted it.
fn leave_out(objects: &mut Vec<Object>, targets: &[TableName], old: Option<&Project>) {
    let is_left_out = |object: &mut Object| {
        targets.contains(&object.name)
            && old.is_none_or(|old| {
                old.table_or_view(&object.name).is_none() && old.catalog.why_unreadable(&object.name).is_none()
            })
    };
    let left_out = listed(objects.extract_if(.., is_left_out).map(|object| object.name));
    if !left_out.is_empty() {
        warn(&format!("note: loads define these tables, so only `--targets` would add them: {left_out}"));
    }
}

/// The text that is to be replaced, and what it says if it can be read.
fn existing(config: &Config, path: &Path) -> Result<(String, Option<Project>), Failure> {
    if !path.is_file() {
        return Ok((String::new(), None));
    }
    let file = read_sql_file(path, Path::new(""), config.encoding, &mut Vec::new())
        .map_err(|message| Failure::Own(Exit::Usage, message.to_string()))?;
    let warning = format!(
        "warning: {} cannot be read as a snapshot, so the adopted targets and the types that it had are not kept",
        path.display()
    );
    Ok((file.text.clone(), Project::of_file(config.clone(), file).inspect_err(|_| warn(&warning)).ok()))
}
