--> procedure
DECLARE @Last int;
SELECT @Last = MAX(Id) FROM mart.Purchase;
MERGE INCREMENTAL mart.Purchase SELECT Id, Quantity FROM stg.Sale WHERE Id > ISNULL(@Last, 0);
INSERT etl.Audit (Source, Inserted, Updated) VALUES ('purchases', @@ROWCOUNT, @Last);
--> no twin: it has Crono's own loads
--> fill stg.Sale (1, 1, 'A', 10, NULL), (2, 1, 'A', 20, NULL)
--> run
--> fill stg.Sale (1, 1, 'A', 11, NULL), (2, 1, 'A', 20, NULL), (3, 1, 'A', 30, NULL)
--> run
--> run
--> rows SELECT Id, Quantity FROM mart.Purchase
1|10; 2|20; 3|30
--> rows SELECT Inserted, Updated FROM etl.Audit
2|NULL; 1|2; 0|3
