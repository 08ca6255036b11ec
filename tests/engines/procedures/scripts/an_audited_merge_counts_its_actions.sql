--> not on babelfish: Babelfish has no MERGE
--> procedure
CREATE PROCEDURE dw.LoadProduct @Source varchar(40) = 'products'
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Inserted int, @Updated int, @Deleted int;
    CREATE TABLE #Actions (Kind nvarchar(10));

    MERGE dw.Product AS t
    USING stg.Product AS s ON s.Code = t.Code
    WHEN MATCHED AND (t.Name <> s.Name OR t.Price <> s.Price) THEN UPDATE SET Name = s.Name, Price = s.Price
    WHEN NOT MATCHED BY TARGET THEN INSERT (Code, Name, Price) VALUES (s.Code, s.Name, s.Price)
    WHEN NOT MATCHED BY SOURCE THEN DELETE
    OUTPUT $action INTO #Actions;

    SELECT @Inserted = COUNT(*) FROM #Actions WHERE Kind = 'INSERT';
    SELECT @Updated = COUNT(*) FROM #Actions WHERE Kind = 'UPDATE';
    SELECT @Deleted = COUNT(*) FROM #Actions WHERE Kind = 'DELETE';
    INSERT INTO etl.Audit (Source, Inserted, Updated, Deleted)
    VALUES (NULLIF(@Source, 'none'), @Inserted, @Updated, @Deleted);
    DROP TABLE #Actions;
END
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2), ('C', 'Clamp', 5), ('D', 'Drill', 40)
--> run
dw.Product +4 ~0 -0
etl.Audit +1 ~0 -0
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 3), ('C', 'Cramp', 5), ('E', 'Easel', 7), ('F', 'File', 1), ('G', 'Gauge', 9)
--> plan
+4 ~2 -1
-- The last INSERT fails, which undoes the MERGE.
--> fail Source=none
in line 18 of the load
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|2; C|Clamp|5; D|Drill|40
--> run Source=again
dw.Product +3 ~2 -1
etl.Audit +1 ~0 -0
--> run Source=idle
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|3; C|Cramp|5; E|Easel|7; F|File|1; G|Gauge|9
--> rows SELECT * FROM etl.Audit
products|4|0|0; again|3|2|1; idle|0|0|0
--> rows SELECT target, status, inserted, updated, deleted FROM crono.load_log WHERE status = 'ok'
dw.Product|ok|5|0|0; dw.Product|ok|4|2|1; dw.Product|ok|1|0|0
