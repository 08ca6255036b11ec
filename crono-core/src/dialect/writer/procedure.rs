//! A procedure's temporary tables, its `SELECT`s into variables, and its calls.

use super::{Passed, Writer};
use crate::dialect::{lines, one_batch};
use crate::model::{Fill, Index, IndexKind, KeptRows, KeyColumn, Name, Sql, SqlType, Table, listed};
use crate::plan::ProcedureOperation;
use crate::typed::{Body, Pick, ProcedureCall, Temporary};

/// This work table holds the rows of a temporary table while that is made anew.
const ASIDE: &str = "crono_aside";

impl Writer {
    pub(super) fn procedure_operation(&mut self, operation: &ProcedureOperation) -> Sql {
        let (dialect, syntax) = (self.dialect, self.syntax);
        match operation {
            ProcedureOperation::Begin(procedure) => {
                let tables = procedure.temporaries.iter().map(|temporary| self.create_temporary(temporary));
                let nulls = procedure.variables.iter().map(|it| syntax.assign(&it.name, &syntax.null(it.ty, true)));
                Sql::Batches(one_batch(tables.chain(nulls.filter(|_| syntax.keeps_variables()))))
            }
            ProcedureOperation::Bind(variable) => self.binding(variable).into(),
            ProcedureOperation::Read(variable) => {
                let value = self.variable(variable);
                self.finish(&format!("SELECT {value};")).into()
            }
            ProcedureOperation::Pick(pick) => self.pick(pick).into(),
            ProcedureOperation::Index(table, index, number) => {
                Sql::Batches(self.create_index(table, index, *number).into_iter().collect())
            }
            ProcedureOperation::Renew(temporary) => {
                Sql::Batches(vec![self.drop_temporary(temporary), self.create_temporary(temporary)])
            }
            ProcedureOperation::SetAside(temporary) => {
                let (name, aside) = (dialect.table(&temporary.table.name), dialect.work_table_name(ASIDE));
                let moving = format!("CREATE TEMP TABLE {aside} AS SELECT * FROM {name};\nDROP TABLE {name};");
                format!("{moving}\n{}", self.define_temporary(temporary)).into()
            }
            ProcedureOperation::TakeBack(temporary) => {
                let (name, aside) = (dialect.table(&temporary.table.name), dialect.work_table_name(ASIDE));
                format!("INSERT INTO {name} SELECT * FROM {aside};\nDROP TABLE {aside};").into()
            }
            ProcedureOperation::Call(call) => self.procedure_call(call),
            ProcedureOperation::Refill(slot, table) => Sql::Kept(KeptRows { slot: *slot, table: (*table).clone() }),
        }
    }

    /// Returns the statements that drop a body's work tables. A procedure may have skipped the creation of some.
    pub(super) fn removals(&self, work_tables: &[String], body: &Body) -> Vec<String> {
        let keywords = if body.procedure.is_some() { "DROP TABLE IF EXISTS" } else { "DROP TABLE" };
        let temporaries = body.procedure.iter().flat_map(|procedure| &procedure.temporaries);
        let own = work_tables.iter().map(|table| format!("{keywords} {table};"));
        own.chain(temporaries.map(|temporary| self.drop_temporary(temporary))).collect()
    }

    fn create_temporary(&self, temporary: &Temporary) -> String {
        let parts = self.syntax.temporary_definition(&self.dialect.table(&temporary.table.name), temporary.numbering);
        parts.before.into_iter().chain([self.define_temporary(temporary)]).collect::<Vec<_>>().join("\n")
    }

