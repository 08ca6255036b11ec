//! `snapshot`, against live databases.

use std::fs;
use std::path::Path;
use std::process::Command;

use crono::__private::pipeline_of;
use crono::pipeline::Options;
use crono_core::model::{Engine, Table, TableName, listed};
use crono_core::project::Project;

use crate::programs::servers::ServerDatabase;
use crate::programs::{Site, assert_contains, exits};
use crate::{checkout, crono, write};

fn snapshot(site: &Site, arguments: &str) -> Command {
    let mut command = crono(&site.path(""), &format!("snapshot {arguments}"));
    command.env("CRONO_URL", &site.url);
    command
}

fn written(site: &Site) -> String {
    fs::read_to_string(site.path("schema.sql")).unwrap()
}

/// Compiles the crate against its snapshot, and runs it on the database that this came from.
fn run_the_loads(site: &Site) -> Vec<String> {
    let compilation = crono_core::pipeline::compile(&site.path(""));
    let compiled = compilation.pipeline().unwrap_or_else(|errors| panic!("{}\n{}", listed(errors), written(site)));
    let (pipeline, mut warehouse) = (pipeline_of("test", compiled.clone()), site.connect());
    let report = site.runtime.block_on(pipeline.run(&mut warehouse, &Options::new())).unwrap();
    report.into_result().unwrap().into_iter().map(|load| load.name).collect()
}

pub fn compiles_the_example(site: &Site) {
    for file in
        ["crono.toml", "src/lib.rs", "src/loads.rs", "src/queries.rs", "loads/dim_offer.sql", "loads/price_list.sql"]
    {
        write(&site.path(""), file, &fs::read_to_string(checkout().join("example-pipeline").join(file)).unwrap());
    }
    site.stage_the_example();
    assert_contains(&exits(0, &mut snapshot(site, "")).out, &["Wrote 9 definitions"]);
    assert_contains(&exits(0, &mut crono(&site.path(""), "check")).out, &["Checked 9 loads"]);
    assert_eq!(run_the_loads(site).len(), 9);
    assert_eq!(site.rows("SELECT Quantity, LineTotal FROM dwh.FactOrderLines"), ["2|10"]);

    // What the run created is no drift, and neither are a checkout's line ends.
    write(&site.path(""), "schema.sql", &written(site).replace('\n', "\r\n"));
    assert_contains(&exits(0, &mut snapshot(site, "--check")).err.to_lowercase(), &["dwh.dimproduct"]);
    site.execute(&["ALTER TABLE staging.SalesOrderHeader ADD Weight int"]);
    let before = written(site);
    let diff = exits(5, &mut snapshot(site, "--check --schema staging")).out.to_lowercase();
    assert_contains(&diff, &["@@ create table [staging].[salesorderheader]", "\n+    [weight] int null,\n"]);
    assert_eq!(written(site), before);

    assert_contains(&exits(0, &mut snapshot(site, "--targets")).out, &["Wrote 17 definitions"]);
    assert_contains(&exits(0, &mut snapshot(site, "--check")).out, &["up to date"]);
    assert_eq!(run_the_loads(site).len(), 9);
}

pub fn leaves_out_environments(site: &Site) {
    let folder = site.path("");
    write(&folder, "crono.toml", &format!("loads = 'loads'\nengines = ['{}']", site.engine.key()));
    write(&folder, "loads/dim.sql", "MERGE dwh.Dim(Sid) SELECT #Id FROM src.T");
    write(&folder, "loads/view.sql", "CREATE VIEW mart.V AS SELECT Id FROM dwh.Dim");
    site.execute(&["CREATE SCHEMA src", "CREATE TABLE src.T (Id int NOT NULL)"]);
    exits(0, &mut snapshot(site, ""));
    run_the_loads(site);
    exits(0, &mut snapshot(site, "--check"));
    exits(0, &mut snapshot(site, "--targets"));
    let pipeline = pipeline_of("test", crono_core::pipeline::compile(&folder).pipeline().unwrap().clone());
    let mut warehouse = site.connect();
    site.runtime.block_on(pipeline.run(&mut warehouse, &Options::new().env("ann"))).unwrap().into_result().unwrap();
    drop(warehouse);
    exits(0, &mut snapshot(site, "--check"));
    site.execute(&["CREATE SCHEMA plain_ann", "CREATE TABLE plain_ann.T (Id int)"]);
    exits(5, &mut snapshot(site, "--check"));
}

