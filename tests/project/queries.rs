//! What the checker says of queries: each error's culprit, its cause, and the way out.

use crono_core::compile::{Compiler, Definition};
use crono_core::diagnostic::Diagnostic;
use crono_core::project::Project;

const SNAPSHOT: &str = "
    CREATE TABLE s.Item (Id int PRIMARY KEY, Name nvarchar(9) NOT NULL, Kind int, Price money, Added date, Notes xml);
    CREATE TABLE s.Kind (Kind int PRIMARY KEY, Label varchar(9) NOT NULL, Parent int);
    CREATE TABLE s.Old (Id int, FechaInicioVigencia datetime2, FechaFinVigencia datetime2);";

fn project() -> Project {
    Project::from_text("engines = ['sqlserver', 'duckdb']", SNAPSHOT).unwrap()
}

fn diagnostics(text: &str) -> Vec<Diagnostic> {
    let project = project();
    let mut compiler = Compiler::new(&project);
    compiler.compile(Definition {
        name: "history",
        text: "MERGE HISTORY d.H(Sid) SELECT #Id, Price FROM s.Item",
        parameters: &[],
    });
    let outcome = compiler.compile_query(Definition { name: "query", text, parameters: &[] });
    assert_eq!(outcome.query.is_none(), outcome.diagnostics.iter().any(Diagnostic::is_error), "{text}");
    outcome.diagnostics
}

