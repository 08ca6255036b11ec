--> procedure
USE [Warehouse]
GO
SET ANSI_NULLS ON
GO
SET QUOTED_IDENTIFIER ON
GO
CREATE PROCEDURE dw.LoadProduct @Source varchar(40) = 'products'
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Inserted int, @Updated int, @Deleted int;
    BEGIN TRANSACTION;

    DELETE FROM [dw].[Product] WHERE Code NOT IN (SELECT Code FROM stg.Product);
    SET @Deleted = @@ROWCOUNT;
    UPDATE p SET p.Name = s.Name, p.Price = s.Price
    FROM dw.Product p INNER JOIN stg.Product s WITH (NOLOCK) ON s.Code = p.Code
    WHERE p.Name <> s.Name OR p.Price <> s.Price;
    SELECT @Updated = @@ROWCOUNT;
    INSERT INTO dw.Product (Code, Name, Price)
    SELECT s.Code, s.Name, s.Price FROM stg.Product s LEFT JOIN dw.Product p ON p.Code = s.Code WHERE p.Code IS NULL;
    SET @Inserted = @@ROWCOUNT;

    INSERT INTO etl.Audit VALUES (NULLIF(@Source, 'none'), @Inserted, @Updated, @Deleted);
    COMMIT TRANSACTION;
END
GO
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2), ('C', 'Clamp', 5)
--> run
--> fill stg.Product ('B', 'Bolt', 2.5), ('C', 'Cramp', 5), ('D', 'Drill', 40), ('E', 'Easel', 7), ('F', 'File', 1)
--> plan
+4 ~2 -1
--> fail Source=none
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|2; C|Clamp|5
--> run
dw.Product +3 ~2 -1
etl.Audit +1 ~0 -0
--> rows SELECT * FROM dw.Product
B|Bolt|2.5; C|Cramp|5; D|Drill|40; E|Easel|7; F|File|1
--> rows SELECT * FROM etl.Audit
products|3|0|0; products|3|2|1
