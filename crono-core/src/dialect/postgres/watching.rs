//! Noticing other writers on PostgreSQL, by a trigger that runs before each statement.

use super::{POSTGRES as SQL, Postgres, stored_name};
use crate::dialect::{Access, Watching, union_of, watch_name};
use crate::model::{Column, Name, SqlType, TableName};

fn text(text: &str) -> String {
    SQL.text(text, SqlType::LONG_TEXT)
}

/// Returns the function of all the triggers. Each of those has the same name as it.
fn function(watched: &TableName) -> TableName {
    TableName { table: Name::new(format!("crono_watch_{}_{}", watched.schema, watched.table)), ..watched.clone() }
}

impl Watching for Postgres {
    fn existence(&self, table: &TableName) -> String {
        format!("SELECT 1 WHERE pg_catalog.to_regclass({}) IS NOT NULL;", text(&SQL.table(table)))
    }

    /// A statement's trigger does not run for a write through a parent, a child or a subscription. A row of the catalog
    /// gets another `xmin` when a trigger is switched off or a column is rewritten. Cascades that lead both to and from a
    /// table may carry its own write back to it.
    fn standing(&self, tables: &[&TableName], watched: &TableName) -> String {
        let trigger = text(&stored_name(&function(watched).table));
        union_of(tables, |position, table| {
            format!(
                "SELECT {position}, c.relkind = 'r' AND c.relpersistence = 'p' AND NOT c.relhasrules
    AND NOT EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent))
    AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid)
    AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND NOT starts_with(tgname, 'crono_watch_'))
    AND NOT EXISTS (
        SELECT FROM pg_constraint WHERE c.oid IN (conrelid, confrelid) AND concat(confupdtype, confdeltype) ~ '[cnd]'
        HAVING bool_or(conrelid = c.oid) AND bool_or(confrelid = c.oid)
    )
    AND NOT EXISTS (
        SELECT FROM pg_attribute AS a JOIN pg_collation AS o ON o.oid = a.attcollation
        WHERE a.attrelid = c.oid AND NOT o.collisdeterministic
    ),
    coalesce(g.tgenabled = 'A', false),
    concat(c.oid, ' ', g.xmin, ' ', (SELECT string_agg(CAST(xmin AS text), ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid))
FROM pg_catalog.pg_class AS c
LEFT JOIN pg_trigger AS g ON g.tgrelid = c.oid AND g.tgname = {trigger}
WHERE c.oid = to_regclass({})",
                text(&SQL.table(table))
            )
        })
    }

    /// The function has its owner's rights, so that other writers need none in Crono's schema.
    fn count_writes(&self, table: &TableName, watched: &TableName) -> Vec<String> {
        let (name, function, watched) = (SQL.table(table), function(watched), SQL.table(watched));
        let (trigger, function) = (SQL.quote(&function.table), SQL.table(&function));
        let body = format!(
            "BEGIN IF to_regclass({}) IS NOT NULL THEN \
             UPDATE {watched} SET other_writes = other_writes + 1 WHERE table_name = TG_ARGV[0]; END IF; RETURN NULL; END",
            text(&watched)
        );
        vec![
            format!(
                "CREATE OR REPLACE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql\n\
                 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS {};",
                text(&body)
            ),
            format!("REVOKE ALL ON FUNCTION {function}() FROM PUBLIC;"),
            format!(
                "CREATE OR REPLACE TRIGGER {trigger} BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {name}\n\
                 FOR EACH STATEMENT EXECUTE FUNCTION {function}({});",
                text(&watch_name(table))
            ),
            format!("ALTER TABLE {name} ENABLE ALWAYS TRIGGER {trigger};"),
        ]
    }

    fn stop_counting(&self, table: &TableName, watched: &TableName) -> Vec<String> {
        vec![format!("DROP TRIGGER IF EXISTS {} ON {};", SQL.quote(&function(watched).table), SQL.table(table))]
    }

    /// A table that was renamed by hand has taken its trigger along.
    fn drop_counting(&self, watched: &TableName) -> Vec<String> {
        vec![format!("DROP FUNCTION IF EXISTS {}() CASCADE;", SQL.table(&function(watched)))]
    }

    /// By its default costs, PostgreSQL would rather scan a whole table than look up a fiftieth of its keys.
    fn choose_access(&self, access: Access) -> Option<&'static str> {
        Some(match access {
            Access::FewKeys => "SET LOCAL random_page_cost = 1.1;",
            Access::Usual => "SET LOCAL random_page_cost TO DEFAULT;",
        })
    }

    fn misses_writes(&self) -> bool {
        false
    }

    fn sum_of_hashes(&self, _: &[Column]) -> Option<String> {
        None
    }
}
