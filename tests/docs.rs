//! The manual's SQL and TOML examples compile. Its Rust examples are doc tests.

#[path = "docs/stored_procedures.rs"]
mod stored_procedures;
#[path = "support/tsql.rs"]
mod tsql;

use std::fs;
use std::path::{Path, PathBuf};

use crono_core::compile::{Compiler, Definition};
use crono_core::config::Config;
use crono_core::project::Project;

/// The examples after this heading replace those before it, so they are compiled apart from them.
const REPLACEMENT: &str = "## 5. Shrink it";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths =
        fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// A page's examples are compiled in order, as one macro invocation would be. Each is a query or
/// a load.
#[test]
fn sql_examples_compile() {
    let project = Project::open(&root().join("crono.toml"), true).project.unwrap();
    let mut compiled = 0;
    let pages = pages();
    let parts = pages.iter().flat_map(|(path, page)| page.split(REPLACEMENT).map(move |part| (path, part)));
    for (path, part) in parts {
        let mut compiler = Compiler::new(&project);
        let mut loads = Vec::new();
        for text in blocks(part, "sql") {
            let definition = Definition { name: "example", text, parameters: &[] };
            let query = compiler.compile_query(definition);
            let diagnostics = match &query.query {
                Some(compiled) => {
                    tsql::record_query(&project, &loads, compiled);
                    query.diagnostics
                }
                None => {
                    let outcome = compiler.compile(definition);
                    let is_load = outcome.load.is_some();
                    loads.extend(outcome.load);
                    if is_load { outcome.diagnostics } else { [outcome.diagnostics, query.diagnostics].concat() }
                }
            };
            let messages: Vec<String> = diagnostics.iter().map(|diagnostic| diagnostic.excerpt(text, 1)).collect();
            assert!(messages.is_empty(), "{}:\n{}", path.display(), messages.join("\n"));
        }
        tsql::record(&project, &loads);
        compiled += loads.len();
    }
    assert!(compiled > 0);
}

#[test]
fn the_recipe_shows_the_procedure_and_the_test_that_run() {
    let (page, module) = (include_str!("../docs/stored-procedures.md"), include_str!("docs/stored_procedures.rs"));
    let module: String = module.split_inclusive('\n').filter(|line| !line.starts_with("#[cfg_attr")).collect();
    assert!(module.contains(blocks(page, "sql")[0]));
    assert!(module.contains(blocks(page, "rust")[0]));
}

#[test]
fn the_recipe_shows_a_real_error() {
    let page = include_str!("../docs/stored-procedures.md");
    let text = &blocks(page, "sql")[0].replace("Problem =", "Problems =");
    let project = Project::open(&root().join("crono.toml"), true).project.unwrap();
    let outcome = Compiler::new(&project).compile(Definition { name: "example", text, parameters: &[] });
    let message = outcome.diagnostics[0].text();
    assert!(message.lines().all(|line| blocks(page, "text")[0].contains(line)), "{message}");
}

#[test]
fn the_examples_that_need_sql_server_compile() {
    let declarations = blocks(include_str!("../docs/snapshot.md"), "tsql")[1];
    let project = Project::from_text("", &[include_str!("../docs/schema.sql"), declarations].concat()).unwrap();
    let examples = blocks(include_str!("../docs/procedures.md"), "tsql");
    assert!(!examples.is_empty());
    for text in examples {
        let outcome = Compiler::new(&project).compile(Definition { name: "example", text, parameters: &[] });
        let messages: Vec<String> = outcome.diagnostics.iter().map(|diagnostic| diagnostic.excerpt(text, 1)).collect();
        assert!(messages.is_empty(), "{}", messages.join("\n"));
    }
}

#[test]
fn the_configuration_example_is_valid() {
    let page = fs::read_to_string(root().join("docs/configuration.md")).unwrap();
    let config = Config::parse(blocks(&page, "toml")[0]).unwrap();
    assert_eq!(format!("{:?}", config.audit), format!("{:?}", Config::default().audit));
}

#[test]
fn the_sources_example_is_valid() {
    let page = fs::read_to_string(root().join("docs/sources.md")).unwrap();
    assert_eq!(Config::parse(blocks(&page, "toml")[0]).unwrap().providers().count(), 2);
}

#[test]
fn the_csv_examples_are_valid() {
    let page = fs::read_to_string(root().join("docs/csv.md")).unwrap();
    assert_eq!(Config::parse(&blocks(&page, "toml").concat()).unwrap().providers().count(), 1);
}

#[test]
fn the_readme_shows_a_real_error() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let example = blocks(&readme, "rust")[0];
    let text = &example[example.find("MERGE").unwrap()..example.find("CHECK").unwrap()].replace("c.Name", "c.Nmae");
    let project = Project::open(&root().join("crono.toml"), true).project.unwrap();
    let outcome = Compiler::new(&project).compile(Definition { name: "example", text, parameters: &[] });
    let message = outcome.diagnostics[0].text().replace('\n', "\n       ");
    assert!(blocks(&readme, "text")[0].starts_with(&format!("error: {message}\n")), "{message}");
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        for link in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_local = !link.contains("://");
            assert!(!is_local || path.parent().unwrap().join(link).exists(), "{}: {link}", path.display());
        }
    }
}

#[test]
fn each_guarantee_names_a_test_that_exists() {
    let page = fs::read_to_string(root().join("docs/guarantees.md")).unwrap();
    let names: Vec<_> = page.split('`').skip(1).step_by(2).filter_map(|code| code.rsplit_once("::")).collect();
    assert!(!names.is_empty());
    for (module, case) in names {
        let file = root().join("tests/engines").join(module.replace("::", "/")).with_extension("rs");
        let script = file.with_extension("").join("scripts").join(case).with_extension("sql");
        let is_function = fs::read_to_string(file).unwrap().contains(&format!("async fn {case}("));
        assert!(is_function || script.exists(), "{module}::{case}");
    }
}
