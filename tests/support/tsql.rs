//! Hands the T-SQL that tests generate to Microsoft's parser and binder.
//!
//! When `CRONO_TSQL_DIR` is set, each load becomes a script there that creates all that it uses.
//! `xtask/checker/Checker.cs` reads them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use crono_core::dialect::sqlserver::{masks, schema, session, surroundings::FILTERED_TABLES};
use crono_core::dialect::{Inventory, Reference, listing};
use crono_core::model::{
    ChangeLog, Column, CompiledLoad, CompiledQuery, Engine, ForeignKey, KeyColumn, MaintainedTable, Name, Output,
    SchemaChange, SqlType, Table, TableName, WantedKey, control_table, listed, object_table, own_tables, part_table,
    run_table, watch_table,
};
use crono_core::project::Project;
use regex_lite::Regex;

/// The checker's name for the database in which a load runs.
const WAREHOUSE: &str = "crono_warehouse";

/// `loads` were compiled together, in this order.
pub fn record(project: &Project, loads: &[CompiledLoad]) {
    let Some(folder) = folder() else { return };
    for load in loads {
        let Some(program) = load.program(Engine::SqlServer) else { continue };
        let mut statements = surroundings(project, loads, Some(load));
        let sent = listing(&program, &load.outputs, &[]).into_iter();
        statements.extend(sent.map(|(_, sql)| parser_only(&sql, |_| creates_shared_table(load, &sql))));
        statements.extend(control_rows(load));
        statements.extend(load.outputs.iter().filter_map(Output::maintained).flat_map(checks_of_old_rows));
        statements.extend(load.outputs.iter().filter_map(Output::created).enumerate().flat_map(upkeep));
        write(&folder, statements.iter().map(|sql| bindable(sql)));
    }
    let wanted = WantedKey { table: TableName::new("src", "T"), among: vec![Name::new("Id")] };
    // These read the system catalog, of which the binder knows nothing.
    write(
        &folder,
        session::ALL
            .iter()
            .copied()
            .chain([&*session::begin(Some(1000)), &session::find_keys(&[wanted.clone(), wanted])])
            .chain(rare_statements().iter().map(String::as_str))
            .chain(surrounding_checks().iter().map(String::as_str))
            .chain(watching().iter().map(String::as_str))
            .map(|sql| parser_only(sql, |_| true)),
    );
}

/// Several loads of one body each list the creation of their table, so a script creates its last form beforehand.
fn is_shared(outputs: &[Output], table: &Table) -> bool {
    outputs.iter().filter_map(Output::created).filter(|it| it.target.table.name == table.name).count() > 1
}

fn creates_shared_table(load: &CompiledLoad, sql: &str) -> bool {
    let Some(rest) = sql.strip_prefix("CREATE TABLE ") else { return false };
    let mut tables = load.outputs.iter().map(|output| &output.target().table);
    tables.any(|table| {
        is_shared(&load.outputs, table) && rest.starts_with(&Engine::SqlServer.dialect().table(&table.name))
    })
}

/// What is sent for a snapshot, about masks, for a login of another language, and for a target that trims its values.
fn rare_statements() -> Vec<String> {
    let column = |name| [Column::new(Name::new(name), SqlType::Char(5), true)];
    let mut statements = vec![
        masks::MASKED_COLUMNS.to_owned(),
        masks::masked_columns(),
        schema::trimming_work_table("#work", &column("A"), &column("B")),
    ];
    statements.extend(session::restore_language("Español", 1, Some("dmy")));
    let Inventory { columns, keys, dependencies, definitions, spellings, database, .. } = Engine::SqlServer.inventory();
    let inventory = [*columns, keys, dependencies, definitions, spellings, database].concat();
    statements.extend(inventory.into_iter().map(str::to_owned));
    statements
}