pub fn the_tutorial_works(site: &Site) {
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let blocks: Vec<&str> = page.split("```").filter_map(|block| block.strip_prefix("tsql\n")).collect();
    let [tables, dimension, fact] = blocks[..] else { panic!("{blocks:?}") };
    site.execute(&tables.split("\nGO\n").collect::<Vec<_>>());
    let folder = site.path("");
    exits(0, &mut crono(&folder, &format!("init warehouse --engine {}", site.engine.key())));
    for name in ["crono.toml", "loads/dim_channel.sql"] {
        write(&folder, name, &fs::read_to_string(folder.join("warehouse").join(name)).unwrap());
    }
    exits(0, &mut snapshot(site, "--schema shop"));
    write(&folder, "loads/dim_customer.sql", dimension);
    write(&folder, "loads/fact_sales.sql", fact);
    assert_eq!(run_the_loads(site), ["dim_channel", "dim_customer", "fact_sales"]);

    site.execute(&["UPDATE shop.Customer SET City = 'York' WHERE CustomerID = 1"]);
    run_the_loads(site);
    let cities = "SELECT City, SaleID FROM dwh.DimCustomer c LEFT JOIN dwh.FactSales s ON s.CustomerSid = c.CustomerSid ORDER BY City";
    assert_eq!(site.rows(cities), ["Leeds|10", "Vigo|11", "York|NULL"]);
    assert_eq!(site.rows("SELECT Code FROM dwh.DimChannel ORDER BY Code"), ["shop", "web"]);
}

fn objects(engine: Engine) -> Vec<&'static str> {
    let own: &[&str] = match engine {
        Engine::SqlServer => &[
            "CREATE TYPE s.Code FROM varchar(8) NOT NULL",
            "CREATE TABLE s.Item (Id int IDENTITY PRIMARY KEY, Code s.Code NOT NULL UNIQUE, Price money NOT NULL DEFAULT 0,
                Twice AS Price * 2 PERSISTED, Odd sql_variant, Exact varchar(5) COLLATE Latin1_General_CS_AS)",
            "CREATE FUNCTION s.Plus(@a int, @b int) RETURNS bigint AS BEGIN RETURN @a + @b END",
        ],
        Engine::Postgres => &[
            "CREATE DOMAIN s.code AS varchar(8) NOT NULL",
            "CREATE TABLE s.Item (Id serial PRIMARY KEY, Code s.code UNIQUE, Price numeric(19,4) NOT NULL DEFAULT 0,
                Twice numeric(19,4) GENERATED ALWAYS AS (Price * 2) STORED, Odd jsonb, Loose numeric, Long varchar(9000))",
            "CREATE DOMAIN s.\"Mixed\" AS int; CREATE DOMAIN s.mixed AS text; CREATE TABLE s.both (a s.\"Mixed\", b s.mixed)",
            "CREATE FUNCTION s.plus(a integer, integer) RETURNS bigint RETURN a + $2",
            "CREATE TABLE s.\"ITEM\" (other int PRIMARY KEY); CREATE TABLE s.\"line\nbreak\" (a int)",
        ],
        Engine::Trino => unreachable!("Iceberg has none of these"),
        Engine::DuckDb => &["CREATE SEQUENCE s.ids; CREATE TABLE s.Item (Id int PRIMARY KEY DEFAULT nextval('s.ids'),
            Code varchar NOT NULL UNIQUE, Price decimal(19,4) NOT NULL DEFAULT 0, Twice decimal(19,4) AS (Price * 2), Odd int[])"],
    };
    let common = [
        "CREATE TABLE s.\"Order \"\"Line\"\"\" (\"No\" int NOT NULL, Item int NOT NULL REFERENCES s.Item (Id), PRIMARY KEY (Item, \"No\"))",
        "INSERT INTO s.Item (Code, Price) VALUES ('a', 2)",
        "CREATE VIEW s.Priced AS SELECT Id, Twice, Odd FROM s.Item",
    ];
    [&["CREATE SCHEMA s"], own, &common].concat()
}

fn described(table: &Table) -> String {
    let columns = table
        .columns
        .iter()
        .map(|column| format!("{} {} {} {:?}", column.name, column.ty, column.nullable, column.fill));
    let keys = table.indexes.iter().map(|key| format!("{:?}({})", key.kind, listed(&key.columns)));
    let parents = table
        .foreign_keys
        .iter()
        .map(|key| format!("{} -> {}({})", listed(&key.columns), key.parent, listed(&key.parent_columns)));
    columns.chain(keys).chain(parents).map(|line| line.to_lowercase() + "\n").collect()
}

