--> procedure
TRUNCATE TABLE dw.Product;
IF NOT EXISTS (SELECT * FROM stg.Customer) RETURN;
INSERT dw.Product SELECT * FROM stg.Product;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Customer (1, 'Ann', 'Oslo')
--> run
--> fill stg.Customer
--> fail
skip the statement that puts them back
--> rows SELECT * FROM dw.Product
A|Anvil|10
