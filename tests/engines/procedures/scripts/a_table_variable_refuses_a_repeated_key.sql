--> procedure
CREATE PROCEDURE dw.LoadProduct AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @Rows TABLE (Code varchar(10) PRIMARY KEY, Name nvarchar(20) NOT NULL, Price decimal(9, 2) DEFAULT 1.5);
    BEGIN TRAN;
    DELETE FROM dw.Product;
    INSERT INTO @Rows (Code, Name) SELECT Code, Name FROM stg.Product;
    UPDATE r SET Price = s.Price FROM @Rows r JOIN stg.Product s ON s.Code = r.Code WHERE s.Price > 0;
    DELETE FROM @Rows WHERE Name LIKE 'Test%';
    INSERT INTO dw.Product SELECT * FROM @Rows;
    COMMIT;
END
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', NULL), ('T', 'Test 1', 1)
--> run
--> fill stg.Product ('C', 'Clamp', 5), ('C', 'Cramp', 5)
--> fail
in line 7 of the load
--> fill stg.Product ('C', NULL, 5)
--> fail
in line 7 of the load
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|1.5
--> fill stg.Product ('C', 'Clamp', 0)
--> run
--> rows SELECT * FROM dw.Product
C|Clamp|1.5
