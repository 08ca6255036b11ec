--> procedure
CREATE PROCEDURE dw.LoadCustomer AS
BEGIN
    CREATE TABLE #Rows (Place int IDENTITY(1, 1) PRIMARY KEY, Id int, Name nvarchar(20), City nvarchar(20));
    INSERT #Rows SELECT Id, Name, City FROM stg.Customer ORDER BY Id, Name;
    DELETE r FROM #Rows r WHERE EXISTS (SELECT * FROM #Rows later WHERE later.Id = r.Id AND later.Place > r.Place);
    DECLARE @Repeated int = @@ROWCOUNT;
    UPDATE #Rows SET City = N'unknown' WHERE City IS NULL;
    UPDATE c SET Name = r.Name, City = r.City FROM dw.Customer c JOIN #Rows r ON r.Id = c.Id;
    DECLARE @Updated int = @@ROWCOUNT;
    INSERT dw.Customer (Id, Name, City)
    SELECT Id, Name, City FROM #Rows WHERE Id NOT IN (SELECT Id FROM dw.Customer) ORDER BY Id;
    INSERT etl.Audit VALUES ('customers', @@ROWCOUNT, @Updated, @Repeated);
END
--> fill stg.Customer (2, 'Ben', NULL), (1, 'Ann', 'Nice'), (1, 'Ana', 'Lyon')
--> run
--> fill stg.Customer (3, 'Cy', 'Rome'), (2, 'Bo', 'Oslo'), (2, 'Ben', NULL), (2, 'Bea', NULL)
--> run
--> rows SELECT * FROM dw.Customer
1|1|Ann|Nice; 2|2|Bo|Oslo; 3|3|Cy|Rome
--> rows SELECT * FROM etl.Audit
customers|2|0|1; customers|1|1|2
