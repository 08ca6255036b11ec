--> procedure
DECLARE @Last money;
TRUNCATE TABLE dw.Product;
SELECT @Last = max(Price) FROM dw.Product;
INSERT dw.Product SELECT * FROM stg.Product WHERE Price > @Last;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10)
--> fill dw.Product ('A', 'Anvil', 10)
--> fail
the source
--> rows SELECT * FROM dw.Product
A|Anvil|10
