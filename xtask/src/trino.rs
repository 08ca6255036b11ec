//! A throw-away Trino cluster on loopback, with an Iceberg catalog in a temporary folder.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::programs;
use crate::workspace::Workspace;

const VERSION: &str = "434";
const URL_VARIABLE: &str = "CRONO_TEST_TRINO_URL";
const PATIENCE: Duration = Duration::from_secs(300);

/// A cluster that lives for minutes starts faster without the optimizing compiler.
const JAVA_OPTIONS: [&str; 6] = [
    "-Xmx2G",
    "-XX:+UseG1GC",
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=512M",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djdk.attach.allowAttachSelf=true",
];

pub struct Cluster {
    pub url: String,
    nodes: Vec<Child>,
    folder: TempDir,
}

impl Cluster {
    /// Starts one node for a short selection of the tests that `cargo` will run, unless they have a cluster or can have none.
    pub fn start_for(workspace: &Workspace, cargo: &mut Command) -> Result<Option<Self>> {
        if env::var_os(URL_VARIABLE).is_some_and(|url| !url.is_empty()) {
            return Ok(None);
        }
        if !programs::is_installed("micromamba") {
            programs::skip("Trino's tests", &format!("install micromamba, or set {URL_VARIABLE}"))?;
            return Ok(None);
        }
        let cluster = Self::start(workspace, 0)?;
        cargo.env(URL_VARIABLE, &cluster.url).env("CRONO_TEST_TRINO_SHORT", "1");
        Ok(Some(cluster))
    }

    /// With no workers, the coordinator does their work.
    pub fn start(workspace: &Workspace, workers: usize) -> Result<Self> {
        let installation = workspace.cached(&format!("trino-{VERSION}"), install)?.join("env");
        let folder = tempfile::Builder::new().prefix("crono-trino-").tempdir()?;
        let (place, server) = (folder.path().to_owned(), installation.join("opt/trino-server"));
        fs::create_dir(place.join("catalog"))?;
        let catalog = "connector.name=iceberg\niceberg.catalog.type=TESTING_FILE_METASTORE";
        let catalog = format!("{catalog}\nhive.metastore.catalog.dir=file://{}/tables", place.display());
        fs::write(place.join("catalog/test.properties"), catalog)?;

        let listeners: Vec<TcpListener> =
            (0..=workers).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<Result<_, _>>()?;
        let ports: Vec<u16> = listeners.into_iter().map(|it| Ok(it.local_addr()?.port())).collect::<Result<_>>()?;
        let url = format!("trino://crono@127.0.0.1:{}/test?sslmode=disable", ports[0]);
        let mut cluster = Self { url, nodes: Vec::new(), folder };
        eprintln!("Starting Trino {VERSION}.");
        for (node, port) in ports.iter().enumerate() {
            let mut settings = format!(
                "coordinator={}\nnode.environment=test\nnode.id=node{node}\nnode.bind-ip=127.0.0.1\n\
                 node.internal-address=127.0.0.1\nhttp-server.http.port={port}\nhttp-server.log.enabled=false\n\
                 discovery.uri=http://127.0.0.1:{}\nplugin.dir={}/plugin\ncatalog.config-dir=catalog\n",
                node == 0,
                ports[0],
                server.display()
            );
            if node == 0 {
                settings += &format!("node-scheduler.include-coordinator={}\n", workers == 0);
                settings += &format!("query-manager.required-workers={}\n", workers.max(1));
            }
            fs::write(place.join(format!("{node}.properties")), settings)?;
            let log = File::create(place.join(format!("{node}.log")))?;
            let mut java = Command::new(installation.join("bin/java"));
            java.current_dir(&place).args(JAVA_OPTIONS).arg(format!("-Dconfig={node}.properties"));
            java.arg("-cp").arg(server.join("lib/*")).arg("io.trino.server.TrinoServer");
            cluster.nodes.push(java.stdout(log.try_clone()?).stderr(log).spawn().context("cannot start Trino")?);
        }
        cluster.wait_until_started()?;
        Ok(cluster)
    }

    fn wait_until_started(&mut self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        for (node, process) in self.nodes.iter_mut().enumerate() {
            loop {
                let log = fs::read_to_string(self.folder.path().join(format!("{node}.log")))?;
                if log.contains("SERVER STARTED") {
                    break;
                }
                let last = Vec::from_iter(log.lines().skip(log.lines().count().saturating_sub(40))).join("\n");
                ensure!(process.try_wait()?.is_none() && Instant::now() < deadline, "Trino did not start\n{last}");
                thread::sleep(Duration::from_millis(300));
            }
        }
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for node in &mut self.nodes {
            drop(node.kill().and_then(|()| node.wait()));
        }
    }
}

fn install(folder: &Path) -> Result<()> {
    ensure!(programs::is_installed("micromamba"), "Trino is installed with micromamba\nhelp: put `micromamba` on PATH");
    eprintln!("Installing Trino {VERSION} and Java from conda-forge.");
    let (mut micromamba, installation) = (Command::new("micromamba"), folder.join("env"));
    micromamba.args(["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"]).arg(&installation);
    programs::output(micromamba.arg(format!("trino-server={VERSION}")))?;
    // Each plugin slows the start, and only one is needed.
    for plugin in fs::read_dir(installation.join("opt/trino-server/plugin"))? {
        let path = plugin?.path();
        if !path.ends_with("iceberg") {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}
