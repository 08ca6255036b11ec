//! `crono init`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use crono::__private::Output;
use crono_core::model::Engine;

use crate::failure::Failure;

#[derive(Args)]
pub struct Arguments {
    /// The new crate's folder, which gives it its name
    dir: PathBuf,
    /// sqlserver, postgres or duckdb
    #[arg(long, default_value = "sqlserver", value_parser = engine)]
    engine: Engine,
    /// Take Crono from this git repository, in place of the registry
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Take Crono from this checkout
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

/// Cargo refuses these as a binary's name, or would confuse them with a dependency.
const RESERVED: &[&str] = &["build", "deps", "examples", "incremental", "crono", "crono-core", "crono-macros"];

const DUCKDB_FEATURES: &str = r#"
# The first build downloads DuckDB's library, which `cargo run` and `cargo test` then find.
# If you are offline, set DUCKDB_LIB_DIR to a folder that holds the library.
[features]
# To ship one file, compile DuckDB into the program, which takes a long time:
#     cargo build --release --features bundled
bundled = ["crono/duckdb-bundled"]
"#;

/// `init` prints this in advance, because the errors of a failed download and of a missing library name no way out.
const DUCKDB_NOTE: &str = "
The first build downloads DuckDB's library. If you are offline, set DUCKDB_LIB_DIR to a folder that holds it.
To run the program without Cargo, build it as one file with `cargo build --release --features bundled`.
";

fn engine(key: &str) -> Result<Engine, &'static str> {
    Engine::from_key(key).ok_or("write `sqlserver`, `postgres`, `duckdb` or `trino`")
}

pub fn run(arguments: &Arguments, output: &Output) -> Result<(), Failure> {
    let Arguments { dir, engine, .. } = arguments;
    let name = package_name(dir)?;
    let (features, note, url) = match engine {
        Engine::SqlServer => ("", "", "sqlserver://user:password@host/database"),
        Engine::Postgres => ("", "", "postgres://user:password@host/database"),
        Engine::Trino => ("", "", "trino://user:password@host/catalog"),
        Engine::DuckDb => (DUCKDB_FEATURES, DUCKDB_NOTE, "duckdb:warehouse.duckdb"),
    };
    let manifest = format!(
        include_str!("../template/manifest.txt"),
        name = name,
        engine = engine.key(),
        features = features,
        crono = source(arguments, "")?,
        crono_core = source(arguments, "crono-core")?,
    );
    let files = [
        ("Cargo.toml", &*manifest),
        ("crono.toml", &format!(include_str!("../template/crono.toml"), engine = engine.key())),
        ("schema.sql", include_str!("../template/schema.sql")),
        ("loads/dim_channel.sql", include_str!("../template/dim_channel.sql")),
        ("build.rs", "fn main() {\n    crono_core::build()\n}\n"),
        ("src/main.rs", "fn main() -> std::process::ExitCode {\n    crono::pipeline!().cli()\n}\n"),
    ];
    if let Some(path) = files.iter().map(|(file, _)| dir.join(file)).find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::usage(
            format!("{} exists already, so nothing was written", path.display()),
            "name a new folder",
        ));
    }
    let ignored = (!dir.join(".gitignore").exists()).then_some((".gitignore", "/target\n*.duckdb\n*.duckdb.wal\n"));
    for (file, text) in files.into_iter().chain(ignored) {
        let path = dir.join(file);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text));
        written.map_err(|error| Failure::file("write", &path, &error))?;
    }
    output.write(&format!(
        "Created the pipeline `{name}` in {}. In that folder:\n\n\
         \x20   export CRONO_URL='{url}'\n\
         \x20   cargo run -- run    # runs the first load, which creates dwh.DimChannel\n\
         \x20   crono snapshot      # writes your tables to schema.sql, for your own loads\n{note}",
        dir.display()
    ));
    Ok(())
}

fn package_name(dir: &Path) -> Result<String, Failure> {
    let path = dir.canonicalize().unwrap_or_else(|_| dir.to_owned());
    let folder = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) && !RESERVED.contains(&&*name.replace('_', "-")) {
        return Ok(name);
    }
    let cause = format!("the folder `{}` makes no name for a crate", dir.display());
    Err(Failure::usage(cause, "name one that starts with a letter, such as `warehouse`"))
}

/// Where Cargo finds the crate that a checkout has in `folder`.
fn source(arguments: &Arguments, folder: &str) -> Result<String, Failure> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let Some(checkout) = &arguments.path else {
        return Ok(match &arguments.git {
            Some(url) => format!("git = {}", quoted(url)),
            None => format!("version = {}", quoted(env!("CARGO_PKG_VERSION"))),
        });
    };
    let path = std::path::absolute(checkout.join(folder)).ok().filter(|path| path.join("Cargo.toml").exists());
    let path = path.as_deref().and_then(Path::to_str).ok_or_else(|| {
        Failure::usage(
            format!("{} is no checkout of Crono", checkout.display()),
            "name the folder that holds `crono-core`",
        )
    })?;
    Ok(format!("path = {}", quoted(path.trim_end_matches(['/', '\\']))))
}
