--> procedure
CREATE PROCEDURE dw.LoadCustomer @Reserved int = 100 AS
BEGIN
    SET XACT_ABORT ON;
    IF NOT EXISTS (SELECT 1 FROM dw.Customer WHERE CustomerKey = -1)
    BEGIN
        SET IDENTITY_INSERT dw.Customer ON;
        INSERT INTO dw.Customer (CustomerKey, Id, Name) VALUES (-1, -1, N'Unknown'), (@Reserved, 0, N'None');
        SET IDENTITY_INSERT dw.Customer OFF;
    END;
    INSERT INTO dw.Customer (Id, Name, City)
    SELECT Id, Name, City FROM stg.Customer WHERE Id NOT IN (SELECT Id FROM dw.Customer) ORDER BY Id;
    INSERT etl.Audit (Source, Inserted) VALUES ('last key', SCOPE_IDENTITY());
END
--> fill stg.Customer (2, 'Ben', 'Oslo'), (1, 'Ana', 'Lyon')
--> fail Reserved=-1
--> run
--> fill stg.Customer (1, 'Ana', 'Lyon'), (3, 'Cy', 'Rome')
--> run
--> rows SELECT CustomerKey, Name FROM dw.Customer
-1|Unknown; 100|None; 101|Ana; 102|Ben; 103|Cy
--> rows SELECT Inserted FROM etl.Audit
102; 103
