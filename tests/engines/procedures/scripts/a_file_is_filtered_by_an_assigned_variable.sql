--> declare
CREATE TABLE landing.Orders (Id int NOT NULL, Quantity int NOT NULL);
--> procedure
DECLARE @Last int = 0;
SELECT @Last = Id FROM dw.Sale ORDER BY Id;
INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM landing.Orders WHERE Id > @Last;
SET @Last = @Last - 1;
INSERT etl.Audit (Source, Inserted) SELECT 'seen', COUNT(*) FROM landing.Orders WHERE Id > @Last;
--> no twin: it reads a file
--> file Orders.csv
Id,Quantity
1,10
2,20
--> run
--> file Orders.csv
Id,Quantity
1,11
2,21
3,30
4,40
--> run
--> rows SELECT Id, Quantity FROM dw.Sale
1|10; 2|20; 3|30; 4|40
--> rows SELECT Inserted FROM etl.Audit
2; 3
