--> procedure
CREATE PROCEDURE dw.LoadProduct AS
BEGIN
    DELETE p OUTPUT 'gone', deleted.Code, deleted.Name INTO etl.Change (Kind, Item, OldValue)
    FROM dw.Product AS p WHERE NOT EXISTS (SELECT * FROM stg.Product s WHERE s.Code = p.Code);

    UPDATE dw.Product SET Price = Price * 2
    OUTPUT 'dearer', inserted.Code, inserted.Price INTO etl.Change (Kind, Item, NewValue)
    WHERE Price < 5;

    INSERT INTO dw.Product (Code, Name, Price)
    OUTPUT 'new', inserted.Code, NULL, inserted.Name INTO etl.Change
    SELECT Code, Name, Price FROM stg.Product WHERE Code NOT IN (SELECT Code FROM dw.Product);
    PRINT @@ROWCOUNT;
END
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2)
--> run
--> fill stg.Product ('B', 'Bolt', 2), ('C', 'Clamp', 1)
--> run
dw.Product +1 ~1 -1
etl.Change +3 ~0 -0
printed: 1
--> rows SELECT * FROM etl.Change
new|A|NULL|Anvil; new|B|NULL|Bolt; gone|A|Anvil|NULL; dearer|B|NULL|4.00; new|C|NULL|Clamp
--> rows SELECT * FROM dw.Product
B|Bolt|4; C|Clamp|1
