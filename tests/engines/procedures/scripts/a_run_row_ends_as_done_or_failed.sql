--> procedure
CREATE PROCEDURE dw.LoadProduct AS
BEGIN
    DECLARE @RunId int, @Rows int = 0, @Step nvarchar(20) = N'start';
    INSERT INTO etl.Run (Status) VALUES ('running');
    SELECT @RunId = SCOPE_IDENTITY();
    BEGIN TRY
        BEGIN TRANSACTION;
        SET @Step = N'delete';
        DELETE FROM dw.Product WHERE Code IN (SELECT Code FROM stg.Product);
        SET @Rows = @@ROWCOUNT;
        SET @Step = N'insert';
        INSERT INTO dw.Product SELECT Code, Name, Price FROM stg.Product;
        SET @Rows = @Rows + @@ROWCOUNT;
        COMMIT TRANSACTION;
        UPDATE etl.Run SET Status = 'done', Handled = @Rows WHERE RunId = @RunId;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;
        UPDATE etl.Run SET Status = 'failed', Handled = @Rows, Remark = CONCAT(@Step, ' ', ERROR_NUMBER()) WHERE RunId = @RunId;
        THROW;
    END CATCH
END
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2)
--> run
--> fill stg.Product ('A', 'Awl', 3), ('C', NULL, 5)
--> fail
in line 12 of the load
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|2
--> fill stg.Product ('A', 'Awl', 3), ('C', 'Clamp', 5)
--> run
--> rows SELECT * FROM etl.Run
1|done|2|NULL; 2|failed|1|insert 515; 3|done|3|NULL
--> rows SELECT status FROM crono.load_log
ok; failed; ok
