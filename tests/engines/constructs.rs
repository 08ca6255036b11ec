//! Totals, quantifiers, percentages, percentiles, joined text and table-valued functions. The rows are those that a real
//! SQL Server gave in the captures of the mirek/bitsql project (CC0 1.0), or were worked out from its documentation.

use crono::Error;
use crono_core::model::Engine;

use crate::harness::Database;

cases![
    totals,
    quantifiers,
    percentages,
    percentiles,
    text_is_joined_as_xml,
    text_is_split,
    series,
    json_rows,
    declared_tables,
    loads_take_the_constructs,
    a_columnstore_is_ignored_where_there_is_none,
];

async fn rows(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (Id int NOT NULL, G int, H varchar(5) NOT NULL, N int)").await;
    db.fill("src.T", "(1, 1, 'a', 10), (2, 1, 'b', 20), (3, 2, 'a', NULL), (4, NULL, 'b', 5), (5, 2, 'a&<', 7)").await;
}

async fn totals(db: &mut Database) {
    rows(db).await;
    let cases = [
        ("SELECT G, count(*) C FROM src.T GROUP BY ROLLUP (G)", "NULL|1; NULL|5; 1|2; 2|2"),
        ("SELECT G, grouping(G) T, sum(N) S FROM src.T GROUP BY G WITH ROLLUP", "NULL|0|5; NULL|1|42; 1|0|30; 2|0|7"),
        (
            "SELECT G, H, grouping_id(G, H) L FROM src.T WHERE Id < 3 GROUP BY CUBE (G, H)",
            "1|a|0; 1|b|0; 1|NULL|1; NULL|a|2; NULL|b|2; NULL|NULL|3",
        ),
        (
            "SELECT G, H, count(*) C FROM src.T WHERE Id < 3 GROUP BY GROUPING SETS ((G, H), H, ()) ORDER BY H, G",
            "NULL|NULL|2; NULL|a|1; 1|a|1; NULL|b|1; 1|b|1",
        ),
        ("SELECT G, isnull(H, 'all') H FROM src.T WHERE Id < 3 GROUP BY G, ROLLUP (H)", "1|a; 1|b; 1|all"),
        ("SELECT G, H FROM src.T WHERE Id < 2 GROUP BY ROLLUP ((G, H))", "1|a; NULL|NULL"),
        ("SELECT count(*) C FROM src.T GROUP BY ()", "5"),
        ("SELECT G, count(*) C FROM src.T WHERE Id > 9 GROUP BY ROLLUP (G)", ""),
    ];
    db.check_answers(&[], &cases).await;
    let query = db.compile_query("SELECT H, isnull(G, 0) K FROM src.T GROUP BY ROLLUP (H, isnull(G, 0))", &[]);
    assert!(query.columns.iter().all(|column| column.nullable));
}

async fn quantifiers(db: &mut Database) {
    rows(db).await;
    let cases = [
        ("Id > ALL (SELECT G FROM src.T)", ""),
        ("NOT Id > ALL (SELECT G FROM src.T)", "1; 2"),
        ("Id > ALL (SELECT G FROM src.T WHERE G IS NOT NULL)", "3; 4; 5"),
        ("N > ALL (SELECT Id FROM src.T WHERE Id > 9)", "1; 2; 3; 4; 5"),
        ("Id < SOME (SELECT G FROM src.T)", "1"),
        ("NOT Id < ANY (SELECT G FROM src.T)", ""),
        ("Id = ANY (SELECT G FROM src.T)", "1; 2"),
        ("Id <> ALL (SELECT G FROM src.T WHERE G > 0)", "3; 4; 5"),
        ("G = ALL (SELECT u.G FROM src.T u WHERE u.H = t.H AND u.Id < 4)", "2; 5"),
        ("G <> ANY (SELECT G FROM src.T WHERE Id < 3)", "3; 5"),
        ("G IS DISTINCT FROM 1", "3; 4; 5"),
        ("NOT G IS NOT DISTINCT FROM nullif(Id, 4)", "2; 3; 5"),
        ("N IS NOT DISTINCT FROM NULL", "3"),
    ]
    .map(|(condition, ids)| (format!("SELECT Id FROM src.T t WHERE {condition}"), ids));
    db.check_answers(&[], &cases.each_ref().map(|(text, ids)| (text.as_str(), *ids))).await;
    let greatest = "SELECT G FROM src.T GROUP BY G HAVING sum(N) >= ALL (SELECT sum(N) FROM src.T GROUP BY G)";
    db.check_answers(&[], &[(greatest, "1")]).await;
}

async fn percentages(db: &mut Database) {
    rows(db).await;
    let cases = [
        ("SELECT TOP 0 PERCENT Id FROM src.T ORDER BY Id", ""),
        ("SELECT TOP (20) PERCENT Id FROM src.T ORDER BY Id", "1"),
        ("SELECT TOP (20.001) PERCENT Id FROM src.T ORDER BY Id DESC", "5; 4"),
        ("SELECT TOP 10 PERCENT WITH TIES G FROM src.T ORDER BY G DESC", "2; 2"),
        ("SELECT count(*) C FROM (SELECT TOP 100 PERCENT Id FROM src.T ORDER BY Id) t", "5"),
        ("SELECT TOP 50 PERCENT count(*) C FROM src.T", "5"),
    ];
    db.check_answers(&[], &cases).await;
}

