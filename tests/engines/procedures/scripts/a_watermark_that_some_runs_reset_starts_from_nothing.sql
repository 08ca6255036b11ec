--> procedure
DECLARE @Full bit, @Last money;
SELECT @Last = max(Price) FROM dwh.Price;
IF @Full = 1 SET @Last = 15;
MERGE UPSERT dwh.Price SELECT #Code, Price FROM stg.Product WHERE Price > @Last;
--> no twin: it has a load
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 20)
--> run Full=false
--> rows SELECT Code FROM dwh.Price
A; B
