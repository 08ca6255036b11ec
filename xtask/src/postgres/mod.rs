//! A throw-away PostgreSQL cluster on loopback, for as long as the tests run.

mod certificates;
mod installation;

use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use crate::programs;
use installation::Installation;

const URL_VARIABLE: &str = "CRONO_TEST_POSTGRES_URL";

/// Nothing here has to survive a crash.
const SETTINGS: &str = "\
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
fsync = off
synchronous_commit = off
full_page_writes = off
";

/// The memory of a small warehouse. The benchmark vacuums by itself, off the clock.
pub const FOR_BENCHMARKS: &str = "\
shared_buffers = 2GB
work_mem = 256MB
maintenance_work_mem = 512MB
max_wal_size = 16GB
checkpoint_timeout = 1h
autovacuum = off
jit = off
";

pub struct Cluster {
    /// Removes the cluster once its input closes, which it does however this program ends.
    keeper: Child,
}

impl Cluster {
    /// Starts one for the tests that `cargo` will run, unless they have a server or can have none.
    pub fn start_for(cargo: &mut Command, settings: &str) -> Result<Option<Self>> {
        if env::var_os(URL_VARIABLE).is_some_and(|url| !url.is_empty()) {
            return Ok(None);
        }
        let Some(installation) = Installation::find() else {
            programs::skip("PostgreSQL's tests", &format!("install PostgreSQL 15 or later, or set {URL_VARIABLE}"))?;
            return Ok(None);
        };
        // Not under the target folder, which the server's account may be unable to reach.
        let folder = tempfile::Builder::new().prefix("crono-postgres-").tempdir()?;
        let mut keeper = Command::new(env::current_exe()?);
        keeper.arg("keep-cluster").arg(folder.path()).stdin(Stdio::piped());
        // Out of reach of Ctrl-C.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut keeper, 0);
        let cluster = Self { keeper: keeper.spawn().context("cannot start the cluster's keeper")? };
        start(&installation, &folder.keep(), cargo, settings).context("cannot start a PostgreSQL cluster")?;
        Ok(Some(cluster))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes its input first.
        drop(self.keeper.wait());
    }
}

fn start(installation: &Installation, folder: &Path, cargo: &mut Command, more_settings: &str) -> Result<()> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
    // The machine's other users can reach the port too.
    let password = [0, 1].map(|_| format!("{:016x}", RandomState::new().hash_one(()))).concat();
    fs::write(folder.join("password"), &password)?;
    let mut settings = format!("{SETTINGS}{more_settings}port = {port}\n");
    if let Some(issuer) = certificates::create(folder)? {
        settings += certificates::SETTINGS;
        cargo.env("CRONO_TEST_POSTGRES_ISSUER", issuer);
    } else {
        programs::skip("The tests of TLS", "install openssl")?;
    }
    installation.hand_over(folder)?;

    let options =
        ["--username=crono", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync"];
    programs::output(installation.command("initdb", folder).args(options))?;
    fs::write(folder.join("data/postgresql.auto.conf"), settings)?;
    // The server would hold a pipe open for as long as it runs.
    let mut pg_ctl = installation.command("pg_ctl", folder);
    let status =
        programs::status(pg_ctl.args(["start", "--wait", "--log=log"]).stdin(Stdio::null()).stdout(Stdio::null()))?;
    ensure!(status.success(), "{}", fs::read_to_string(folder.join("log")).unwrap_or_default());
    cargo.env(URL_VARIABLE, format!("postgres://crono:{password}@127.0.0.1:{port}/postgres?sslmode=disable"));
    Ok(())
}

/// The keeper's work.
pub fn keep(folder: PathBuf) -> Result<()> {
    drop(io::copy(&mut io::stdin(), &mut io::sink()));
    if let Some(installation) = Installation::find().filter(|_| folder.join("data/postmaster.pid").exists()) {
        // If this fails, the server stops by itself once its files are gone.
        drop(installation.command("pg_ctl", &folder).args(["stop", "--wait", "--mode=immediate"]).output());
    }
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))
}
