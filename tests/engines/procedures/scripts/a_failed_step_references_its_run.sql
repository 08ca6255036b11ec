--> procedure
CREATE PROCEDURE dw.LoadSale AS
BEGIN
    DECLARE @RunId int, @Rows int;
    INSERT etl.Run (Status, Remark) SELECT 'started', N'sales';
    SET @RunId = SCOPE_IDENTITY();
    BEGIN TRY
        BEGIN TRAN;
        INSERT dw.Sale (Id, Quantity) SELECT Id, 100 / Quantity FROM stg.Sale;
        SET @Rows = @@ROWCOUNT;
        INSERT etl.RunStep VALUES (@RunId, 'loaded', @Rows);
        COMMIT;
    END TRY
    BEGIN CATCH
        IF XACT_STATE() <> 0 ROLLBACK;
        INSERT etl.RunStep VALUES (@RunId, 'error', ERROR_NUMBER());
    END CATCH
END
--> fill stg.Sale (1, 1, 'A', 0, NULL)
--> fail
--> fill stg.Sale (1, 1, 'A', 8, NULL), (2, 1, 'A', 50, NULL)
--> run
--> fail
--> rows SELECT * FROM etl.RunStep
1|error|8134; 2|loaded|2; 3|error|2627
--> rows SELECT RunId, Status FROM etl.Run
1|started; 2|started; 3|started
--> rows SELECT Id, Quantity FROM dw.Sale
1|12; 2|2
