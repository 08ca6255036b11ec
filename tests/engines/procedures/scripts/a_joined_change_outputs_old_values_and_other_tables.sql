--> not on babelfish: Babelfish's OUTPUT has no other table's columns, and no `deleted` in a joined UPDATE
--> procedure
CREATE PROCEDURE dw.RenameProducts AS
UPDATE p SET Name = s.Name
OUTPUT 'renamed', CONCAT(inserted.Code, ' at ', s.Price), deleted.Name, inserted.Name INTO etl.Change
FROM dw.Product p JOIN stg.Product s ON s.Code = p.Code
WHERE s.Name <> p.Name;

DELETE p OUTPUT 'withdrawn', deleted.Code, deleted.Name, s.Name INTO etl.Change
FROM dw.Product p JOIN stg.Product s ON s.Code = p.Code
WHERE s.Price IS NULL;
--> fill dw.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2), ('C', 'Clamp', 5)
--> fill stg.Product ('A', 'Awl', 3), ('B', 'Bolt', 2)
--> run
--> fill stg.Product ('A', 'Axe', 4), ('A', 'Adze', 4)
--> fail
matches 1 row of dw.Product more than once
--> fill stg.Product ('A', 'Axe', 4), ('C', 'Clamp', NULL), ('C', 'Clamp', NULL)
--> run
--> rows SELECT * FROM etl.Change
renamed|A at 3.00|Anvil|Awl; renamed|A at 4.00|Awl|Axe; withdrawn|C|Clamp|Clamp
--> rows SELECT * FROM dw.Product
A|Axe|10; B|Bolt|2
