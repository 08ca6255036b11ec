--> procedure
CREATE PROCEDURE etl.Rename AS
SET NOCOUNT OFF;
DECLARE @Before int, @After int;
UPDATE stg.Customer SET City = 'Bern';
SET @Before = @@ROWCOUNT;
UPDATE stg.Customer SET City = 'Oslo';
SET NOCOUNT ON;
SET @After = @@ROWCOUNT;
INSERT etl.Audit (Source, Inserted, Updated) VALUES ('counts', @Before, @After);
--> fill stg.Customer (1, 'Ann', NULL), (2, 'Bo', NULL)
--> run
--> rows SELECT Inserted, Updated FROM etl.Audit
2|0
