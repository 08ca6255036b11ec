--> procedure
CREATE PROCEDURE dw.StageSales @Since date AS
TRUNCATE TABLE dw.Sale;
INSERT dw.Sale SELECT Id, CustomerId, Quantity, SoldOn FROM stg.Sale WHERE SoldOn > @Since;
--> fill stg.Sale (1, 1, 'A', 2, '2026-03-01')
--> run Since=2026-02-01
--> rows SELECT Id FROM dw.Sale
1
--> run Since=2026-03-01
--> rows SELECT count(*) FROM dw.Sale
0