pub fn has_every_kind_of_object(site: &Site) {
    site.execute(&objects(site.engine));
    write(&site.path(""), "crono.toml", &format!("loads = 'loads'\nengines = ['{}']", site.engine.key()));
    write(&site.path(""), "loads/z_dim.sql", "MERGE dwh.Dim SELECT #Id, Twice FROM s.Priced");
    let warnings = exits(0, &mut snapshot(site, "")).err;
    assert_eq!(
        warnings.matches("is left out").count(),
        if site.engine == Engine::Postgres { 2 } else { 0 },
        "{warnings}"
    );

    let project = Project::from_text("", &written(site)).unwrap();
    let table = |name| described(project.table_or_view(&TableName::new("s", name)).unwrap());
    let (code, money) = match site.engine {
        Engine::SqlServer => ("varchar(8)", "money"),
        Engine::Postgres => ("nvarchar(8)", "decimal(19,4)"),
        Engine::DuckDb | Engine::Trino => ("nvarchar(max)", "decimal(19,4)"),
    };
    let columns = format!(
        "id int false identity\ncode {code} false nothing\nprice {money} false default\ntwice {money} true computed\n"
    );
    assert_contains(&table("Item"), &[&columns, "primarykey(id)\nunique(code)\n"]);
    assert_contains(&table("Order \"Line\""), &["primarykey(item, no)\nitem -> s.item(id)\n"]);
    assert_contains(&table("Priced"), &[&format!("twice {money} true")]);
    if site.engine != Engine::DuckDb {
        assert_contains(&written(site).to_lowercase(), &["create type [s].[code] from", "[code] [s].[code] "]);
        write(&site.path(""), "loads/sum.sql", "MERGE dwh.Total SELECT #Id, s.Plus(Id, 4) Total FROM s.Item");
    }
    run_the_loads(site);
    assert_eq!(site.rows("SELECT Id, Twice FROM dwh.Dim"), ["1|4"]);

    // A view orders its readers after the loads of its tables, even through a schema that is left out.
    site.execute(&[
        "CREATE SCHEMA hidden",
        "CREATE VIEW hidden.Between1 AS SELECT Id FROM dwh.Dim",
        "CREATE VIEW s.Late AS SELECT Id FROM hidden.Between1",
    ]);
    write(&site.path(""), "loads/a_report.sql", "MERGE dwh.Report SELECT #Id FROM s.Late");
    exits(0, &mut snapshot(site, "--schema s"));
    assert_eq!(run_the_loads(site).last().unwrap(), "a_report");

    write(&site.path(""), "loads/odd.sql", "MERGE dwh.Odd SELECT #Id, Odd FROM s.Priced");
    assert_contains(&exits(1, &mut crono(&site.path(""), "check")).err, &["loads/odd.sql:1"]);
}

pub fn finds_the_tables_of_views(site: &Site) {
    let (schema, own) = (site.engine.inventory().default_schema, site.engine == Engine::SqlServer);
    let database = if own { site.rows("SELECT DB_NAME()").concat() + "." } else { String::new() };
    let lists = if own { "" } else { "WHERE ARRAY[Id] = ARRAY[(ARRAY[Id])[1]]" };
    let mut bare = "Item".to_owned();
    // A session on Trino has no schema of its own.
    if site.engine == Engine::Trino {
        site.execute(&[&format!("CREATE SCHEMA {schema}")]);
        bare = format!("{schema}.Item");
    }
    site.execute(&[
        "CREATE SCHEMA a",
        &format!("CREATE TABLE {schema}.Item (Id int); CREATE TABLE a.Item (Id int); CREATE TABLE a.Source (Id int)"),
        "CREATE SCHEMA r",
        &format!("CREATE VIEW r.Bare AS SELECT Id FROM {bare} {lists}"),
        &format!("CREATE VIEW r.Item AS SELECT Id FROM {database}{schema}.Item"),
        "ALTER TABLE a.Source ADD Other int",
    ]);
    write(&site.path(""), "crono.toml", &format!("loads = 'loads'\nengines = ['{}']", site.engine.key()));
    write(&site.path(""), "loads/a.sql", "MERGE dwh.A SELECT #Id FROM r.Item");
    write(&site.path(""), "loads/z.sql", &format!("MERGE [{schema}].Item SELECT #Id FROM a.Source"));
    exits(0, &mut snapshot(site, ""));
    let compilation = crono_core::pipeline::compile(&site.path(""));
    let loads = compilation.pipeline().unwrap().loads.iter().map(|load| &load.load.name);
    assert_eq!(listed(loads), "z, a", "{}", written(site));
    if site.engine == Engine::DuckDb {
        site.execute(&["CREATE TABLE a.plan (Id int)", "CREATE VIEW r.Plans AS SELECT Id FROM a.plan"]);
        exits(0, &mut snapshot(site, ""));
        assert_contains(&written(site), &["FROM [a].[plan]"]);
    }
    if site.engine == Engine::Postgres {
        assert_eq!(written(site).matches("FROM [public].[item]").count(), 2);
    }
}

