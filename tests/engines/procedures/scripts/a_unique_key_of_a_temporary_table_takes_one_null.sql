--> procedure
CREATE PROCEDURE etl.CountCities AS
CREATE TABLE #Known (Id int, City nvarchar(20), UNIQUE (Id, City));
INSERT #Known SELECT Id, City FROM stg.Customer;
INSERT etl.Audit (Source, Inserted) SELECT 'cities', count(*) FROM #Known;
--> not on babelfish: its unique keys take several NULLs
--> fill stg.Customer (1, 'Ann', NULL), (1, 'Ann', ''), (2, 'Bo', NULL)
--> run
--> fill stg.Customer (1, 'Ann', NULL), (1, 'Bo', NULL)
--> fail
--> rows SELECT Inserted FROM etl.Audit
3
