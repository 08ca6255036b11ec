--> procedure
CREATE PROCEDURE dw.TakeBatch @Size int = 2 AS
BEGIN
    DECLARE @Inserted int, @Updated int, @Deleted int;
    INSERT TOP (@Size) INTO dw.Sale (Id, Quantity)
    SELECT Id, 0 FROM stg.Sale WHERE Id NOT IN (SELECT Id FROM dw.Sale);
    SET @Inserted = @@ROWCOUNT;
    UPDATE TOP (1) dw.Sale SET Quantity = 1 WHERE Quantity = 0;
    SET @Updated = @@ROWCOUNT;
    DELETE TOP (3) FROM stg.Raw WHERE Cell = 'done';
    SET @Deleted = @@ROWCOUNT;
    INSERT etl.Audit VALUES ('batch', @Inserted, @Updated, @Deleted);
END
--> no twin: which rows a TOP takes is up to the engine
--> fill stg.Sale (1, 1, 'A', 1, NULL), (2, 1, 'A', 1, NULL), (3, 1, 'A', 1, NULL)
--> fill stg.Raw (1, 'done'), (2, 'done'), (3, 'open'), (4, 'done'), (5, 'done')
--> run
--> run Size=5
--> rows SELECT * FROM etl.Audit
batch|2|1|3; batch|1|1|1
--> rows SELECT Quantity FROM dw.Sale
0; 1; 1
--> rows SELECT * FROM stg.Raw
3|open
