//! The grammar's rules as the words of "expected ...".

use std::sync::LazyLock;

use pest::error::ErrorVariant;

use crate::syntax::{Rule, effort};

pub const EXPRESSION: &str = "an expression";
const STATEMENT: &str = "a statement";

/// The parser tries these rules wherever a statement may begin.
static STATEMENT_RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| match effort::parse(Rule::body, "RETURN; ?").map_err(|error| error.variant) {
        Err(ErrorVariant::ParsingError { positives, .. }) => positives,
        _ => Vec::new(),
    });

/// The parser names only the rule of a statement that begins with one of these words.
const VERBS: &[&str] = &["MERGE", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "SELECT", "BEGIN", "COMMIT", "ROLLBACK"];

/// More choices than this make a message harder to read, not clearer.
const MAX_CHOICES: usize = 6;

/// The choices that are likeliest to be meant, which a long list keeps.
const LIKELIEST: &[&str] = &[
    "`,`",
    "`)`",
    EXPRESSION,
    "a name",
    "a table",
    "`FROM`",
    "`JOIN`",
    "`WHERE`",
    "`GROUP BY`",
    "`ORDER BY`",
    "`MERGE`",
    "`INSERT`",
    "`UPDATE`",
    "`DELETE`",
    "`DECLARE`",
    "`SELECT`",
    STATEMENT,
];

/// Every keyword that could stand here.
pub fn keywords(rules: &[Rule]) -> impl Iterator<Item = String> {
    let verbs = VERBS.iter().filter(|_| rules.contains(&Rule::data_statement)).map(|&verb| verb.to_owned());
    verbs.chain(rules.iter().flat_map(|rule| words(*rule)).filter_map(|choice| keyword_in(&choice)))
}

fn keyword_in(choice: &str) -> Option<String> {
    let keyword = choice.strip_prefix('`')?.split(['`', ' ']).next()?;
    keyword.starts_with(|c: char| c.is_ascii_uppercase()).then(|| keyword.to_owned())
}

