--> procedure
CREATE PROCEDURE dw.LoadSale AS
BEGIN
    DECLARE @RunId int;
    INSERT etl.Run (Status, Handled) SELECT 'running', COUNT(*) FROM stg.Sale;
    SELECT @RunId = MAX(RunId) FROM etl.Run;
    BEGIN TRY
        UPDATE etl.Run SET Remark = N'checking' WHERE RunId = @RunId;
        IF EXISTS (SELECT * FROM stg.Sale WHERE Quantity < 0) RAISERROR('Negative', 11, 1);
    END TRY
    BEGIN CATCH
        UPDATE etl.Run SET Status = 'rejected' WHERE RunId = @RunId;
        RETURN;
    END CATCH
    BEGIN TRY
        UPDATE etl.Run SET Remark = N'loading' WHERE RunId = @RunId;
        BEGIN TRAN;
        UPDATE etl.Run SET Remark = N'loaded' WHERE RunId = @RunId;
        INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM stg.Sale;
        COMMIT;
    END TRY
    BEGIN CATCH
        ROLLBACK;
        UPDATE etl.Run SET Status = 'failed' WHERE RunId = @RunId;
        RETURN;
    END CATCH
    UPDATE etl.Run SET Status = 'done' WHERE RunId = @RunId;
END
--> fill stg.Sale (1, 1, 'A', -1, NULL)
--> fail
Negative
--> fill stg.Sale (1, 1, 'A', 1, NULL), (2, 1, 'A', 2, NULL)
--> run
--> fill stg.Sale (2, 1, 'A', 2, NULL), (3, 1, 'A', 3, NULL), (4, 1, 'A', 4, NULL)
--> fail
--> rows SELECT * FROM etl.Run
1|rejected|1|checking; 2|done|2|loaded; 3|failed|3|loading
--> rows SELECT Id FROM dw.Sale
1; 2
