//! Getting DuckDB's library, which takes seconds to fetch and many minutes to compile.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use sha2::{Digest, Sha512};

use crate::programs;
use crate::workspace::Workspace;

/// Holds the release of DuckDB that the `duckdb` crate binds. Change the two together.
const NPM_VERSION: &str = "2.0.0-r.1";

pub enum Library {
    Folder(PathBuf),
    /// The `duckdb` crate's build script fetches it.
    CrateDownload,
}

impl Library {
    pub fn get(workspace: &Workspace) -> Result<Self> {
        if let Some(folder) = env::var_os("DUCKDB_LIB_DIR").filter(|folder| !folder.is_empty()) {
            // Build scripts and tests each run in a directory of their own.
            let folder = path::absolute(folder)?;
            ensure!(
                folder.join(file_name()).exists(),
                "DUCKDB_LIB_DIR is {}, which has no {}\nhelp: correct the variable, or unset it to have the library fetched",
                folder.display(),
                file_name(),
            );
            return Ok(Self::Folder(folder));
        }
        let Some(package) = NpmPackage::for_this_platform() else { return Ok(Self::CrateDownload) };
        let name = format!("duckdb-{NPM_VERSION}-{}", package.platform);
        if !workspace.cache.join(&name).exists() && !programs::is_installed("npm") {
            eprintln!("npm is not installed, so the `duckdb` crate will download DuckDB's library itself.");
            return Ok(Self::CrateDownload);
        }
        let folder = workspace.cached(&name, |folder| package.fetch(folder)).context(
            "cannot get DuckDB's library from npm (to use a copy of your own, set DUCKDB_LIB_DIR to its folder)",
        )?;
        Ok(Self::Folder(folder))
    }

    /// A cargo command whose programs link and find the library.
    pub fn cargo(&self, workspace: &Workspace, command: &str) -> Result<Command> {
        let mut cargo = workspace.cargo(command);
        // Unqualified, they mean those features of each selected package, so `--package` works too.
        cargo.args(["--features", "duckdb,postgres,trino"]);
        match self {
            Self::Folder(folder) => {
                let variable = match OS {
                    "windows" => "PATH",
                    "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
                    _ => "LD_LIBRARY_PATH",
                };
                let inherited = env::var_os(variable).filter(|paths| !paths.is_empty());
                let paths = [folder.clone()].into_iter().chain(inherited.iter().flat_map(env::split_paths));
                cargo.env("DUCKDB_LIB_DIR", folder).env(variable, env::join_paths(paths)?)
            }
            Self::CrateDownload => cargo.env_remove("DUCKDB_LIB_DIR"),
        };
        Ok(cargo)
    }
}

fn file_name() -> String {
    format!("{DLL_PREFIX}duckdb{DLL_SUFFIX}")
}

/// DuckDB's own package for one platform.
struct NpmPackage {
    platform: &'static str,
    /// As `npm view PACKAGE dist.integrity` prints it.
    integrity: &'static str,
}

impl NpmPackage {
    /// Windows links against an import library, so there the crate's download is used.
    fn for_this_platform() -> Option<Self> {
        let (platform, integrity) = match (OS, ARCH) {
            ("linux", "x86_64") => (
                "linux-x64",
                "sha512-0VdXZQlCnD6oWwJABkp3ihZGBic/6Ora4PQekHv9jwa4Fe2OVcgm0hGtn6yyNGhURVDzZllMITEF98zdo6ussQ==",
            ),
            ("linux", "aarch64") => (
                "linux-arm64",
                "sha512-V+oOWVY8qq7t5Uh+j8Hf+iwb4pLx2GsxAso1oGBP7ubf38QN1FGoPclJ8ByZob+ZcLdSDgwlS7QUbMB9pnCi2A==",
            ),
            ("macos", "x86_64") => (
                "darwin-x64",
                "sha512-mkPKjf7YR6xk8r5nVyHYjbybrQxMW+mfXJwl2otSKi8bireJV+xaOodyxqzP2cqPB95rpIg1owfYjFfUyLi7NQ==",
            ),
            ("macos", "aarch64") => (
                "darwin-arm64",
                "sha512-vay0TmtEaUM7Dm7z1nXlxy2KOcwlY3Xq+wAHRbkuOYmJu//qjcZBT7ijT4qE6m5qGyuLSOiq3w36ShCYApL4yg==",
            ),
            _ => return None,
        };
        Some(Self { platform, integrity })
    }

    fn fetch(&self, folder: &Path) -> Result<()> {
        let package = format!("@duckdb/node-bindings-{}@{NPM_VERSION}", self.platform);
        eprintln!("Fetching DuckDB's library from the npm package {package}.");
        let download = tempfile::tempdir_in(folder)?;
        let printed = programs::output(Command::new("npm").args(["pack", &package]).current_dir(&download))?;
        let archive = download.path().join(printed.lines().last().context("`npm pack` named no file")?);
        self.unpack(&fs::read(&archive).with_context(|| format!("cannot read {}", archive.display()))?, folder)
    }

    fn unpack(&self, archive: &[u8], folder: &Path) -> Result<()> {
        let found = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(archive)));
        ensure!(found == self.integrity, "the package's checksum is {found}, and should be {}", self.integrity);
        let wanted = Path::new("package").join(file_name());
        for entry in tar::Archive::new(GzDecoder::new(archive)).entries()? {
            let mut entry = entry?;
            if entry.path()? == wanted {
                entry.unpack(folder.join(file_name()))?;
                return Ok(());
            }
        }
        bail!("the package has no {}", wanted.display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_with_another_checksum_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let package = NpmPackage { platform: "linux-x64", integrity: "sha512-pinned" };
        let error = package.unpack(b"something else", folder.path()).unwrap_err();
        assert!(error.to_string().ends_with("should be sha512-pinned"), "{error}");
    }
}