    /// Returns the statements that create the table and its indexes, but not what its identity needs.
    fn define_temporary(&self, Temporary { table, numbering }: &Temporary) -> String {
        let name = self.dialect.table(&table.name);
        let parts = self.syntax.temporary_definition(&name, *numbering);
        let columns = table.columns.iter().map(|column| {
            self.syntax.temporary_column(column) + if column.fill == Fill::Identity { &parts.identity } else { "" }
        });
        let keys = table.primary_key().map(|columns| format!("PRIMARY KEY ({})", self.dialect.names(columns)));
        let creation = format!("{} {name} (\n{}\n){};", parts.keywords, lines(columns.chain(keys)), parts.ending);
        let is_declared = |index: &Index| index.kind == IndexKind::PrimaryKey && self.collation_of_keys().is_none();
        let indexes = table.indexes.iter().enumerate().filter(|(_, index)| !is_declared(index));
        let indexes = indexes.filter_map(|(position, index)| {
            self.create_index(table, index, format!("{}_{position}", table.name.temporary_number()?))
        });
        [creation].into_iter().chain(indexes).collect::<Vec<_>>().join("\n")
    }

    fn drop_temporary(&self, Temporary { table, numbering }: &Temporary) -> String {
        let name = self.dialect.table(&table.name);
        let numbering = numbering.and_then(|_| self.syntax.drop_numbering(&name));
        [format!("DROP TABLE {name};")].into_iter().chain(numbering).collect::<Vec<_>>().join("\n")
    }

    /// Returns the collation by which an index must fold text, since the engine would not.
    fn collation_of_keys(&self) -> Option<&Name> {
        self.collation.as_ref().filter(|_| !self.syntax.engine().capabilities().tracks_collations)
    }

    fn create_index(&self, indexed: &Table, index: &Index, number: impl std::fmt::Display) -> Option<String> {
        let (table, collation) =
            (&self.dialect.table(&indexed.name), self.collation_of_keys().filter(|_| index.is_key()));
        let value = |name: &Name| match indexed.column(name).and_then(|it| KeyColumn::under(it, collation).folding) {
            Some(folding) => format!("({})", self.dialect.folded(&self.dialect.quote(name), folding)),
            None => self.dialect.quote(name),
        };
        let columns: Vec<String> = index.columns.iter().map(value).collect();
        let creation = match index.is_key() {
            true => {
                format!("CREATE UNIQUE INDEX crono_index_{number} ON {table} {};", self.syntax.with_one_null(&columns))
            }
            false => format!("CREATE INDEX crono_index_{number} ON {table} ({});", listed(&columns)),
        };
        self.syntax.temporary_index(table, index, creation)
    }

    fn pick(&mut self, Pick { variables, query, table }: &Pick) -> String {
        let (dialect, name) = (self.dialect, self.dialect.table(&table.name));
        let (names, rows) = (dialect.names(table.columns.iter().map(|column| &column.name)), self.inserted(query));
        let with = self.with_clause(&[]);
        let mut batch = vec![format!("{with}INSERT INTO {name} ({names})\n{rows}{};", self.query_options())];
        let mut columns = table.columns.iter().map(|column| dialect.quote(&column.name));
        for (variable, column) in variables.iter().zip(&mut columns) {
            let earlier = self.variable(variable);
            let value = format!(
                "CASE WHEN EXISTS (SELECT 1 FROM {name}) THEN (SELECT p.{column} FROM {name} AS p) ELSE {earlier} END"
            );
            batch.push(self.syntax.assign(variable, &value));
        }
        batch.extend(columns.map(|count| format!("SELECT coalesce(max({count}), 0) FROM {name};")));
        self.finish(&batch.join("\n"))
    }

    fn procedure_call(&mut self, ProcedureCall { name, arguments, result }: &ProcedureCall) -> Sql {
        let passed = arguments.iter().map(|argument| Passed {
            parameter: argument.parameter.clone(),
            value: argument.value.as_ref().map(|value| {
                // A bare NULL must convert to the parameter's type, whatever that is.
                let ty = if value.is_untyped_null() { SqlType::LONG_TEXT } else { value.ty };
                (self.value(value).to_string(), ty)
            }),
            output: argument.output.clone(),
        });
        let passed: Vec<Passed> = passed.collect();
        let call = self.syntax.call(&self.dialect.table(name), &passed, result.as_ref());
        Sql::Batches(call.map(|call| self.finish(&call)).into_iter().collect())
    }
}