/// What could stand here, without the many ways in which the part before could merely go on.
pub fn choices(rules: &[Rule]) -> Vec<String> {
    let is_statement = |rule: &Rule| {
        *rule != Rule::data_statement && rules.contains(&Rule::data_statement) && STATEMENT_RULES.contains(rule)
    };
    // Where nothing else fits, a variable is not just one of the ways in which an expression starts.
    if rules.iter().all(|rule| matches!(rule, Rule::variable | Rule::declaration)) && !rules.is_empty() {
        return words(Rule::declaration);
    }
    let rules: Vec<Rule> = rules.iter().copied().filter(|rule| !is_statement(rule)).collect();
    let collect = |keep: &dyn Fn(Rule) -> bool| {
        let mut choices: Vec<String> = Vec::new();
        for choice in rules.iter().filter(|rule| keep(**rule)).flat_map(|rule| words(*rule)) {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        choices
    };
    // "An expression" and "a constraint" cover the ways in which one starts.
    let wants_value = rules.iter().any(|rule| words(*rule) == [EXPRESSION]);
    let is_covered = |rule| {
        wants_value
            && matches!(
                rule,
                Rule::NULL | Rule::NOT | Rule::hash | Rule::name | Rule::open | Rule::ALL | Rule::DISTINCT | Rule::TOP
            )
    };
    let wants_constraint = rules.contains(&Rule::unique_key);
    let is_constraint = |rule| wants_constraint && matches!(rule, Rule::CHECK | Rule::CONSTRAINT | Rule::FOREIGN);
    let mut choices = collect(&|rule| !continues(rule) && !is_covered(rule) && !is_constraint(rule));
    if choices.is_empty() {
        choices = collect(&|_| true);
    }
    choices.sort_by_key(|choice| choice == "the end");
    if choices.len() > MAX_CHOICES {
        let likeliest: Vec<String> =
            LIKELIEST.iter().map(|&choice| choice.to_owned()).filter(|choice| choices.contains(choice)).collect();
        // A query that could follow without a word between is seldom what was meant.
        let is_kept = |choice: &String| choice != "`SELECT`" || !likeliest.iter().any(|other| other == "`FROM`");
        choices = if likeliest.is_empty() {
            choices
        } else {
            likeliest.iter().filter(|choice| is_kept(choice)).cloned().collect()
        };
        choices.truncate(MAX_CHOICES - 1);
        choices.push("another clause".to_owned());
    }
    choices
}

fn continues(rule: Rule) -> bool {
    use Rule::*;
    matches!(
        rule,
        OR | AND
            | IS
            | comparison
            | additive
            | multiplicative
            | is_null
            | between
            | in_list
            | dot
            | semicolon
            | item_alias
            | item_type
            | table_alias
            | nullability
            | NONUNIQUE
            | REFERENCES
            | references
            | column_marker
            | include
            | large_storage
            | storage
            | clustering
            | constraint_name
            | type_size
            | COLLATE
            | like
            | collate
            | window
            | COLUMNS
            | FILTER
            | MATERIALIZE
            | table_hints
            | CURRENT
            | PIVOT
            | UNPIVOT
            | CALCULATE
            | cross_join
            | apply
            | set_operator
            | OFFSET
            | OPTION
            | HAVING
            | ASC
            | DESC
            | IDENTITY
            | DEFAULT
    )
}

fn words(rule: Rule) -> Vec<String> {
    use Rule::*;
    let choices: &[&str] = match rule {
        EOI => &["the end"],
        open | skipped_group | surrogate | name_list | key_columns | type_size => &["`(`"],
        close => &["`)`"],
        comma => &["`,`"],
        dot => &["`.`"],
        semicolon => &["`;`"],
        equals => &["`=`"],
        hash => &["`#`"],
        name | any_name | using_pair | using_column => &["a name"],
        bare_alias | item_alias | table_alias => &["an alias"],
        table_name | table_source | schema_alias => &["a table"],
        data_type | type_name | item_type | column_type => &["a type"],
        whole_number => &["a whole number"],
        declaration => &["a variable such as `@name`"],
        expression | arithmetic | select_item | sign | complement | binary | number | variable | subquery
        | parenthesized | case | cast | call | function_name | column | star | CASE | CAST => &[EXPRESSION],
        comparison | additive | multiplicative | is_null | between | in_list => &["an operator"],
        nullability => &["`NULL`", "`NOT NULL`"],
        join => &["`JOIN`"],
        set_operator => &["`UNION`"],
        like | collate => &["an operator"],
        convert | interpolation | first_operand => &[EXPRESSION],
        window => &["`OVER`"],
        frame_bound => &["`UNBOUNDED`", "`CURRENT ROW`", "a whole number"],
        closing_brace => &["`}`"],
        query | select => &["`SELECT`"],
        GROUP => &["`GROUP BY`"],
        ORDER => &["`ORDER BY`"],
        sort_key | select_list | value_item | all_columns | exists | EXISTS => &[EXPRESSION],
        joined_tables | named_table | unpivoted_source => &["a table"],
        common_table | combine_part => &["a name"],
        values_row => &["`(`"],
        table_hint => &["a hint such as `NOLOCK`"],
        top_count => &["a number of rows"],
        query_function => &["`SELECT`", "`DECLARE`"],
        verb => &["`CLONE`", "`UPSERT`", "`ALL`", "`UPDATE`", "`SOFT DELETE`", "`INCREMENTAL`", "`HISTORY`"],
        CHANGES => &["`CHANGES ONLY`"],
        CLOSE => &["`CLOSE ABSENT`"],
        column_definition | table_constraint => &["a column", "a constraint"],
        unique_key | listed_foreign_key | foreign_table | check => &["a constraint"],
        create_index => &["`INDEX`"],
        lone_path | path_list => &["a table"],
        lone_value => &[EXPRESSION],
        body => &["`MERGE`", "`DECLARE`"],
        data_statement | branch => &[STATEMENT],
        picked | parameter => &["a variable such as `@name`"],
        assignment | temporary_column => &["a column"],
        transaction_word => &["`TRANSACTION`"],
        option_value => &["a value such as `ON`"],
        raise_option => &["`NOWAIT`", "`LOG`", "`SETERROR`"],
        argument => &["a constant", "a variable"],
        signed_number => &["a whole number"],
        temporary => &["a temporary table such as `#work`"],
        snapshot => &["`CREATE TABLE`"],
        keyword => {
            let spelling = format!("{keyword:?}");
            let is_keyword = spelling.starts_with(|c: char| c.is_ascii_uppercase());
            return if is_keyword { vec![format!("`{spelling}`")] } else { Vec::new() };
        }
    };
    choices.iter().map(|&choice| choice.to_owned()).collect()
}

pub fn either(choices: &[String]) -> String {
    match choices {
        [] => "something else".to_owned(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} or {last}", first.join(", ")),
    }
}