/// What a run sends to keep the logs of `CHANGES ONLY`.
fn watching() -> Vec<String> {
    let Some(sql) = Engine::SqlServer.watching() else { return Vec::new() };
    let (dialect, control) = (sql.dialect(), TableName::new("crono", "load_log"));
    let table = Table::new(TableName::new("src", "T"), vec![Column::new(Name::new("Id"), SqlType::Int, false)]);
    let (watched, log) = (watch_table(&control), ChangeLog::name(&table.name, &control));
    let mut statements = sql.count_writes(&table.name, &watched.name);
    statements.extend([
        sql.existence(&log),
        sql.standing(&[&table.name, &log], &watched.name),
        sql.tally(&table.name, &table.columns),
        dialect.records(&watched, &[0, 0]),
        dialect.update_record(&watched, 1),
        dialect.delete_records(&watched, &[0]),
        dialect.hold_watch(&watched),
        dialect.log_old_rows(&log, &table, &[KeyColumn::under(&table.columns[0], None)], "SELECT 1 AS Id"),
        dialect.log_entries(&log),
        dialect.prune_log(&log),
    ]);
    statements
}

/// What a load sends about cascades, foreign keys that are not enforced, and row security.
fn surrounding_checks() -> Vec<String> {
    let Some(sql) = Engine::SqlServer.surroundings() else { return Vec::new() };
    let (child, columns) = (TableName::new("src", "T"), vec![Name::new("A"), Name::new("B")]);
    let key = ForeignKey { columns: columns.clone(), parent: child.clone(), parent_columns: columns.clone() };
    let (reference, kept) = (Reference { child: child.clone(), key }, sql.temporary_name("kept"));
    vec![
        FILTERED_TABLES.to_owned(),
        sql.filtered_tables().to_owned(),
        Engine::SqlServer.dialect().schemas_with_table(),
        sql.may_misreport_rows().unwrap_or_default().to_owned(),
        sql.unusual_references(&child),
        sql.unusual_references(&TableName { database: Some(Name::new("other")), ..child.clone() }),
        sql.keep_referenced(&kept, &reference),
        sql.lost_values(&kept, &reference, &child, &columns),
        sql.keep_orphans(&kept, &reference),
        sql.new_orphans(&kept, &reference),
    ]
}

/// `loads` are those whose targets the query can read.
#[allow(dead_code, reason = "not every test binary compiles queries")]
pub fn record_query(project: &Project, loads: &[CompiledLoad], query: &CompiledQuery) {
    let Some((folder, program)) = folder().zip(query.program(Engine::SqlServer)) else { return };
    let mut statements = surroundings(project, loads, None);
    statements.extend(listing(program, &[], &[]).into_iter().map(|(_, sql)| sql));
    write(&folder, statements.iter().map(|sql| bindable(sql)));
}

/// For statements on objects that no script creates.
#[allow(dead_code, reason = "few tests have such statements")]
pub fn record_for_parser<'a>(statements: impl Iterator<Item = &'a str>) {
    let Some(folder) = folder() else { return };
    write(&folder, statements.map(|sql| parser_only(sql, |_| true)));
}

