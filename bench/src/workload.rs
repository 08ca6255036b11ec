//! The seeded sources. Each row is a function of its slot, and of how many rounds of churn have passed.

use anyhow::{Context, Result};
use crono::__private::create_table;
use crono_core::model::{Engine, Table, TableName, listed};
use crono_core::project::Project;

use crate::site::Site;

const SEED: u64 = 20_260_131;
pub const LOOKUPS: [(&str, u64); 4] = [("Buyer", 100_000), ("Product", 10_000), ("Store", 500), ("Day", 3650)];

pub struct Workload {
    /// As the loads' names begin.
    pub name: &'static str,
    pub source: &'static str,
    /// These are the target's columns, without its key `Id`.
    pub columns: &'static [&'static str],
    /// Of `id`, of its hash `h`, and of `edits`.
    values: fn(Engine) -> String,
    has_lookups: bool,
}

pub const DIMENSION: Workload = Workload {
    name: "Dimension",
    source: "Customer",
    columns: &["Code", "Name", "Email", "City", "Segment", "Score", "Balance", "Born", "Seen", "Active", "Notes"],
    values: |engine| {
        let [id, name, house, edits, h, city, order] =
            ["id", "h % 99991", "h % 613", "edits", "h", "h % 1999", "h % 65537"]
                .map(|number| format!("CAST({number} AS varchar(20))"));
        format!(
            "id, concat('C-', {id}), concat('Customer ', {name}, ' of house ', {house}, ' rev ', {edits}),
             CASE WHEN h % 10 > 0 THEN concat('user', {h}, '@example.com') END, concat('City ', {city}), h % 12,
             CASE WHEN h % 7 > 0 THEN CAST(h % 100003 AS double precision) * 0.125 END, (h % 10000019 + edits) * 0.0001,
             CASE WHEN h % 5 > 0 THEN CAST({} AS date) END, {}, CAST(CAST(h % 2 AS int) AS {}),
             CASE WHEN h % 10 > 6 THEN concat('Asked about order ', {order}, ', and was called back') END",
            later(engine, "h % 15000 * 86400"),
            later(engine, "h % 1000000007"),
            if engine == Engine::SqlServer { "bit" } else { "boolean" },
        )
    },
    has_lookups: false,
};

pub const FACT: Workload = Workload {
    name: "Fact",
    source: "Sale",
    columns: &["BuyerSid", "ProductSid", "StoreSid", "DaySid", "Quantity", "Amount", "Discount"],
    values: |_| {
        let keys = listed(LOOKUPS.iter().zip(1..).map(|((_, rows), salt)| format!("(h * {salt} % 1000003) % {rows}")));
        format!(
            "id, {keys}, h % 9 + edits, (h % 10000019 + edits) * 0.0001, CASE WHEN h % 4 = 0 THEN h % 997 * 0.01 END"
        )
    },
    has_lookups: true,
};

#[derive(Clone, Copy, Default)]
pub struct State {
    pub rows: u64,
    /// Each gives the rows another order. With none they are in key order.
    pub shuffles: u64,
    pub lacks_key: bool,
    /// Each changes 1% of the rows, removes 0.5% and adds as many.
    pub small_churns: u64,
    /// Each large churn changes 25% of the rows, removes 12.5% and adds as many.
    pub large_churns: u64,
    /// Is added to every key.
    pub offset: u64,
}

pub fn project(settings: &str) -> Result<Project> {
    let config = include_str!("../crono.toml").replace("[audit]", &format!("[audit]\n{settings}"));
    Project::from_text(&config, include_str!("../schema.sql")).map_err(anyhow::Error::msg)
}

/// The query for the numbers `n` from 0.
pub fn numbers(engine: Engine, count: u64) -> String {
    match engine {
        Engine::SqlServer => {
            let digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";
            let tables = listed((0..=count.ilog10()).map(|place| format!("{digits} AS d{place} (d)")));
            format!("SELECT TOP ({count}) ROW_NUMBER() OVER (ORDER BY (SELECT 1)) - 1 AS n FROM {tables}")
        }
        // A sequence has at most 10,000 elements.
        Engine::Trino => format!(
            "SELECT high * 10000 + low AS n FROM UNNEST(sequence(0, {})) AS h (high), UNNEST(sequence(0, 9999)) AS l (low)
             WHERE high * 10000 + low < {count}",
            count / 10_000
        ),
        Engine::DuckDb | Engine::Postgres => {
            format!("SELECT CAST(n AS bigint) AS n FROM generate_series(0, {}) AS g (n)", count - 1)
        }
    }
}