/// Each text has one culprit, between `«` and `»`, and must draw one message that has these words.
fn check(cases: &[(&str, &str)]) {
    let mut faults = Vec::new();
    for (marked, words) in cases {
        let text = marked.replace(['«', '»'], "");
        let culprit = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let found = diagnostics(&text);
        if !matches!(&found[..], [only] if only.text().contains(words) && (only.span.start..only.span.end) == culprit) {
            faults.push(format!(
                "{marked}\n{}",
                found.iter().map(|found| found.excerpt(&text, 1)).collect::<Vec<_>>().join("\n")
            ));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}

#[test]
fn grouping() {
    check(&[
        ("SELECT «Name», count(*) FROM s.Item GROUP BY Kind", "add it to `GROUP BY`"),
        ("SELECT «Id» + count(*) FROM s.Item", "select it as an item of its own"),
        ("SELECT Kind FROM s.Item GROUP BY Kind HAVING «Id» > 1", "neither grouped"),
        ("SELECT Kind, count(*) FROM s.Item ORDER BY «Name»", "neither grouped"),
        ("SELECT count(*), (SELECT Label FROM s.Kind k WHERE k.Kind = «i.Kind») FROM s.Item i", "neither grouped"),
        ("SELECT Kind FROM s.Item GROUP BY «1»", "not its position"),
        ("SELECT 1 FROM s.Item GROUP BY «Notes»", "cannot be compared"),
        ("SELECT 1 FROM s.Item GROUP BY «(SELECT 1)»", "grouped by a subquery"),
        ("SELECT Kind, count(*) N FROM s.Item WHERE «N» > 1", "`N` holds an aggregate, which cannot stand in `WHERE`"),
        ("SELECT Id FROM s.Item WHERE «count(*)» > 1", "`WHERE`"),
        ("SELECT «iif(Id IN (SELECT 1), 1, 0)», count(*) FROM s.Item", "stacked below"),
        (
            "SELECT string_agg(Name, ',') WITHIN GROUP (ORDER BY Id), «string_agg(Name, ',') WITHIN GROUP (ORDER BY Kind)» FROM s.Item",
            "share their `WITHIN GROUP` order",
        ),
        ("SELECT «max((SELECT 1))» FROM s.Item", "cannot hold a subquery"),
        ("SELECT (SELECT max(Parent + «Id») FROM s.Kind) FROM s.Item", "outer query"),
    ]);
}

#[test]
fn columns_and_their_counts() {
    check(&[
        ("SELECT Id, Name FROM s.Item UNION «SELECT Kind FROM s.Kind»", "gives 1 column, and the first gives 2"),
        ("SELECT Added FROM s.Item UNION ALL SELECT «Kind» FROM s.Kind", "`date` and `int` cannot be in one column"),
        ("SELECT 1 FROM s.Item WHERE Id IN («SELECT Kind, Label FROM s.Kind»)", "gives 2 columns where one is needed"),
        ("SELECT * FROM (SELECT «Id + 1» FROM s.Item) x", "has no name"),
        ("SELECT * FROM (SELECT Id, Name «Id» FROM s.Item) x", "two columns named `Id`"),
        ("SELECT * FROM (SELECT Id FROM s.Item) x(«A, B»)", "names 2 columns, and the query gives 1"),
        ("SELECT * FROM (SELECT Id FROM s.Item«)»", "needs an alias"),
        ("SELECT * FROM (VALUES (1, 2), «(3)») v(A, B)", "has 1 value, and the first has 2"),
        ("SELECT * FROM (VALUES (1)) «v»", "need names"),
        ("SELECT «*»", "no table"),
        ("SELECT «x».* FROM s.Item i", "unknown table or alias `x`"),
        ("«SELECT» FROM s.Item", "has no columns"),
        ("SELECT «#»Id FROM s.Item", "a load's target"),
        ("SELECT «Price» SELECT Id FROM s.Item", "the query that this one reads has no column `Price`"),
        ("COMBINE BY «Id» a (SELECT Id FROM s.Item), b (SELECT Kind FROM s.Kind)", "`b` has no column `Id`"),
    ]);
}

#[test]
fn order() {
    check(&[
        ("SELECT Id FROM s.Item ORDER BY «2»", "no column number 2"),
        ("SELECT DISTINCT Id FROM s.Item ORDER BY «Name»", "only by what is selected"),
        ("SELECT Id FROM s.Item UNION SELECT Kind FROM s.Kind ORDER BY «Kind»", "no column `Kind`"),
        ("SELECT Id FROM s.Item «OFFSET 1 ROWS»", "needs an order"),
        ("SELECT TOP 1 Id FROM s.Item ORDER BY Id «OFFSET 1 ROWS»", "both `TOP` and `OFFSET`"),
        ("SELECT «TOP 1 WITH TIES» Id FROM s.Item", "needs an order"),
        ("SELECT TOP («'a'») Id FROM s.Item", "not a number of rows"),
    ]);
}

#[test]
fn joins() {
    check(&[
        ("SELECT Kind, (SELECT «Kind» FROM s.Kind a JOIN s.Item b ON 1 = 1) FROM s.Item", "ambiguous"),
        ("SELECT 1 FROM s.Item «CROSS APPLY» (s.Kind CROSS JOIN s.Old)", "not joins in parentheses"),
        ("SELECT 1 FROM s.Item WITH (NOLOCK, «UPDLOCK»)", "contradicts"),
        ("SELECT 1 FROM s.Item i «FILTER» (Id = 1)", "before its alias"),
        ("SELECT «Label» FROM s.Item SEMI JOIN s.Kind USING Kind", "no column `Label`"),
        ("SELECT 1 FROM s.Item i JOIN (SELECT «i».Id) x ON 1 = 1", "unknown table or alias `i`"),
        ("SELECT 1 FROM s.Item «ANTI JOIN» s.Old USING Id FULL JOIN s.Kind USING Kind", "optional side"),
        ("SELECT 1 FROM s.Item RIGHT JOIN s.Kind USING Kind «CHECK SNOWFLAKE»", "`RIGHT` or `FULL`"),
        ("SELECT 1 FROM s.Item WITH («NOLOKC»)", "did you mean `NOLOCK`?"),
        ("SELECT 1 FROM s.Item JOIN s.Kind «CURRENT» USING Kind", "keeps no history"),
        ("SELECT 1 FROM s.Item JOIN s.Old «AS OF (Added)» USING Id", "is not known"),
        ("SELECT 1 FROM s.Item JOIN d.H AS OF («Id») USING Id", "not `int`"),
        ("SELECT 1 FROM d.H «AS OF (today())»", "needs a join"),
        ("SELECT * FROM s.Kind PIVOT («Parent» FOR Label IN (a)) p", "takes an aggregate"),
        ("SELECT * FROM s.Kind PIVOT (max(Label) FOR Parent IN («a»)) p", "not a valid `int`"),
    ]);
}

#[test]
fn common_tables() {
    check(&[
        ("WITH sales AS (SELECT 1 N) SELECT * FROM «sale»", "did you mean `sales`?"),
        ("WITH a AS (SELECT 1 N), «a» AS (SELECT 2 N) SELECT * FROM a", "two queries named `a`"),
        ("WITH «a» AS (SELECT N FROM a) SELECT * FROM a", "nothing to start from"),
        ("WITH a(P) AS (SELECT 'x' UNION ALL SELECT «P + 'y'» FROM a) SELECT * FROM a", "starts as `varchar(1)`"),
        (
            "WITH a(N) AS (SELECT 1 UNION ALL «SELECT Id FROM a, (SELECT TOP 1 Id FROM s.Item) x») SELECT * FROM a",
            "`TOP`",
        ),
        ("WITH a(N) AS (SELECT 1 UNION ALL «SELECT max(N) FROM a») SELECT * FROM a", "an aggregate"),
        (
            "WITH a(N) AS (SELECT 1 UNION ALL «SELECT a.N FROM a JOIN a b USING N») SELECT * FROM a",
            "read the table once",
        ),
    ]);
}

#[test]
fn valid_sql_that_is_not_supported_says_so() {
    let texts = [
        "SELECT Id FROM s.Item «FOR XML» PATH",
        "SELECT Id FROM s.Item «TABLESAMPLE» (10 PERCENT)",
        "SELECT Id FROM s.Item ORDER BY Kind «NULLS LAST»",
        "SELECT Id FROM s.Item i INNER «HASH JOIN» s.Kind USING Kind",
        "SELECT «NEXT VALUE FOR» s.Numbers",
        "SELECT Id FROM s.Item WHERE «CONTAINS(»Name, 'a')",
        "SELECT * FROM «OPENQUERY(»Remote, 'SELECT 1')",
        "SELECT * FROM «#work»",
        "SELECT * FROM «@rows»",
        "DECLARE @rows «TABLE» (Id int) SELECT 1",
        "DECLARE @n int = 1 «SET» @n = 2 SELECT @n",
        "«SET» NOCOUNT ON SELECT 1",
        "«IF» 1 = 1 SELECT 1",
        "«EXEC» s.Refresh",
        "«BEGIN» TRAN SELECT 1",
        "«DROP TABLE» s.Item",
        "SELECT Id FROM s.Item; «UPDATE» s.Item SET Id = 1",
        "SELECT Id FROM s.Item WHERE Name «STARTS WITH» 'a'",
        "SELECT Id FROM s.Item «LIMIT 5»",
        "SELECT Id FROM s.Item OPTION («MAXDOP» 1)",
        "SELECT Id FROM «far.db.s.Item»",
    ];
    check(&texts.map(|text| (text, "not supported\nhelp: ")));
    check(&[
        ("SELECT Id INTO «s.Copy» FROM s.Item", "a whole statement of a load\nhelp: "),
        ("SELECT «@@ROWCOUNT»", "has a value only in a load\nhelp: "),
    ]);
}

#[test]
fn warnings() {
    check(&[
        ("SELECT Price * 2 Price FROM s.Item WHERE «Price» > 1", "the column of `s.Item`, not the select item"),
        ("SELECT Name FROM s.Item JOIN «d.H» USING Id", "every version of a key"),
        ("SELECT Name FROM s.Item JOIN «d.H» COLUMNS (Id) FILTER (Price > 0) USING Id", "every version of a key"),
    ]);
    for quiet in [
        "SELECT cast(Price AS int) Price, Id FROM s.Item WHERE Price > 1 AND Id > 1",
        "SELECT max(Price) Price FROM s.Item WHERE Price > 1 HAVING min(Price) > 1",
        "SELECT -Price Price FROM s.Item i WHERE i.Price > 1 ORDER BY Price",
        "SELECT Name FROM s.Item JOIN d.H CURRENT USING Id",
        "SELECT Name FROM s.Item JOIN d.H FILTER (FechaFinVigencia > today()) USING Id",
        "SELECT Name FROM s.Item JOIN d.H USING Id WHERE FechaFinVigencia > today()",
        "SELECT Name FROM s.Item i JOIN d.H h ON h.Sid = i.Id",
    ] {
        assert_eq!(diagnostics(quiet), [], "{quiet}");
    }
}

#[test]
fn nullability_follows_outer_joins_and_set_operations() {
    let project = project();
    for (text, expected) in [
        ("SELECT Name, Label FROM s.Item JOIN s.Kind USING Kind", [false, false]),
        ("SELECT Name, Label + 'x' FROM s.Item LEFT JOIN s.Kind USING Kind", [false, true]),
        ("SELECT Name, Label FROM s.Item RIGHT JOIN s.Kind USING Kind", [true, false]),
        ("SELECT Name, Label FROM s.Item FULL JOIN s.Kind USING Kind", [true, true]),
        ("SELECT Name, One FROM s.Item OUTER APPLY (SELECT 1 One) x", [false, true]),
        ("SELECT Id, Id FROM s.Item UNION SELECT Kind, Parent FROM s.Kind", [false, true]),
        ("SELECT Id, Kind FROM s.Item EXCEPT SELECT Parent, Kind FROM s.Kind", [false, true]),
        ("COMBINE BY Id a (SELECT Id, Name FROM s.Item), b (SELECT Kind Id FROM s.Kind)", [false, true]),
        (
            "WITH a(N, M) AS (SELECT 1, 1 UNION ALL SELECT M, Parent FROM a JOIN s.Kind ON Kind = N) SELECT * FROM a",
            [true, true],
        ),
    ] {
        let query =
            Compiler::new(&project).compile_query(Definition { name: "query", text, parameters: &[] }).query.unwrap();
        assert_eq!(query.columns.iter().map(|column| column.nullable).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn aliases_that_double_are_refused_before_they_grow() {
    let items: Vec<String> = (1..=30).map(|n| format!("A{0} + A{0} A{n}", n - 1)).collect();
    let found = diagnostics(&format!("SELECT Id A0, {} FROM s.Item", items.join(", ")));
    assert!(found[0].message.contains("more than 10000 parts"), "{found:?}");
}

/// Backtracking or comparing at each level would keep these from ever finishing.
#[test]
fn deep_queries_compile() {
    let joins =
        (0..30).fold("s.Kind".to_owned(), |inner, n| format!("((SELECT 1 N FROM {inner}) a{n} CROSS JOIN s.Old o{n})"));
    let chain: String =
        (1..=40).map(|n| format!(", c{n} AS (SELECT A FROM c{0} WHERE A IN (SELECT A FROM c{0}))", n - 1)).collect();
    assert_eq!(diagnostics(&format!("SELECT 1 FROM {joins}")), []);
    assert_eq!(
        diagnostics(&format!("WITH c0 AS (SELECT 1 A){chain} SELECT (SELECT A FROM c40) X FROM s.Item ORDER BY X, X")),
        []
    );
}

#[test]
fn text_as_editors_save_it_compiles_like_clean_text() {
    let clean = "-- Items\nDECLARE @n int = 1;\nMERGE CLONE d.T\nSELECT #Id, Name + 'x' Label, Price * @n Cost decimal(9, 2)\n\
        FROM s.Item WITH (NOLOCK)\nWHERE Kind IS NOT NULL\nGO\n";
    let project = project();
    let compiled = |text: &str| crate::compile(&project, text).load.unwrap_or_else(|| panic!("{text:?}"));
    let saved = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "\u{a0}"),
        format!("\u{feff}{}", clean.replace('\n', "\u{a0}\t\r\n\u{a0}").replace(' ', "\u{a0}")),
    ];
    for text in saved {
        assert_eq!(compiled(&text), compiled(clean), "{text:?}");
    }
}

/// A typed row's fields must not change when the snapshot is taken from PostgreSQL.
#[test]
fn an_item_keeps_its_capitals_where_the_snapshot_has_none() {
    let project = Project::from_text("", "CREATE TABLE t (listprice int, UnitCost int, año int)").unwrap();
    let text = "SELECT ListPrice, unitcost, AÑO FROM t";
    let query =
        Compiler::new(&project).compile_query(Definition { name: "query", text, parameters: &[] }).query.unwrap();
    let names: Vec<&str> = query.columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names, ["ListPrice", "UnitCost", "año"]);
}

#[test]
fn what_one_of_the_engines_cannot_answer_is_refused() {
    check(&[
        ("SELECT Id FROM s.Item «FOR SYSTEM_TIME ALL»", "DuckDB does not have `FOR SYSTEM_TIME`"),
        ("SELECT * FROM s.Item CROSS APPLY «s.Parts»(Id) p", "add its `CREATE FUNCTION` to the snapshot"),
        ("SELECT «format(Price, 'C', 'de-DE')» FROM s.Item", "DuckDB cannot compute this call of `format`"),
        ("SELECT getdate() AT TIME ZONE «Name» FROM s.Item", "DuckDB cannot compute this time zone"),
        ("SELECT json_value(Name, «Name») FROM s.Item", "a JSON path must be written out"),
        ("SELECT (SELECT «Name» FROM s.Item FOR XML PATH(''))", "would make an XML element"),
    ]);
}
