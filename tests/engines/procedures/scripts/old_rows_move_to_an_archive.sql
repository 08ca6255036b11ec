--> tables
CREATE TABLE dw.OldSale (Id int NOT NULL, CustomerKey int, Quantity int NOT NULL, SoldOn date);
--> procedure
CREATE PROCEDURE dw.ArchiveSales @Before date, @KeptMonths int = 0 AS
BEGIN
    DECLARE @Limit date = DATEADD(month, -@KeptMonths, @Before);
    DELETE FROM dw.Sale OUTPUT deleted.* INTO dw.OldSale WHERE SoldOn < @Limit;
    IF @@ROWCOUNT = 0 PRINT 'Nothing is older than ' + CONVERT(varchar(10), @Limit, 120);
END
--> fill dw.Sale (1, 7, 10, '2025-10-31'), (2, NULL, 20, '2025-12-31'), (3, 7, 30, '2026-01-01'), (4, 7, 40, NULL)
--> run Before=2026-01-01 KeptMonths=2
dw.OldSale +1 ~0 -0
dw.Sale +0 ~0 -1
--> run Before=2026-01-01 KeptMonths=1
printed: Nothing is older than 2025-12-01
--> run Before=2026-01-01
--> rows SELECT * FROM dw.OldSale
1|7|10|2025-10-31; 2|NULL|20|2025-12-31
--> rows SELECT Id FROM dw.Sale
3; 4
