--> procedure
DELETE dw.Product WHERE Price < 100;
INSERT dw.Product SELECT * FROM stg.Product WHERE Price < 100;
--> no twin: a stored procedure would remove the cheap products
--> fill dw.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> fail
stg.Product
--> rows SELECT Code FROM dw.Product
A; B
