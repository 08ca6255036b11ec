--> procedure
CREATE PROCEDURE dw.LoadProducts @Mode char(1) AS
IF @Mode = 'C' BEGIN TRUNCATE TABLE dw.Product; RETURN; END
DELETE dw.Product;
INSERT dw.Product SELECT * FROM stg.Product;
--> fill stg.Product ('A', 'Anvil', 10)
--> run Mode=L
--> run Mode=C
--> rows SELECT count(*) FROM dw.Product
0
