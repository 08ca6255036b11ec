--> procedure
DELETE etl.Change WHERE Kind = 'product';
DELETE etl.Change WHERE Kind = 'customer';
INSERT etl.Change (Kind, NewValue) SELECT 'product', Name FROM stg.Product;
INSERT etl.Change (Kind, NewValue) SELECT 'customer', Name FROM stg.Customer;
--> no twin: a stored procedure would empty the part
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500)
--> run
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fill stg.Customer (1, 'Ann', 'Oslo')
--> run
--> fill stg.Customer
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Boiler', 500), ('C', 'Crane', 900)
--> fail
stg.Customer
--> rows SELECT NewValue FROM etl.Change
Anvil; Ann
