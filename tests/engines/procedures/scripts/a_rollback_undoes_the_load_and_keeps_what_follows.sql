--> procedure
CREATE PROCEDURE dw.LoadSale @Most int = 10 AS
BEGIN
    DECLARE @Total int, @Open int;
    BEGIN TRANSACTION;
    INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM stg.Sale;
    SELECT @Total = SUM(Quantity) FROM dw.Sale;
    IF @Total > @Most
    BEGIN
        ROLLBACK TRANSACTION;
        SET @Open = @@TRANCOUNT;
        INSERT etl.Audit (Source, Inserted, Updated) VALUES ('too many', @Total, @Open);
        RETURN;
    END
    INSERT etl.Audit (Source, Inserted, Updated) VALUES ('fine', @Total, SIGN(@@TRANCOUNT));
    COMMIT TRANSACTION;
END
--> fill stg.Sale (1, 1, 'A', 6, NULL)
--> run
--> fill stg.Sale (2, 1, 'A', 7, NULL)
--> fail
--> rows SELECT Id FROM dw.Sale
1
--> run Most=13
--> rows SELECT Source, Inserted, Updated FROM etl.Audit
fine|6|1; too many|13|0; fine|13|1
