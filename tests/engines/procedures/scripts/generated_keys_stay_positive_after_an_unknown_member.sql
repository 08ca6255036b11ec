--> procedure
CREATE PROCEDURE dw.LoadCustomer AS
BEGIN
    SET IDENTITY_INSERT dw.Customer ON;
    INSERT INTO dw.Customer (CustomerKey, Id, Name)
    SELECT -1, -1, N'Unknown' WHERE NOT EXISTS (SELECT 1 FROM dw.Customer WHERE CustomerKey = -1);
    SET IDENTITY_INSERT dw.Customer OFF;
    INSERT INTO dw.Customer (Id, Name) SELECT Id, Name FROM stg.Customer ORDER BY Id;
END
--> fill stg.Customer (7, 'Ana', NULL)
--> run
--> fill stg.Customer (8, 'Ben', NULL), (9, 'Cy', NULL)
--> run
-- Babelfish skips the key 1.
--> rows SELECT SIGN(CustomerKey), RANK() OVER (ORDER BY CustomerKey), Name FROM dw.Customer
-1|1|Unknown; 1|2|Ana; 1|3|Ben; 1|4|Cy
