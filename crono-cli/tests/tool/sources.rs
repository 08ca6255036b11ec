//! `crono snapshot --source`.

use std::fs;

use crate::programs::{Site, assert_contains, exits};
use crate::{crono, write};

pub fn a_database_is_written_beside_the_rest(site: &Site) {
    let (folder, read) = (site.path(""), || fs::read_to_string(site.path("schema.sql")).unwrap());
    site.execute(&["CREATE SCHEMA shop", "CREATE TABLE shop.item (id int NOT NULL PRIMARY KEY, price decimal(8,2))"]);
    let config = format!("loads = 'loads'\n[sources.erp]\nkind = '{}'\nschemas = ['erp.shop']", site.engine.key());
    write(&folder, "crono.toml", &config);
    write(&folder, "schema.sql", "USE other;\nCREATE TABLE own.T (Id int); -- mine\n");
    write(&folder, "loads/item.sql", "MERGE dwh.Item SELECT #id, price FROM erp.shop.item");
    let snapshot = |flags: &str| {
        let mut command = crono(&folder, &format!("snapshot {flags}"));
        command.env("CRONO_SOURCE_ERP", &site.url).env("CRONO_URL", &site.url);
        command
    };
    assert_contains(&exits(0, &mut snapshot("--source erp")).out, &["Wrote 1 table of `erp`"]);
    assert_contains(&read(), &["CREATE TABLE [erp].[shop].[item] (", "PRIMARY KEY ([id])", "-- mine\n"]);
    exits(0, &mut crono(&folder, "check"));

    // Neither kind of snapshot undoes the other.
    exits(0, &mut snapshot(""));
    exits(0, &mut snapshot("--source erp --check"));
    site.execute(&["ALTER TABLE shop.item ADD weight int"]);
    exits(0, &mut snapshot(""));
    assert_contains(&exits(5, &mut snapshot("--source erp --check")).out, &["+    [weight] int NULL"]);
    exits(0, &mut snapshot("--source erp"));
    exits(0, &mut snapshot("--check"));
    exits(2, &mut snapshot("--source other"));
}

pub fn files_get_proposed_types_and_keep_edited_ones() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) = (folder.path(), || fs::read_to_string(folder.path().join("schema.sql")).unwrap());
    write(folder, "crono.toml", "[sources.files]\nkind = 'csv'\nschemas = ['landing']");
    let file = "Sales of May;;\n\nId;Zip;Price;Day;At;Paid;Ratio;Big;Guid;Blank\n\
        1;00123;1.234,50;31/01/2026;2026-01-31 10:00:00.5;yes;1e-3;3000000000;01234567-89ab-cdef-fedc-ba9876543210;\n\
        2;45678;7;01/02/2026;2026-02-01;no;2;NULL;;\n";
    write(folder, "in/Sale.csv", file);
    write(folder, "in/notes.txt", "not a table");
    let snapshot = || exits(0, &mut crono(folder, "snapshot --source files=in"));
    snapshot();
    let columns = "[Id] int NULL,[Zip] nvarchar(50) NULL,[Price] decimal(18,2) NULL,[Day] date NULL,[At] datetime2(3) NULL,\
        [Paid] bit NULL,[Ratio] float NULL,[Big] bigint NULL,[Guid] uniqueidentifier NULL,[Blank] nvarchar(50) NULL\n";
    assert_contains(&read().replace("\n    ", ""), &[&format!("CREATE TABLE [landing].[Sale] ({columns});")]);

    write(folder, "schema.sql", &read().replace("[Id] int NULL", "[Id] bigint NOT NULL PRIMARY KEY"));
    write(folder, "in/Sale.csv", "Id,Note\n1,a\n");
    snapshot();
    assert_contains(
        &read().replace("\n    ", ""),
        &["([Id] bigint NOT NULL,[Note] nvarchar(50) NULL,PRIMARY KEY ([Id])\n"],
    );

    write(folder, "schema.sql", "CREATE TABLE landing.Sale (Id int);\n");
    assert_contains(&snapshot().err, &["defines these by hand", "landing.Sale"]);
    assert_eq!(read().matches("CREATE TABLE").count(), 1);
    exits(3, &mut crono(folder, "snapshot --source files=missing"));
    assert_contains(&exits(2, &mut crono(folder, "snapshot --source files")).err, &["CRONO_SOURCE_FILES"]);
}

