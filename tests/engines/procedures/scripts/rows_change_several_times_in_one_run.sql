--> not on babelfish: Babelfish has no MERGE
--> procedure
CREATE PROCEDURE dw.Rework AS
BEGIN
    DECLARE @Seen TABLE (Kind nvarchar(10), OldCode varchar(10), NewCode varchar(10), Price decimal(9, 4));
    INSERT dw.Product SELECT Code, Name, Price FROM stg.Product;
    UPDATE dw.Product SET Code = Code + 'x', Price = Price / 3
    OUTPUT 'first', deleted.Code, inserted.Code, inserted.Price INTO @Seen WHERE Price >= 2;

    MERGE dw.Product t USING (VALUES ('Ax', 'A1'), ('B', NULL), ('N', 'N1')) s (Code, Renamed) ON s.Code = t.Code
    WHEN MATCHED AND s.Renamed IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET Code = s.Renamed
    WHEN NOT MATCHED THEN INSERT (Code, Name) VALUES (s.Renamed, N'new')
    WHEN NOT MATCHED BY SOURCE THEN UPDATE SET Price = -t.Price
    OUTPUT $action, deleted.Code, inserted.Code, inserted.Price INTO @Seen;
    INSERT etl.Change SELECT Kind, Price, OldCode, NewCode FROM @Seen;
END
--> fill dw.Product ('Z', 'Zip', 2)
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 1)
--> run
--> rows SELECT * FROM etl.Change
first|3.3300|A|Ax; first|0.6700|Z|Zx
UPDATE|3.3300|Ax|A1; DELETE|NULL|B|NULL; INSERT|NULL|NULL|N1; UPDATE|-0.6700|Zx|Zx
--> fail
--> rows SELECT Code, Price FROM dw.Product
A1|3.33; N1|NULL; Zx|-0.67
