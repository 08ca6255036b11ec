--> procedure
CREATE PROCEDURE dw.LoadSale @Until date
WITH EXECUTE AS CALLER
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRAN;
    DECLARE @Since date = (SELECT LoadedTo FROM etl.Cutoff WHERE Source = 'sales');
    IF @Until <= @Since
    BEGIN
        PRINT N'Up to date';
        COMMIT;
        RETURN 0;
    END;
    UPDATE etl.Cutoff SET LoadedTo = @Until WHERE Source = 'sales';
    DELETE f FROM dw.Sale AS f WHERE f.Id IN (SELECT Id FROM stg.Sale WHERE SoldOn > @Since AND SoldOn <= @Until);
    INSERT dw.Sale (Id, CustomerKey, Quantity, SoldOn)
    SELECT s.Id, COALESCE((SELECT TOP (1) c.CustomerKey FROM dw.Customer c WHERE c.Id = s.CustomerId ORDER BY c.CustomerKey), 0),
        s.Quantity, s.SoldOn
    FROM stg.Sale AS s WHERE s.SoldOn > @Since AND s.SoldOn <= @Until;
    COMMIT;
    RETURN 0;
END;
--> fill etl.Cutoff ('sales', '2026-01-01')
--> execute INSERT INTO dw.Customer (Id, Name) VALUES (50, 'Ana')
--> fill stg.Sale (1, 50, 'A', 1, '2026-01-01'), (2, 50, 'A', 2, '2026-01-02'), (3, 60, 'A', 3, '2026-01-03')
--> run Until=2026-01-02
--> run Until=2026-01-02
printed: Up to date
--> fill stg.Sale (2, 50, 'A', NULL, '2026-01-04'), (3, 60, 'A', 3, '2026-01-03')
--> fail Until=2026-01-05
--> rows SELECT * FROM etl.Cutoff
sales|2026-01-02
--> execute UPDATE stg.Sale SET Quantity = 20 WHERE Id = 2
--> run Until=2026-01-05
--> rows SELECT * FROM dw.Sale
2|1|20|2026-01-04; 3|0|3|2026-01-03
--> rows SELECT * FROM etl.Cutoff
sales|2026-01-05