pub fn scrambled(number: &str) -> String {
    format!("((({number} + {SEED}) * 48271 % 2147483647) * (({number} + 7) * 16807 % 2147483629) % 2147483647)")
}

pub fn later(engine: Engine, seconds: &str) -> String {
    match engine {
        Engine::SqlServer => format!("DATEADD(second, {seconds}, CAST('1980-01-01' AS datetime2))"),
        Engine::Trino => format!("date_add('second', {seconds}, TIMESTAMP '1980-01-01 00:00:00')"),
        Engine::DuckDb | Engine::Postgres => format!("TIMESTAMP '1980-01-01' + ({seconds}) * INTERVAL '1 second'"),
    }
}

/// Makes a table of the snapshot anew. Its keys come after its rows, which is faster.
pub async fn fill(site: &mut Site, name: &TableName, rows: &str, with_keys: bool) -> Result<()> {
    let table = project("")?.catalog.table(name).cloned().context("the snapshot lacks a table")?;
    site.execute(&format!("DROP TABLE IF EXISTS {name}")).await?;
    // Iceberg enforces no key.
    let with_keys = with_keys && site.engine != Engine::Trino;
    let bare = Table { indexes: Vec::new(), ..table.clone() };
    create_table(site.warehouse().await?, if table.indexes.len() > 1 && with_keys { &table } else { &bare }).await?;
    site.execute(&format!("INSERT INTO {name} {rows}")).await?;
    if let Some(key) = table.primary_key().filter(|_| table.indexes.len() == 1 && with_keys) {
        site.execute(&format!("ALTER TABLE {name} ADD PRIMARY KEY ({})", listed(key))).await?;
    }
    site.rest(&[&name.to_string()]).await
}

impl Workload {
    /// The query of its loads.
    pub fn query(&self) -> String {
        let join = |(name, _): &(&str, u64)| format!(" JOIN src.{name} ON {name}.{name}Id = {}.{name}Id", self.source);
        let joins: String = LOOKUPS.iter().filter(|_| self.has_lookups).map(join).collect();
        format!("SELECT Id, {} FROM src.{}{joins}", listed(self.columns), self.source)
    }

    pub async fn fill_lookups(&self, site: &mut Site, with_keys: bool) -> Result<()> {
        for (name, rows) in LOOKUPS.into_iter().filter(|_| self.has_lookups) {
            let rows = format!("SELECT n + 1000, n FROM ({}) AS numbers", numbers(site.engine, rows));
            fill(site, &TableName::new("src", name), &rows, with_keys).await?;
        }
        Ok(())
    }

    pub async fn fill(&self, site: &mut Site, state: State) -> Result<()> {
        let State { rows, small_churns, large_churns, offset, .. } = state;
        // Of 200 classes of slots, each small churn replaces one more and edits two more.
        let times = |first: u64, small: u64, large: u64| {
            format!(
                "(CASE WHEN small >= {first} AND small < {} THEN 1 ELSE 0 END + CASE WHEN large >= {first} AND large < {} THEN {large_churns} ELSE 0 END)",
                first + small * small_churns,
                first + large,
            )
        };
        let classes = format!(
            "SELECT n, {} % 200 AS small, {} % 200 AS large FROM ({}) AS numbers",
            scrambled("n"),
            scrambled("n * 3 + 1"),
            numbers(site.engine, rows)
        );
        let ids = format!(
            "SELECT {offset} + n + {rows} * {} AS id, {} AS edits FROM ({classes}) AS classes",
            times(0, 1, 25),
            times(100, 2, 50)
        );
        let order = match state.shuffles {
            0 => "id".to_owned(),
            shuffles => format!("{}, id", scrambled(&format!("id + {}", shuffles * 1_000_003))),
        };
        let rows = format!(
            "SELECT {} FROM (SELECT id, edits, {} AS h FROM ({ids}) AS ids ORDER BY {order}{}) AS seeded",
            (self.values)(site.engine),
            scrambled("id"),
            if site.engine == Engine::SqlServer { " OFFSET 0 ROWS" } else { "" },
        );
        fill(site, &TableName::new("src", self.source), &rows, !state.lacks_key).await
    }
}