async fn percentiles(db: &mut Database) {
    rows(db).await;
    let cases = [
        (
            "SELECT Id, percentile_cont(0.5) WITHIN GROUP (ORDER BY N) OVER (PARTITION BY G) C,
                percentile_disc(0.5) WITHIN GROUP (ORDER BY N) OVER (PARTITION BY G) D FROM src.T ORDER BY Id",
            "1|15|10; 2|15|10; 3|7|7; 4|5|5; 5|7|7",
        ),
        (
            "SELECT DISTINCT percentile_cont(0.25) WITHIN GROUP (ORDER BY N DESC) OVER () C,
                percentile_disc(0) WITHIN GROUP (ORDER BY N) OVER () L, percentile_disc(1) WITHIN GROUP (ORDER BY Id) OVER () H FROM src.T",
            "12.5|5|5",
        ),
        (
            "SELECT G, sum(N) - percentile_disc(0.5) WITHIN GROUP (ORDER BY sum(N)) OVER () D FROM src.T GROUP BY G ORDER BY D",
            "NULL|-2; 2|0; 1|23",
        ),
    ];
    db.check_answers(&[], &cases).await;
}

async fn text_is_joined_as_xml(db: &mut Database) {
    if db.is_babelfish().await {
        db.skipped = Some("Babelfish makes an XML element of every item");
        return;
    }
    rows(db).await;
    let cases = [
        (
            "SELECT stuff((SELECT ',' + H FROM src.T WHERE Id < 5 ORDER BY Id DESC FOR XML PATH('')), 1, 1, '') L",
            "b,a,b,a",
        ),
        (
            "SELECT (SELECT Id AS [text()], '/' FROM src.T u WHERE u.G = t.G ORDER BY Id FOR XML PATH('')) L FROM src.T t WHERE Id IN (1, 4)",
            "1/2/; NULL",
        ),
        ("SELECT (SELECT H AS [text()] FROM src.T WHERE Id = 5 FOR XML PATH('')) L", "a&amp;&lt;"),
        (
            "SELECT (SELECT DISTINCT '/' + H FROM src.T WHERE G = 2 ORDER BY 1 FOR XML PATH(''), TYPE).value('.', 'varchar(9)') L",
            "/a/a&<",
        ),
        ("SELECT len((SELECT N + 0 FROM src.T WHERE Id = 3 FOR XML PATH(''))) L", "0"),
    ];
    db.check_answers(&[], &cases).await;
}

async fn text_is_split(db: &mut Database) {
    rows(db).await;
    let mut cases = vec![
        ("SELECT '<' + value V FROM STRING_SPLIT('a,b,,c', ',')", "<a; <b; <; <c"),
        ("SELECT value FROM STRING_SPLIT(NULL, ',')", ""),
        ("SELECT Id, '<' + p.value V FROM src.T CROSS APPLY STRING_SPLIT(H, '&') p WHERE Id > 3", "4|<b; 5|<a; 5|<<"),
    ];
    if !db.is_babelfish().await {
        cases.push(("SELECT * FROM STRING_SPLIT(N'x;y', ';', 1) ORDER BY ordinal DESC", "y|2; x|1"));
        cases.push(("SELECT count(*) C FROM STRING_SPLIT('', ',')", "1"));
    }
    db.check_answers(&[], &cases).await;
}

async fn series(db: &mut Database) {
    rows(db).await;
    let cases = [
        ("SELECT value FROM GENERATE_SERIES(3, 1)", "3; 2; 1"),
        ("SELECT value FROM GENERATE_SERIES(10, 1, -4)", "10; 6; 2"),
        ("SELECT value FROM GENERATE_SERIES(1, 10, -1)", ""),
        ("SELECT value FROM GENERATE_SERIES(5, 5, -1)", "5"),
        ("SELECT value FROM GENERATE_SERIES(1, NULL)", ""),
        ("SELECT * FROM GENERATE_SERIES(2147483640, 2147483647, 5)", "2147483640; 2147483645"),
        ("SELECT * FROM GENERATE_SERIES(1.5, 3.25, 0.5)", "1.5; 2; 2.5; 3"),
        ("SELECT Id, s.n FROM src.T OUTER APPLY GENERATE_SERIES(1, G) s(n) WHERE Id > 3", "4|NULL; 5|1; 5|2"),
        (
            "SELECT count(*) C, max(value) M FROM GENERATE_SERIES(0, datediff(day, '2000-01-01', '2099-12-31'))",
            "36525|36524",
        ),
    ];
    db.check_answers(&[], &cases).await;
    let query = db.compile_query("SELECT value FROM GENERATE_SERIES(1, 3, 0)", &[]);
    assert!(matches!(db.fetch(&query).await, Err(Error::Database { .. })));
}

