--> procedure
CREATE PROCEDURE dw.LoadProduct @ByName bit = 0, @Again bit = 0 AS
CREATE TABLE #Rows (Place int IDENTITY, Code varchar(10) NOT NULL, Name nvarchar(20) NOT NULL);
INSERT #Rows VALUES ('Z', N'Zip');
IF @ByName = 1 CREATE UNIQUE INDEX ByName ON #Rows (Name);
CREATE UNIQUE INDEX ByCode ON #Rows (Code);
IF @Again = 1 TRUNCATE TABLE #Rows;
INSERT #Rows SELECT Code, Name FROM stg.Product ORDER BY Code;
INSERT etl.Audit (Source, Inserted, Updated) SELECT 'rows', COUNT(*), MAX(Place) FROM #Rows;
--> no twin: T-SQL would go on after the INSERT that fails
--> fill stg.Product ('A', 'Anvil', 1), ('B', 'Anvil', 1)
--> run
--> run Again=1
--> fail ByName=1
in line 7 of the load
--> fail ByName=1 Again=1
in line 7 of the load
--> fill stg.Product ('Z', 'Zone', 1)
--> fail
in line 7 of the load
--> run ByName=1 Again=1
--> rows SELECT Inserted, Updated FROM etl.Audit
3|3; 2|2; 1|1