fn folder() -> Option<PathBuf> {
    env::var_os("CRONO_TSQL_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Creates the schemas, and every table but those that the load creates itself.
fn surroundings(project: &Project, loads: &[CompiledLoad], load: Option<&CompiledLoad>) -> Vec<String> {
    let dialect = Engine::SqlServer.dialect();
    let control = load.map(|load| control_table(load.control_table.clone()));
    let outputs = load.map_or(&[][..], |load| &load.outputs);
    let created = outputs.iter().filter_map(Output::created).map(|it| &it.target.table);
    let view = outputs.iter().filter(|output| output.is_view()).map(|output| &output.target().table);
    let created: Vec<&Table> = created.filter(|table| !is_shared(outputs, table)).chain(view).collect();
    // A table's last load knows the most columns.
    let targets = loads.iter().rev().flat_map(|load| load.outputs.iter().rev()).map(|output| &output.target().table);
    let own = outputs.iter().rev().map(|output| &output.target().table);
    let mut tables: Vec<&Table> = Vec::new();
    // To the binder, a view is as good as a table with its columns.
    for table in own.chain(&control).chain(targets).chain(project.tables_and_views()) {
        if tables.iter().all(|known| known.name != table.name) {
            tables.push(table);
        }
    }

    let (mut statements, mut schemas) = (Vec::new(), Vec::new());
    let warehouse = Name::new(WAREHOUSE);
    let enter = |database: &Name| format!("USE {};", dialect.quote(database));
    for &table in &tables {
        let change = |change| dialect.schema_change(table, None, &change);
        statements.extend(table.name.database.iter().map(enter));
        let schema = (&table.name.database, &table.name.schema);
        if !schemas.contains(&schema) {
            schemas.push(schema);
            statements.extend(change(SchemaChange::CreateSchema(table.name.schema.clone())));
        }
        if created.iter().all(|target| target.name != table.name) {
            // Without foreign keys, the tables can come in any order.
            statements.extend(change(SchemaChange::CreateTable(Table { foreign_keys: Vec::new(), ..table.clone() })));
        }
        statements.extend(table.name.database.iter().map(|_| enter(&warehouse)));
    }
    for function in project.catalog.functions() {
        let parameters = listed(function.parameters.iter().map(|(name, ty)| format!("@{name} {ty}")));
        let returns = function.returns.map_or_else(
            || "TABLE AS RETURN SELECT 1 AS One".to_owned(),
            |returns| format!("{returns} AS BEGIN RETURN NULL; END"),
        );
        statements.push(format!("CREATE FUNCTION {}({parameters}) RETURNS {returns};", dialect.table(&function.name)));
    }
    statements
}

/// What upkeep and `verify` ask of the rows of a table that exists already.
fn checks_of_old_rows(table: &MaintainedTable) -> Vec<String> {
    let (dialect, target, key) = (Engine::SqlServer.dialect(), &table.target, &table.key);
    let name = &target.table.name;
    let mut statements = vec![dialect.any_row(name), dialect.no_row(name)];
    statements.extend(target.table.foreign_keys.iter().map(|key| dialect.orphans(&target.table, key)));
    for column in table.required_columns.iter().filter(|_| !key.is_empty()) {
        statements.extend([dialect.rows_without(target, key, column), dialect.any_null(name, column)]);
    }
    if let Some((audit, validity)) = table.audit.as_ref().zip(target.history()) {
        statements.push(dialect.first_versions(target, audit, validity.horizon()));
    }
    statements.extend(table.is_columnstore.then(|| crono_core::dialect::sqlserver::schema::create_columnstore(name)));
    statements.extend(dialect.null_keys(&dialect.table(name), key));
    statements.extend(target.history().into_iter().flat_map(|it| dialect.set_flags(&dialect.table(name), &it.to, it)));
    if let Some(memory) = table.memory().filter(|_| table.is_dated_by_events()) {
        statements.push(dialect.fill_memory(table, &memory.table, &table.key_names()));
    }
    statements
}

/// A row with every value, and one with every NULL that it may have. Then what a pipeline reads there.
fn control_rows(load: &CompiledLoad) -> Vec<String> {
    let table = control_table(load.control_table.clone());
    let columns: Vec<Column> = table.columns.iter().filter(|column| column.is_writable()).cloned().collect();
    let insert = |with_nulls: bool| {
        let is_null: Vec<bool> = columns.iter().map(|column| with_nulls && column.nullable).collect();
        Engine::SqlServer.dialect().insert_rows(&Engine::SqlServer.dialect().table(&table.name), &columns, &is_null)
    };
    let (dialect, runs) = (Engine::SqlServer.dialect(), run_table(&table.name));
    let reads = [
        dialect.history(&table.name, 2, 20),
        dialect.loads_ended(&table.name),
        dialect.runs(&runs.name),
        dialect.last_definition(&table.name),
        dialect.loaded_meanwhile(&table.name),
        dialect.definition_of_part(&part_table(&table.name).name),
        dialect.redefine_part(&part_table(&table.name).name),
        dialect.objects(&object_table(&table.name).name),
        dialect.loaded_files(&table.name),
        dialect.loaders_of_files(&table.name),
        dialect.forget_file(&table.name),
        dialect.forget_files_of_target(&table.name),
        dialect.rename_target_of_files(&table.name),
        dialect.forget_copied_files(&table.name),
        dialect.copy_files_of_target([&table.name, &table.name]),
        dialect.of_last_success(&table.name, "target"),
    ];
    let create = |table: Table| dialect.schema_change(&table, None, &SchemaChange::CreateTable(table.clone()));
    let others = own_tables(&table.name).into_iter().filter(|other| other.name != table.name).flat_map(create);
    [vec![insert(false), insert(true)], others.collect(), reads.into()].concat()
}

/// Adds each part of the target to a bare copy of it, since the target itself has them all by now.
fn upkeep((position, MaintainedTable { target, .. }): (usize, &MaintainedTable)) -> Vec<String> {
    let name = TableName { table: Name::new(format!("crono_older_target_{position}")), ..target.table.name.clone() };
    let table = Table { name, ..target.table.clone() };
    let bare = Table::new(table.name.clone(), table.columns.clone());
    std::iter::once(SchemaChange::CreateTable(bare))
        .chain(table.columns.iter().cloned().map(SchemaChange::AddColumn))
        .chain(table.indexes.iter().cloned().map(SchemaChange::AddIndex))
        .chain(table.foreign_keys.iter().cloned().map(SchemaChange::AddForeignKey))
        .flat_map(|change| Engine::SqlServer.dialect().schema_change(&table, target.history(), &change))
        .collect()
}

/// Declares the bound values, as the driver would.
fn bindable(sql: &str) -> String {
    let bound = (1..).take_while(|position| sql.contains(&format!("CAST(@P{position} AS ")));
    let declarations: String = bound.map(|position| format!("DECLARE @P{position} sql_variant;\n")).collect();
    // SQL Server has had this form of `TRIM` since 2017, so a call of two arguments stands in for it.
    static TRIM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bTRIM\((.*?) FROM ").unwrap());
    // The binder finds no columns in these table-valued functions, and misreads a columnstore.
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"OPENJSON\(|STRING_SPLIT\(.*, 1\)|FROM \[\w+\]\.\[\w+\]\(|CLUSTERED COLUMNSTORE").unwrap()
    });
    let sql = without_within_group(&TRIM.replace_all(sql, "ISNULL($1, "));
    let is_unknown = UNKNOWN.is_match(&sql);
    let is_call = |line: &str| line.contains(".sys.sp_executesql ") || line.contains("@crono_result");
    declarations + &parser_only(&sql, |line| is_unknown || line.starts_with("EXEC ") && is_call(line))
}

/// Microsoft's parser library lacks this clause, which SQL Server has had since 2017.
fn without_within_group(sql: &str) -> String {
    let Some((before, after)) = sql.split_once(" WITHIN GROUP (") else { return sql.to_owned() };
    let mut depth = 1;
    let end = after.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    });
    format!("{before}{}", without_within_group(&after[end.unwrap() + 1..]))
}

fn parser_only(sql: &str, is_unbindable: impl Fn(&str) -> bool) -> String {
    let mark = |line| if is_unbindable(line) { format!("{line} -- parser only") } else { line.to_owned() };
    sql.lines().map(mark).collect::<Vec<_>>().join("\n")
}

/// Named by its content, so that a load that several tests compile is checked once.
fn write(folder: &Path, batches: impl Iterator<Item = String>) {
    let script: String = batches.map(|batch| batch + "\nGO\n").collect();
    let mut hasher = DefaultHasher::new();
    script.hash(&mut hasher);
    let path = folder.join(format!("{:016x}.sql", hasher.finish()));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&path, script))
        .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}
