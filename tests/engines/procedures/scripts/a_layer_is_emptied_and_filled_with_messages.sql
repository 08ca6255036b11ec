--> procedure
CREATE PROCEDURE dw.LoadLayer AS
BEGIN
    DECLARE @Started datetime, @Table sysname;
    BEGIN TRY
        SET @Started = GETDATE();
        SET @Table = 'Product';
        PRINT '>> Emptying ' + @Table;
        TRUNCATE TABLE dw.Product;
        INSERT INTO dw.Product (Code, Name, Price)
        SELECT Code, TRIM(Name), ISNULL(Price, 0)
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY Code ORDER BY Price DESC) AS Place FROM stg.Product) t
        WHERE Place = 1;
        PRINT '>> Rows: ' + CAST(@@ROWCOUNT AS nvarchar);
        IF DATEDIFF(second, @Started, GETDATE()) BETWEEN 0 AND 600 PRINT '>> In time';
    END TRY
    BEGIN CATCH
        PRINT 'Failed: ' + ERROR_MESSAGE();
    END CATCH
END
--> fill stg.Product ('A', ' Anvil ', 10), ('A', 'Awl', 3), ('B', 'Bolt', NULL)
--> run
dw.Product +2 ~0 -0
printed: >> Emptying Product
printed: >> Rows: 2
printed: >> In time
--> fill stg.Product ('C', 'Clamp', 5)
--> run
--> rows SELECT * FROM dw.Product
C|Clamp|5
