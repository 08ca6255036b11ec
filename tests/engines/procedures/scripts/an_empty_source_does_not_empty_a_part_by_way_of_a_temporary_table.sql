--> procedure
DELETE dw.Product WHERE Price < 100;
SELECT * INTO #cheap FROM stg.Product WHERE Price < 100;
INSERT dw.Product SELECT * FROM #cheap;
--> no twin: a stored procedure would remove the cheap products
--> fill dw.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> fail
stg.Product
--> rows SELECT Code FROM dw.Product
A; B
