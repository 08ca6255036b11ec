//! The words that an editor proposes in each part of a load, with commas between them.

use super::cursor::Tokens;

const STARTS: &str = "MERGE CLONE, MERGE UPSERT, MERGE ALL, MERGE UPDATE, MERGE SOFT DELETE, MERGE INCREMENTAL, \
    MERGE HISTORY, MERGE INFERRED, DELETE AND INSERT, TRUNCATE AND INSERT, INSERT OVERWRITE, INSERT IF NEW, INSERT ALL, \
    CREATE VIEW, CREATE PROCEDURE, DECLARE, AFTER, ALLOW, ASSERT EXISTS, ASSERT NOT EXISTS, OR RAISE, OR WARN, SELECT, WITH";

const VERBS: &str = "CLONE, UPSERT, ALL, UPDATE, SOFT DELETE, INCREMENTAL, HISTORY, INFERRED";

const OPTIONS: &str = "KEY, PARTITION, CHANGES ONLY, CLOSE ABSENT, EFFECTIVE, SEQUENCE BY, DELETE WHEN, UNKNOWN MEMBER, \
    PERIOD, OPEN END, CURRENT FLAG, GROUP BY, ALLOW, MAX DELETE, CLUSTERED COLUMNSTORE, NO_ALTER, NO_AUDIT, RENAMED FROM, \
    SELECT, WITH";

const QUERIES: &str = "SELECT, DISTINCT, FROM, JOIN, LEFT JOIN, SEMI JOIN, ANTI JOIN, CROSS APPLY, OUTER APPLY, ON, USING, \
    CHECK SNOWFLAKE, CURRENT, AS OF, COLUMNS, FILTER, MATERIALIZE, CALCULATE, WHERE, GROUP BY, HAVING, ORDER BY, UNION ALL, \
    EXCEPT, INTERSECT, AND, OR, NOT, EXISTS, IN, LIKE, BETWEEN, IS NULL, IS NOT NULL, CASE, WHEN, THEN, ELSE, END, CAST, OVER, \
    PARTITION BY, NOT NULL, UNIQUE, NONUNIQUE, REFERENCES, UNTRACKED, OVERWRITE, RENAMED FROM, ASSERT EXISTS, ASSERT NOT EXISTS";

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Start,
    Verb,
    Options,
    Query,
}

impl Part {
    pub fn at(tokens: &Tokens) -> Self {
        let last = |words: &[&str]| (0..tokens.at).rfind(|&at| words.iter().any(|word| tokens.is(at, word)));
        let (verb, query) = (last(&["merge", "insert", "update", "delete"]), last(&["select", "set"]));
        match verb.max(query) {
            _ if tokens.follows(tokens.at, &["merge"]) => Self::Verb,
            Some(_) if tokens.follows(tokens.at, &[";"]) => Self::Start,
            Some(_) if verb > query => Self::Options,
            Some(_) => Self::Query,
            None => Self::Start,
        }
    }

    pub fn clauses(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::Start => STARTS,
            Self::Verb => VERBS,
            Self::Options => OPTIONS,
            Self::Query => QUERIES,
        }
        .split(", ")
    }
}
