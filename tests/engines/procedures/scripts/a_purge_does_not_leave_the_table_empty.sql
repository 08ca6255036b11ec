--> procedure
DELETE dw.Product WHERE Price < 100;
INSERT dw.Product SELECT * FROM stg.Product;
--> no twin: a stored procedure would empty the table
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> run
--> fill stg.Product
--> run
--> rows SELECT * FROM dw.Product
B|Boiler|500
--> fill dw.Product ('A', 'Anvil', 10)
--> fail
stg.Product
--> rows SELECT * FROM dw.Product
A|Anvil|10
