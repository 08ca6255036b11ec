--> procedure
CREATE PROCEDURE dw.CountDear AS
SELECT Code FROM stg.Product WHERE Price > 5;
DECLARE @Dear int = @@ROWCOUNT;
SELECT 1 FROM dw.Product WHERE Code = 'N';
IF @@ROWCOUNT = 0 INSERT dw.Product VALUES ('N', 'Count', @Dear);
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 1), ('C', 'Chain', 7)
--> run
--> run
--> rows SELECT * FROM dw.Product
N|Count|2