pub fn keeps_the_types_that_a_user_gives(site: &Site) {
    site.execute(&["CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (id int, m mood, n numeric);
        INSERT INTO t VALUES (1, 'calm', 0.123456789012); CREATE VIEW v AS SELECT * FROM t"]);
    write(&site.path(""), "crono.toml", "loads = 'loads'\nengines = ['postgres']");
    write(&site.path(""), "loads/a.sql", "MERGE dwh.A SELECT #id, m, n FROM public.v");
    exits(0, &mut snapshot(site, ""));
    let edited = written(site).replace("FROM decimal(38,10)", "FROM decimal(38,12)");
    write(&site.path(""), "schema.sql", &(edited + "CREATE TYPE postgres.mood FROM nvarchar(10)"));
    exits(0, &mut snapshot(site, ""));
    run_the_loads(site);
    assert_eq!(site.rows("SELECT m, n FROM dwh.A"), ["calm|0.123456789012"]);
    exits(0, &mut snapshot(site, "--check"));
}

pub fn is_read_back_in_any_encoding(site: &Site) {
    site.execute(&["CREATE SCHEMA s; CREATE TABLE s.t (id int, año int); CREATE TABLE s.adopted (id int)"]);
    write(&site.path(""), "crono.toml", "loads = 'loads'\nencoding = 'windows-1252'");
    fs::create_dir_all(site.path("loads")).unwrap();
    fs::write(site.path("loads/a.sql"), b"MERGE s.adopted SELECT #id, a\xf1o FROM s.t").unwrap();
    fs::write(site.path("schema.sql"), b"CREATE TABLE s.adopted AS CLONE OF s.a\xf1o").unwrap();
    exits(0, &mut snapshot(site, ""));
    assert_contains(&written(site), &["año", "adopted"]);
    exits(0, &mut crono(&site.path(""), "check"));
    exits(0, &mut snapshot(site, "--check"));
}

pub fn leaves_out_keys_that_may_have_orphans(site: &Site) {
    let key = |column: &str| format!("ALTER TABLE s.child ADD FOREIGN KEY ({column}) REFERENCES s.parent (id)");
    site.execute(&[
        "CREATE SCHEMA s; CREATE TABLE s.parent (id int PRIMARY KEY); CREATE TABLE s.child (a int, b int, c int)",
        &key("a"),
        &(key("b") + " NOT VALID"),
    ]);
    if site.rows("SELECT 1 FROM pg_settings WHERE name = 'server_version_num' AND setting >= '18'").len() == 1 {
        site.execute(&[&(key("c") + " NOT ENFORCED")]);
    }
    write(&site.path(""), "crono.toml", "");
    exits(0, &mut snapshot(site, ""));
    assert_eq!(written(site).matches("REFERENCES").count(), 1, "{}", written(site));
}

pub fn a_failure_keeps_the_old_one(site: &Site) {
    let old = "CREATE TABLE s.Mine (Id int)";
    write(&site.path(""), "schema.sql", old);
    site.execute(&["CREATE SCHEMA s"]);
    fs::write(site.path("binary"), b"\0\x01").unwrap();
    write(&site.path(""), "typo/crono.toml", "loads = 'loads'");
    write(&site.path(""), "typo/loads/a.sql", "MERG dwh.A SELECT 1 #Id");
    let files = || fs::read_dir(site.path("")).unwrap().count();
    let before = files();
    for (code, arguments, expected) in [
        (5, "", "sees no source table"),
        (5, "--schema stagign", "a schema called `stagign`"),
        (2, "--schema a.b.c", "is no name"),
        (2, "--output .", "is a folder"),
        (2, "--output binary", "is not text"),
        (1, "--dir typo", "the load at loads/a.sql:1 cannot be read"),
        (2, "--url nonsense", "names no engine"),
        (1, "--output nowhere/schema.sql", "cannot write"),
        (5, "--check --output nowhere.sql", "cannot read"),
    ] {
        assert_contains(&exits(code, &mut snapshot(site, arguments)).err, &[expected]);
        assert_eq!((written(site).as_str(), files()), (old, before));
    }
}

pub fn takes_in_other_databases(site: &Site) {
    let other = site.runtime.block_on(ServerDatabase::create(site.engine, &site.url));
    let (folder, name): (&Path, _) = (&site.path(""), other.name.clone());
    site.execute(&[
        &format!("USE {name}"),
        "CREATE TABLE dbo.Item (Id int PRIMARY KEY); INSERT INTO dbo.Item VALUES (7)",
    ]);
    write(folder, "crono.toml", &format!("loads = 'loads'\n[aliases]\nerp = '{name}.dbo'"));
    write(folder, "loads/dim.sql", "MERGE dwh.Dim SELECT #Id FROM @@erp.Item");
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        exits(0, &mut snapshot(site, ""));
        exits(0, &mut snapshot(site, &format!("--check --schema {name}.dbo")));
        run_the_loads(site);
    }));
    site.runtime.block_on(other.remove());
    outcome.unwrap();
    assert_eq!(site.rows("SELECT Id FROM dwh.Dim"), ["7"]);
}
