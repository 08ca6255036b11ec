--> procedure
TRUNCATE TABLE dw.Product;
INSERT dw.Product SELECT * FROM stg.Product WHERE Code IN (SELECT Code FROM stg.Listed);
--> no twin: a stored procedure would empty the table
--> tables
CREATE TABLE stg.Listed (Code varchar(10) NOT NULL);
--> fill stg.Listed ('A')
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Listed
--> fail
stg.Listed
--> rows SELECT * FROM dw.Product
A|Anvil|10
