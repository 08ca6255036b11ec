--> not on babelfish: Babelfish has no MERGE
--> procedure
CREATE PROCEDURE dw.LoadMany @Blocks int AS
BEGIN
    CREATE TABLE #Keys (CustomerKey int, SourceId int);
    SELECT n INTO #Digits FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v (n);
    SELECT a.n * 10 + b.n AS n INTO #Pairs FROM #Digits a CROSS JOIN #Digits b;
    MERGE dw.Customer t
    USING (SELECT a.n * 10000 + b.n * 100 + c.n AS Id FROM #Pairs a CROSS JOIN #Pairs b CROSS JOIN #Pairs c WHERE a.n < @Blocks) s
    ON s.Id = t.Id
    WHEN NOT MATCHED THEN INSERT (Id, Name) VALUES (s.Id, N'')
    OUTPUT inserted.CustomerKey, s.Id INTO #Keys;
    INSERT etl.Audit (Source, Inserted)
    SELECT 'paired', COUNT(*) FROM #Keys k JOIN dw.Customer c ON c.CustomerKey = k.CustomerKey AND c.Id = k.SourceId;
END
--> run Blocks=1
-- DuckDB shares this many rows among its threads.
--> run Blocks=27
--> rows SELECT Inserted FROM etl.Audit
10000; 260000
