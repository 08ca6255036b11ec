--> procedure
SELECT Code, Name, Price INTO #Priced FROM stg.Product WHERE Price > 0;
TRUNCATE TABLE dw.Product;
INSERT dw.Product SELECT * FROM #Priced;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> run
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', NULL)
--> run
--> fill stg.Product ('A', 'Anvil', NULL)
--> fail
the source gave no rows
--> rows SELECT * FROM dw.Product
A|Anvil|10
