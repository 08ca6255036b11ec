--> procedure
CREATE PROCEDURE dw.LoadSale @Batch varchar(40) AS
BEGIN
    INSERT etl.Audit (Source, Inserted) VALUES (@Batch, 0);
    BEGIN TRY
        INSERT dw.Sale (Id, Quantity) SELECT Line, CAST(Cell AS int) FROM stg.Raw;
        UPDATE etl.Audit SET Inserted = @@ROWCOUNT WHERE Source = @Batch;
    END TRY
    BEGIN CATCH
        UPDATE etl.Audit SET Inserted = -1 WHERE Source = @Batch;
        DECLARE @Message nvarchar(4000) = ERROR_MESSAGE(), @Severity int = ERROR_SEVERITY(), @State int = ERROR_STATE();
        RAISERROR(@Message, @Severity, @State);
    END CATCH
END
--> fill stg.Raw (1, '10'), (2, '20')
--> run Batch=first
--> fill stg.Raw (3, '30'), (4, NULL)
--> fail Batch=second
in line 5 of the load
--> rows SELECT Source, Inserted FROM etl.Audit
first|2; second|-1
--> rows SELECT Id, Quantity FROM dw.Sale
1|10; 2|20
