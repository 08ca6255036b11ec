--> procedure
SELECT Code INTO #Gone FROM dw.Product WHERE Code NOT IN (SELECT Code FROM stg.Product);
DELETE dw.Product WHERE Code IN (SELECT Code FROM #Gone);
INSERT dw.Product SELECT * FROM stg.Product WHERE Code NOT IN (SELECT Code FROM dw.Product);
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Product
--> fail
stg.Product
--> rows SELECT * FROM dw.Product
A|Anvil|10
