--> procedure
DELETE product OUTPUT 'gone', deleted.Code INTO etl.Change (Kind, Item)
FROM dw.Product AS product WHERE product.Price IS NULL;
UPDATE Product SET Price = 1 OUTPUT 'cheap', inserted.Code INTO etl.Change (Kind, Item)
FROM dw.Product AS Product WHERE Product.Price > 1;
--> no twin: Babelfish refuses such an alias in a statement that has an OUTPUT
--> fill dw.Product ('A', 'Anvil', NULL), ('B', 'Bolt', 2), ('C', 'Clamp', 1)
--> run
--> execute INSERT INTO dw.Product VALUES ('D', 'Drill', NULL)
--> run
--> rows SELECT Kind, Item FROM etl.Change
gone|A; cheap|B; gone|D
--> rows SELECT Code, Price FROM dw.Product
B|1; C|1
