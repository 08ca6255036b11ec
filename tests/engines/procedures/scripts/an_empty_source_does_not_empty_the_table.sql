--> procedure
TRUNCATE TABLE dw.Product;
SELECT Code, Name, Price INTO #Clean FROM stg.Product WHERE Name IS NOT NULL;
INSERT dw.Product SELECT * FROM #Clean;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Product
--> fail
stg.Product
--> rows SELECT * FROM dw.Product
A|Anvil|10