pub fn a_bad_file_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) = (folder.path(), || fs::read_to_string(folder.path().join("schema.sql")).unwrap());
    let config = "[sources.files]\nkind = 'csv'\nschemas = ['landing']\ntables.Typo.header = 2\n";
    write(folder, "crono.toml", config);
    write(folder, "in/Bad.csv", "1,Ash\n2,Elm\n");
    write(folder, "in/Good.csv", "id,release\n1,1.1\n2,1.10\n");
    let snapshot = |code, flags: &str| exits(code, &mut crono(folder, &format!("snapshot --source files=in{flags}")));
    let told = ["Bad.csv, line 1", "`[sources.files.tables.Bad]`", "`[sources.files.tables.Typo]` names no file"];
    assert_contains(&snapshot(4, "").err, &told);
    let comment = "-- The cells of landing.Good.release could also be read as decimal(18,2).\nCREATE TABLE";
    assert_contains(&read(), &[comment, "[release] nvarchar(50)"]);
    assert!(!read().contains("Bad"));

    write(folder, "crono.toml", &format!("{config}tables.Bad.header = ['id', 'name']"));
    snapshot(0, "");
    let whole = read();
    assert_contains(&whole, &["[landing].[Bad]", comment]);

    // Neither a file that turns bad nor other cells change the snapshot.
    write(folder, "in/Good.csv", "id,release\n1,beta\n");
    snapshot(0, " --check");
    write(folder, "in/Bad.csv", "1,Ash\n2,Elm,x\n3,Oak\n");
    assert_contains(&snapshot(4, "").err, &["Bad.csv, line 2"]);
    assert_eq!(read(), whole);
}

pub fn the_rest_of_the_snapshot_is_no_obstacle() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write(folder, "crono.toml", "encoding = 'windows-1252'\n[sources.files]\nkind = 'csv'\nschemas = ['landing']");
    write(folder, "in/Trees.csv", "id\n1\n");
    fs::write(folder.join("schema.sql"), b"CREATE TABLE s.Twin AS CLONE OF s.A\xf1o\nGO\n").unwrap();
    exits(0, &mut crono(folder, "snapshot --source files=in"));
    let written = fs::read_to_string(folder.join("schema.sql")).unwrap();
    assert_contains(&written, &["CLONE OF s.Año", "[landing].[Trees]"]);

    let in_code_page = written.chars().skip(1).map(|character| u8::try_from(character).unwrap());
    fs::write(folder.join("schema.sql"), in_code_page.collect::<Vec<_>>()).unwrap();
    exits(0, &mut crono(folder, "snapshot --source files=in --check"));
}

pub fn a_folder_is_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let config = "encoding = 'utf-16le'\nengines = ['duckdb']\n[sources.files]\nkind = 'csv'\nschemas = ['landing']\n";
    write(folder, "crono.toml", config);
    write(folder, "in/T.csv", "id,at\n1,10:00:00.1234567\n");
    write(folder, "in/._T.csv", "\0\x05");
    write(folder, "in/~$T.csv", "\0\x05");
    let snapshot = |flags: &str| exits(0, &mut crono(folder, &format!("snapshot --source files=in{flags}")));
    assert_contains(&snapshot("").err, &["landing.T.at has a seventh digit", "`truncate_seconds = true`"]);
    snapshot(" --check");

    fs::remove_file(folder.join("schema.sql")).unwrap();
    write(folder, "crono.toml", &format!("{config}truncate_seconds = true"));
    assert!(!snapshot("").err.contains("seventh"));
}

pub fn a_pattern_gives_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, read) = (folder.path(), || fs::read_to_string(folder.path().join("schema.sql")).unwrap());
    let table = "tables.Sales = { files = 'sales_*.csv', file_column = 'FileName', line_column = 'Line' }";
    write(folder, "crono.toml", &format!("[sources.files]\nkind = 'csv'\nschemas = ['landing']\n{table}"));
    write(folder, "in/sales_1.csv", "Sale Id,Amount,Sold,Code\n1,5,,A1\n");
    write(folder, "in/sales_2.csv", "Code,Sold,Amount,sale_id,Note\n7,2026-01-31,5.25,2,x\n");
    write(folder, "in/Shops.csv", "id\n1\n");
    let snapshot = || exits(0, &mut crono(folder, "snapshot --source files=in"));
    snapshot();
    let whole = read();
    assert_contains(
        &whole,
        &["[Sale Id] int", "[Amount] decimal(18,2)", "[Sold] date", "[Code] nvarchar(50)", "[Note]"],
    );
    assert_contains(&whole, &["[FileName] nvarchar(255) NOT NULL", "[Line] bigint NOT NULL", "[landing].[Shops]"]);
    assert!(whole.matches("CREATE TABLE").count() == 2 && !whole.contains("sale_id"), "{whole}");

    ["in/sales_1.csv", "in/sales_2.csv"].iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
    assert_contains(&snapshot().err, &["no file matches"]);
    assert_eq!(read(), whole);
}
