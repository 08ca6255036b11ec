--> procedure
DELETE dw.Product WHERE Price > 0;
INSERT dw.Product SELECT * FROM stg.Product;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Product
--> fail
stg.Product
--> rows SELECT * FROM dw.Product
A|Anvil|10
