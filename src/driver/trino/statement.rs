//! The statements that the driver takes, as far as it must understand them to stage them.

use crono_core::dialect::trino::column_type;
use crono_core::dialect::trino::words::Words;
use crono_core::model::{Column, Effect, Fill, ForeignKey, Index, IndexKind, Name, TableName};

pub enum Statement<'a> {
    Query(Words<'a>),
    /// The query asks how many rows the table has.
    Count(TableName),
    Assign(Name, Words<'a>),
    ViewDefinition(TableName),
    Write(Box<Write<'a>>),
    Define(Definition<'a>),
}

pub struct Write<'a> {
    /// This is the `WITH` clause, which may be empty.
    pub with: Words<'a>,
    pub table: TableName,
    pub alias: Words<'a>,
    pub action: Action<'a>,
}

pub type Settings<'a> = Vec<(Name, Words<'a>)>;

pub enum Action<'a> {
    /// With no list of columns, the rows have all of the table's.
    Insert {
        columns: Option<Vec<Name>>,
        rows: Words<'a>,
    },
    Update {
        settings: Settings<'a>,
        source: Option<Words<'a>>,
        condition: Option<Words<'a>>,
    },
    Delete {
        source: Option<Words<'a>>,
        condition: Option<Words<'a>>,
    },
    Merge {
        source: Words<'a>,
        on: Words<'a>,
        branches: Vec<Branch<'a>>,
    },
}

pub struct Branch<'a> {
    pub side: Side,
    pub condition: Option<Words<'a>>,
    pub effect: Effect,
    pub settings: Settings<'a>,
}

/// Where the rows of a branch of a `MERGE` are.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Both,
    Source,
    Target,
}

pub enum Definition<'a> {
    CreateSchema(Name),
    CreateTable(TableName, Vec<Part>),
    Add(TableName, Part),
    DropColumn(TableName, Name),
    DropTable(TableName),
    View(TableName, Words<'a>),
    /// The statement goes to Trino as it is, once the transaction has committed.
    Other(Words<'a>),
}

pub enum Part {
    Column(Column),
    Key(Index),
    Reference(ForeignKey),
}

impl<'a> Statement<'a> {
    /// Returns None for a statement that starts as one of Crono's, and is not.
    pub fn read(sql: Words<'a>) -> Option<Self> {
        let (with, rest) = match sql.after("WITH") {
            Some(_) => sql.until(&["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"]),
            None => (Words::default(), sql),
        };
        let (verb, after) = rest.first();
        Some(match verb.text().to_ascii_uppercase().as_str() {
            "SET" => {
                let (variable, rest) = after.after(":")?.name()?;
                Self::Assign(variable, rest.after("=")?)
            }
            "INSERT" | "UPDATE" | "DELETE" | "MERGE" => {
                let (table, rest) = after.after("INTO").or(after.after("FROM")).unwrap_or(after).table()?;
                let (alias, rest) = rest.after("AS").map_or((Words::of("t"), rest), Words::first);
                Self::Write(Box::new(Write { with, table, alias, action: action(verb, rest)? }))
            }
            "CREATE" | "ALTER" | "DROP" => Self::Define(definition(sql)?),
            _ => match (sql.after("DESCRIBE VIEW"), sql.after("SELECT count (*) FROM").and_then(Words::table)) {
                (Some(view), _) => Self::ViewDefinition(view.table()?.0),
                (_, Some((table, rest))) if rest.is_empty() => Self::Count(table),
                _ => Self::Query(sql),
            },
        })
    }
}

fn action<'a>(verb: Words, rest: Words<'a>) -> Option<Action<'a>> {
    let (before, condition) = rest.around("WHERE");
    Some(if verb.is("INSERT") {
        let (columns, rows) = rest.names().map_or((None, rest), |(columns, rows)| (Some(columns), rows));
        Action::Insert { columns, rows }
    } else if verb.is("UPDATE") {
        let (list, source) = before.after("SET")?.around("FROM");
        Action::Update { settings: settings(list)?, source, condition }
    } else if verb.is("DELETE") {
        Action::Delete { source: before.after("USING"), condition }
    } else {
        let (source, rest) = rest.after("USING")?.around("ON");
        let (on, branches) = rest?.around("WHEN");
        Action::Merge { source, on, branches: branches?.split("WHEN").into_iter().map(branch).collect::<Option<_>>()? }
    })
}

