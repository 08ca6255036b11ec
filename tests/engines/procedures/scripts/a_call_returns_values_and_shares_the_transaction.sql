--> not on duckdb or postgres: only a T-SQL engine has EXEC
--> helper
CREATE PROCEDURE etl.OpenRun @Remark nvarchar(100), @RunId int OUTPUT, @Status varchar(10) = 'open' AS
BEGIN
    INSERT etl.Run (Status, Remark) VALUES (@Status, @Remark);
    SET @RunId = SCOPE_IDENTITY();
    RETURN 7;
END
--> procedure
CREATE PROCEDURE dw.LoadSale AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @RunId int, @Result int, @Name nvarchar(100) = N'sales';
    BEGIN TRAN;
    EXEC @Result = etl.OpenRun @Remark = @Name, @RunId = @RunId OUTPUT;
    INSERT dw.Sale (Id, CustomerKey, Quantity) SELECT Id, @RunId, Quantity * @Result FROM stg.Sale;
    EXECUTE etl.OpenRun N'after', @RunId OUT, 'closed';
    COMMIT;
END
--> fill stg.Sale (1, 1, 'A', 2, NULL)
-- The plan lacks the call's result, so it cannot count. Had it made the call, the first run would not have the number 1.
--> plan
none
--> run
--> fail
--> rows SELECT RunId, Status, Remark FROM etl.Run
1|open|sales; 2|closed|after
--> rows SELECT Id, CustomerKey, Quantity FROM dw.Sale
1|1|14
