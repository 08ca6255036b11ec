//! Scripts and folders as SQL Server's tools write them.

use std::fs;

use crono_core::model::{Fill, listed};
use crono_core::project::Project;

use super::{columns, errors, folder, open, table_names};
use crate::{assert_mentions, compile};

pub const STUDIO: &str = include_str!("studio.sql");

#[test]
fn management_studio_script_is_read_in_each_encoding() {
    let windows = format!("\u{feff}{}", STUDIO.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [STUDIO.as_bytes(), &wide] {
        let project = open(&folder(&[("crono.toml", b"database = 'Shop'"), ("schema.sql", bytes)])).unwrap();
        assert_eq!(table_names(&project), "Sales.Client, Sales.Línea");
        assert_eq!(listed(project.catalog.views().iter().map(|view| &view.name)), "Sales.Named, dbo.Lines");
        let [client, line] = project.catalog.tables()[..] else { unreachable!() };
        assert_eq!(
            columns(client),
            "ID int, Name nvarchar(40), Active bit, Login nvarchar(128), Mail varchar(80)?, Card char(16)?, \
             Photo varbinary(max)?, Survey xml?, Node hierarchyid?, Site geography?, Depth smallint?, \
             Since datetime2(7), Until datetime2(7)"
        );
        assert_eq!(
            columns(line),
            "ID int, ClientID int, Day date, Units smallint, Price money, Total money, Code varchar(13), Note varchar(50)"
        );
        let keys = |at: usize| {
            let indexes = project.catalog.tables()[at].indexes.iter();
            listed(indexes.map(|index| format!("{:?}({})", index.kind, listed(&index.columns))))
        };
        assert_eq!([keys(0), keys(1)], ["PrimaryKey(ID)", "NonUnique(ClientID), Unique(Day, ID)"]);
        assert_eq!([client.columns[2].fill, client.columns[11].fill], [Fill::Default, Fill::Computed]);
        assert_eq!(line.foreign_keys[0].parent, client.name);
    }
}

#[test]
fn defaults_and_generated_columns_fill_themselves() {
    let project = Project::from_text("database = 'Shop'", STUDIO).unwrap();
    assert_eq!(errors(&project, "INSERT Sales.Client (Name, Login) VALUES ('a', 'b')"), "");
    assert_mentions(&errors(&project, "INSERT Sales.Client (Name) VALUES ('a')"), &["Login", "does not fill"]);
    let computed = "MERGE UPDATE Sales.Línea SELECT #ID, Price Total FROM dbo.Lines";
    assert_mentions(&errors(&project, computed), &["filled by the database"]);

    let load = compile(&project, "MERGE UPDATE Sales.Línea SELECT #ID, Total Price FROM dbo.Lines").load.unwrap();
    assert!(!columns(&load.target().unwrap().table).contains("Total"), "upkeep would add it as a stored column");
}

#[test]
fn star_leaves_hidden_columns_out() {
    let text = "CREATE TABLE T (K int, S datetime2 GENERATED ALWAYS AS ROW START HIDDEN NOT NULL)";
    let project = Project::from_text("", text).unwrap();
    let loaded = |text| listed(&compile(&project, text).load.unwrap().outputs[0].maintained().unwrap().loaded_columns);
    assert_eq!(loaded("INSERT ALL d.U SELECT * FROM T"), "K");
    assert_eq!(loaded("INSERT ALL d.U SELECT *, S FROM T FILTER (K > 0)"), "K, S");
}

#[test]
fn mistyped_table_is_never_passed_over() {
    let mistakes = [
        "CREAT TABLE B (x int)",
        "CREATE TALBE B (x int)",
        "CREATE B (x int)",
        "CREATETABLE B (x int)",
        "TABLE B (x int)",
        "CREATE TABLE (x int)",
        "CREATE TABLE B x int)",
        "CREATE TABLE Order Line (x int)",
        "CREATE TABLE [B (x int)",
        "ALTER TABLE order-line ADD x int",
        "ALTER TABEL A ADD c int",
        "ALTER A ADD c int",
        ":r missing.sql",
    ];
    let before =
        ["", "GO", "SET NOCOUNT ON", "PRINT 'a'", "GRANT SELECT ON A TO b", "IF 1 = 0 RETURN\nGO", ":setvar a b"];
    for (mistake, before) in mistakes.iter().flat_map(|mistake| before.map(|before| (mistake, before))) {
        let text = format!("CREATE TABLE A (x int)\n{before}\n{mistake}\nGO\n");
        let line = format!("schema.sql:{}:", 3 + before.matches('\n').count());
        assert_mentions(&Project::from_text("", &text).expect_err(&text), &[&line, "^"]);
    }
}

#[test]
fn a_script_may_drop_or_guard_what_it_repeats() {
    let text = "CREATE TABLE A (x int PRIMARY KEY) DROP TABLE A CREATE TABLE A (y int)
        IF OBJECT_ID('A') IS NULL CREATE TABLE A (z int)
        IF COL_LENGTH('A', 'y') IS NULL ALTER TABLE A ADD y bit
        CREATE TABLE Odd (Index nvarchar(max), Period int, Hidden bit, Go date)";
    let project = Project::from_text("", text).unwrap();
    let tables: Vec<String> = project.catalog.tables().into_iter().map(columns).collect();
    assert_eq!(tables, ["y int?", "Index nvarchar(max)?, Period int?, Hidden bit?, Go date?"]);
}

#[test]
fn included_files_keep_the_database_and_are_tracked() {
    let folder = folder(&[
        ("schema.sql", b":setvar Part tables\nUSE Erp\n:r .\\$(Part)\\a.sql\nCREATE TABLE B (x int)"),
        ("tables/a.sql", b":r \"..\\schema.sql\"\nCREATE TABLE A (x int)"),
    ]);
    for _ in 0..2 {
        let opened = Project::open(&folder.path().join("crono.toml"), false);
        assert_eq!(table_names(&opened.project.unwrap()), "Erp.dbo.A, Erp.dbo.B");
        assert!(opened.files.contains(&folder.path().join("tables/a.sql")));
    }
    fs::write(folder.path().join("tables/a.sql"), "\n:setvar a b\n\nCREATE TABLE A (x)").unwrap();
    assert_mentions(&errors(&open(&folder).unwrap(), "MERGE T SELECT #x FROM A"), &["a.sql:4)"]);
}

#[test]
fn variables_need_a_value_only_where_a_load_goes() {
    let project = Project::from_text("", "CREATE TABLE A (x int) USE $(Erp) CREATE TABLE B (x int)").unwrap();
    assert_eq!(errors(&project, "MERGE T SELECT #x FROM A"), "");
    assert_mentions(&errors(&project, "MERGE T SELECT #x FROM B"), &["`$(Erp)`", ":setvar"]);

    let growing = format!(":setvar V {}\nPRINT '{}'", "x".repeat(100_000), "$(V)".repeat(100_000));
    assert_mentions(&Project::from_text("", &growing).unwrap_err(), &["larger than 32 MB"]);
}

#[test]
fn ssdt_folder_is_read_without_its_output_and_deployment_scripts() {
    let table: &[u8] = b"CREATE TABLE [dbo].[A] ([x] [dbo].[Code] NOT NULL);\r\nGO\r\n";
    let project_file = br#"<Project><ItemGroup>
        <Build Include="dbo\Tables\A.sql" /> <!-- <None Include="dbo\Tables\A.sql" /> -->
        <PreDeploy Include="Script.PreDeployment.sql" /> <PostDeploy Include="Scripts\After.sql" />
        <None Include="Scripts\Seed\**\*.sql" />
        <SqlCmdVariable Include="Erp"><DefaultValue>Ledger</DefaultValue></SqlCmdVariable>
        </ItemGroup></Project>"#;
    let folder = folder(&[
        ("crono.toml", b"snapshot = 'db'"),
        ("db/Shop.sqlproj", project_file),
        ("db/bin/Debug/Shop_Create.sql", table),
        ("db/obj/Debug/Shop.sql", table),
        ("db/Script.PreDeployment.sql", table),
        ("db/Scripts/After.sql", b":r .\\Seed\\A.sql"),
        ("db/Scripts/Seed/A.sql", table),
        ("db/dbo/Tables/A.sql", table),
        ("db/dbo/bin/B.sql", b"CREATE TABLE [$(Erp)].dbo.B (y int)"),
        ("db/dbo/User Defined Types/Code.sql", b"CREATE TYPE [dbo].[Code]\r\n    FROM CHAR (3) NULL;"),
    ]);
    let project = open(&folder).unwrap();
    assert_eq!(table_names(&project), "dbo.A, Ledger.dbo.B");
    assert_eq!(columns(project.catalog.tables()[0]), "x char(3)");
}

#[test]
fn script_cut_anywhere_is_read_or_gives_a_line() {
    for (at, _) in STUDIO.char_indices().step_by(97) {
        for error in [&STUDIO[..at], &STUDIO[at..]].map(|text| Project::from_text("", text).err()).iter().flatten() {
            let error = error.to_string();
            assert!(error.contains("schema.sql:") && !error.contains("bug in Crono"), "{error}");
        }
    }
}

#[test]
fn a_vector_is_a_type_that_only_its_users_miss() {
    let project =
        Project::from_text("", "CREATE TABLE T (K int, A VECTOR(3, float16) NULL, B [sys].[vector](3))").unwrap();
    assert_eq!(project.catalog.notes(&project.catalog.tables()[0].name).unwrap().gaps.len(), 2);
}

#[test]
fn files_are_included_only_so_deep() {
    let texts: Vec<_> = (0..200).map(|number| (format!("{number}.sql"), format!(":r {}.sql", number + 1))).collect();
    let mut files: Vec<(&str, &[u8])> = texts.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    files.push(("schema.sql", b":r 0.sql"));
    assert_mentions(&open(&folder(&files)).unwrap_err(), &["`:r` is nested more than"]);
}

#[test]
fn columns_are_dropped_among_constraints() {
    for list in [
        "CONSTRAINT df, COLUMN v, w",
        "df, ck, COLUMN v, COLUMN IF EXISTS w",
        "COLUMN v, w, CONSTRAINT IF EXISTS pk WITH (ONLINE = ON), k",
        "PERIOD FOR SYSTEM_TIME, COLUMN v, w",
    ] {
        let text = format!("CREATE TABLE B (k int, v int, w int) ALTER TABLE B DROP {list}");
        assert_eq!(columns(Project::from_text("", &text).unwrap().catalog.tables()[0]), "k int?", "{list}");
    }
}

#[test]
fn a_schema_holds_the_tables_of_its_statement() {
    let text = "CREATE SCHEMA s AUTHORIZATION dbo CREATE TABLE A (x int PRIMARY KEY) GRANT SELECT ON A TO u
        CREATE TABLE B (x int) CREATE TABLE t.C (x int); CREATE TABLE D (x int)
        CREATE SCHEMA u\nGO\nCREATE TABLE E (x int) ALTER AUTHORIZATION ON E TO u";
    let project = Project::from_text("", text).unwrap();
    assert_eq!(table_names(&project), "s.A, s.B, t.C, dbo.D, dbo.E");
    assert!(project.catalog.tables()[0].primary_key().is_some());
}

#[test]
fn a_load_may_use_the_variables_of_the_snapshot() {
    let snapshot = ":setvar Staging Landing\nCREATE TABLE [$(Staging)].dbo.Item (Id int NOT NULL)";
    let project = Project::from_text("", snapshot).unwrap();
    let program = |database| {
        compile(&project, &format!("MERGE dwh.Item SELECT #Id FROM {database}.dbo.Item")).load.unwrap().programs
    };
    assert_eq!(program("[$(Staging)]"), program("Landing"));
    let tagged = |tag| {
        compile(&project, &format!("MERGE dwh.Item SELECT #Id, '{tag}' Tag FROM Landing.dbo.Item"))
            .load
            .unwrap()
            .programs
    };
    assert_eq!(tagged("in $(Staging)"), tagged("in Landing"));
    for (target, words) in
        [("[$(Other)].Item", "has no value"), ("dwh.Item_$(Staging)", "brackets"), ("$(Staging).Item", "brackets")]
    {
        assert_mentions(&errors(&project, &format!("MERGE {target} SELECT #Id FROM Landing.dbo.Item")), &[words]);
    }
}