fn settings<'a>(list: Words<'a>) -> Option<Settings<'a>> {
    let setting = |setting: Words<'a>| setting.name().and_then(|(name, rest)| Some((name, rest.after("=")?)));
    list.split(",").into_iter().map(setting).collect()
}

fn branch(sql: Words) -> Option<Branch> {
    let (test, action) = sql.around("THEN");
    let ((side, condition), action) = (test.around("AND"), action?);
    let side = match (side.after("NOT"), side.after("NOT MATCHED BY SOURCE")) {
        (None, _) => Side::Both,
        (Some(_), None) => Side::Source,
        (Some(_), Some(_)) => Side::Target,
    };
    let (effect, settings) = match (action.after("UPDATE SET"), action.after("INSERT").map(Words::names)) {
        (Some(list), _) => (Effect::Update, settings(list)?),
        (_, Some(Some((columns, rest)))) => {
            (Effect::Insert, columns.into_iter().zip(rest.after("VALUES")?.group()?.0.split(",")).collect())
        }
        (_, Some(None)) => (Effect::Insert, Vec::new()),
        (None, None) => (Effect::Delete, Vec::new()),
    };
    Some(Branch { side, condition, effect, settings })
}

fn definition(sql: Words) -> Option<Definition> {
    if let Some(schema) = sql.after("CREATE SCHEMA") {
        return Some(Definition::CreateSchema(schema.name()?.0));
    }
    if let Some(rest) = sql.after("CREATE TABLE") {
        let (table, rest) = rest.table()?;
        return Some(Definition::CreateTable(
            table,
            rest.group()?.0.split(",").into_iter().map(part).collect::<Option<_>>()?,
        ));
    }
    if let Some(rest) = sql.after("CREATE VIEW").or(sql.after("CREATE OR REPLACE VIEW")) {
        // Trino takes no list of a view's columns, and the query names them too.
        let (view, rest) = rest.table()?;
        return Some(Definition::View(view, rest.around("AS").1?));
    }
    if let Some(rest) = sql.after("DROP TABLE") {
        return Some(Definition::DropTable(rest.after("IF EXISTS").unwrap_or(rest).table()?.0));
    }
    let Some((table, change)) = sql.after("ALTER TABLE").and_then(Words::table) else {
        return Some(Definition::Other(sql));
    };
    Some(match (change.after("ADD"), change.after("DROP COLUMN")) {
        (Some(added), _) => Definition::Add(table, part(added.after("COLUMN").unwrap_or(added))?),
        (_, Some(column)) => Definition::DropColumn(table, column.name()?.0),
        _ => Definition::Other(sql),
    })
}

fn part(sql: Words) -> Option<Part> {
    for (words, kind) in [("PRIMARY KEY", IndexKind::PrimaryKey), ("UNIQUE", IndexKind::Unique)] {
        if let Some(columns) = sql.after(words) {
            return Some(Part::Key(Index { kind, columns: columns.names()?.0 }));
        }
    }
    if let Some(rest) = sql.after("FOREIGN KEY") {
        let (columns, rest) = rest.names()?;
        let (parent, rest) = rest.after("REFERENCES")?.table()?;
        return Some(Part::Reference(ForeignKey { columns, parent, parent_columns: rest.names()?.0 }));
    }
    let (name, rest) = sql.name()?;
    let (ty, rule) = rest.until(&["NOT", "IDENTITY"]);
    let fill = if rule.is("IDENTITY") { Fill::Identity } else { Fill::Nothing };
    Some(Part::Column(Column { fill, ..Column::new(name, column_type(ty.text())?, rule.is_empty()) }))
}
