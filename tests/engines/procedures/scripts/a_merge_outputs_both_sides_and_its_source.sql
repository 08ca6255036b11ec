--> not on babelfish: Babelfish has no MERGE
--> procedure
CREATE PROCEDURE dw.LoadCustomer AS
DECLARE @Changes TABLE (Kind nvarchar(10), NewKey int, OldKey int, SourceId int, OldCity nvarchar(20), NewCity nvarchar(20));
MERGE INTO dw.Customer WITH (HOLDLOCK) AS t
USING (SELECT Id, UPPER(Name) AS Name, City FROM stg.Customer) AS s ON s.Id = t.Id
WHEN MATCHED AND s.City IS NULL THEN DELETE
WHEN MATCHED AND s.City <> t.City THEN UPDATE SET City = s.City
WHEN NOT MATCHED THEN INSERT (Id, Name, City) VALUES (s.Id, s.Name, s.City)
WHEN NOT MATCHED BY SOURCE THEN DELETE
OUTPUT $action, inserted.CustomerKey, deleted.CustomerKey, s.Id, deleted.City, inserted.City INTO @Changes;
PRINT @@ROWCOUNT;

DELETE FROM etl.Change;
INSERT etl.Change (Kind, Item, OldValue, NewValue)
SELECT c.Kind, CONCAT(c.SourceId, '/', d.Name, '/', SIGN(c.OldKey)), c.OldCity, c.NewCity
FROM @Changes c LEFT JOIN dw.Customer d ON d.CustomerKey = c.NewKey;
--> fill stg.Customer (1, 'Ana', 'Lyon'), (2, 'Ben', 'Oslo'), (3, 'Cy', 'Rome'), (4, 'Di', 'Bern')
--> run
--> rows SELECT * FROM etl.Change
INSERT|1/ANA/|NULL|Lyon; INSERT|2/BEN/|NULL|Oslo; INSERT|3/CY/|NULL|Rome; INSERT|4/DI/|NULL|Bern
--> fill stg.Customer (1, 'Ana', 'Nice'), (2, 'Ben', NULL), (4, 'Di', 'Bern'), (5, 'Ed', 'Cork')
--> run
dw.Customer +1 ~1 -2
etl.Change +4 ~0 -4
printed: 4
--> rows SELECT * FROM etl.Change
UPDATE|1/ANA/1|Lyon|Nice; DELETE|2//1|Oslo|NULL; DELETE|//1|Rome|NULL; INSERT|5/ED/|NULL|Cork
--> rows SELECT Id, Name, City FROM dw.Customer
1|ANA|Nice; 4|DI|Bern; 5|ED|Cork
