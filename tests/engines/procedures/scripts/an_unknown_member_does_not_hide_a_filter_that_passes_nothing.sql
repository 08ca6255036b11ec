--> procedure
TRUNCATE TABLE dw.Product;
INSERT dw.Product VALUES ('?', 'Unknown', NULL);
INSERT dw.Product SELECT * FROM stg.Product WHERE Price > 0 UNION ALL SELECT '-', 'None', NULL;
--> no twin: a stored procedure would empty the table
--> run
--> run
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> run
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', NULL)
--> run
--> fill stg.Product ('A', 'Anvil', NULL)
--> fail
the source gave no rows
--> rows SELECT Code FROM dw.Product
?; -; A