async fn json_rows(db: &mut Database) {
    let mut cases = vec![
        (
            r#"SELECT * FROM OPENJSON(N'[{"id":1,"name":"a","price":"1.239"},{"id":"2","name":null}]')
                WITH (id int, name nvarchar(10), price decimal(5,2) '$.price', missing int '$.nope')"#,
            "1|a|1.24|NULL; 2|NULL|NULL|NULL",
        ),
        (
            r#"SELECT j.x FROM (VALUES ('{"o":{"x":1}}'), (NULL)) d(t) OUTER APPLY OPENJSON(t, '$.o') WITH (x int) j"#,
            "1; NULL",
        ),
    ];
    // Babelfish rewrites the fragments that it gives.
    if !db.is_babelfish().await {
        cases.extend([
            (
                r#"SELECT * FROM OPENJSON(N' {"s":"x\u00e9", "n" : 1.50,"b":true,"z":null,"a":[1, 2e0],"o":{"k":"]"}}')"#,
                r#"s|xé|1; n|1.50|2; b|true|3; z|NULL|0; a|[1, 2e0]|4; o|{"k":"]"}|5"#,
            ),
            (r#"SELECT [key], value FROM OPENJSON('{"a":[1,{"b":2}]}', '$.a')"#, r#"0|1; 1|{"b":2}"#),
            (r#"SELECT * FROM OPENJSON('{"o":{"y":[1, 2]}}') WITH (y nvarchar(max) '$.o.y' AS JSON, z int '$.o.y[1]')"#, "[1, 2]|2"),
            ("SELECT v FROM OPENJSON('[3,4]') WITH (v int '$')", "3; 4"),
            ("SELECT count(*) C FROM OPENJSON('[]')", "0"),
        ]);
    }
    db.check_answers(&[], &cases).await;
    for text in ["SELECT * FROM OPENJSON('not json')", r#"SELECT * FROM OPENJSON('[{"a":"x"}]') WITH (a int)"#] {
        assert!(matches!(db.fetch(&db.compile_query(text, &[])).await, Err(Error::Database { .. })), "{text}");
    }
}

async fn declared_tables(db: &mut Database) {
    rows(db).await;
    let definition = "CREATE FUNCTION src.Above(@Least int) RETURNS TABLE AS RETURN (SELECT Id, N - @Least AS Excess FROM src.T WHERE N > @Least)";
    db.declare(&format!("GO\n{definition};\nGO"));
    db.execute(match db.engine {
        Engine::SqlServer => definition,
        Engine::Trino => return db.skipped = Some("Trino has no table-valued functions"),
        Engine::DuckDb => "CREATE MACRO src.Above(low) AS TABLE SELECT Id, N - low AS Excess FROM src.T WHERE N > low",
        Engine::Postgres => {
            "CREATE FUNCTION src.Above(low int) RETURNS TABLE (Id int, Excess int) LANGUAGE sql \
             AS 'SELECT Id, N - low FROM src.T WHERE N > low'"
        }
    })
    .await;
    let cases = [
        ("SELECT * FROM src.Above(7)", "1|3; 2|13"),
        ("SELECT t.Id, a.Excess FROM src.T t CROSS APPLY src.Above(t.N) a WHERE t.Id < 3", "1|10"),
    ];
    db.check_answers(&[], &cases).await;

    let loads = db.compile_all(
        [
            "MERGE CLONE dwh.A SELECT #Id FROM src.Above(0) UNION ALL SELECT -1",
            "MERGE CLONE dwh.B SELECT #value FROM GENERATE_SERIES(0, (SELECT count(*) FROM src.T))",
            "DELETE AND INSERT dwh.C SELECT count(*) N FROM src.Above(0)",
        ],
        &[],
    );
    for load in &loads {
        db.run(load).await;
    }
    db.execute("DELETE FROM src.T").await;
    for load in &loads {
        assert!(matches!(db.refusal(load).await, Error::DeleteGuard { .. }));
    }
}

async fn loads_take_the_constructs(db: &mut Database) {
    rows(db).await;
    let load = db.compile(
        "MERGE CLONE dwh.T SELECT s.value #Day, isnull(G, -1) #G, grouping(G) #IsTotal, sum(N) N,
            format(dateadd(day, s.value, '2024-02-28'), 'MMM d') Label
        FROM src.T CROSS JOIN GENERATE_SERIES(0, 1) s WHERE G = 1 GROUP BY s.value, ROLLUP (G)",
    );
    assert_eq!((db.run(&load).await.inserted, db.run(&load).await.unchanged), (4, Some(4)));
    assert_eq!(
        db.rows("SELECT G, N, Label FROM dwh.T WHERE Day = 1 ORDER BY G").await,
        ["-1|30|Feb 29", "1|30|Feb 29"]
    );
}

async fn a_columnstore_is_ignored_where_there_is_none(db: &mut Database) {
    rows(db).await;
    let load = db.compile("MERGE CLONE dwh.T(Sid) CLUSTERED COLUMNSTORE SELECT #Id, N FROM src.T");
    if db.is_babelfish().await {
        db.skipped = Some("Babelfish has no columnstore");
        return;
    }
    assert_eq!((db.run(&load).await.inserted, db.run(&load).await.unchanged), (5, Some(5)));
}
