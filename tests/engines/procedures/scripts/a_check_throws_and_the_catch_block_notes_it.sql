--> procedure
CREATE PROCEDURE dw.LoadProduct AS
BEGIN TRY
    BEGIN TRAN;
    INSERT dw.Product SELECT Code, Name, Price FROM stg.Product;
    IF EXISTS (SELECT * FROM dw.Product WHERE Price < 0) THROW 51000, 'A price is negative.', 3;
    DECLARE @Message nvarchar(200) = (SELECT 'No price for ' + MIN(Name) FROM dw.Product WHERE Price IS NULL);
    IF @Message IS NOT NULL THROW 51001, @Message, 4;
    COMMIT;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK;
    INSERT etl.Failure SELECT ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_STATE(), ERROR_MESSAGE();
    THROW;
END CATCH
--> fill stg.Product ('A', 'Anvil', -1)
--> fail
A price is negative.
--> fill stg.Product ('S', 'Secret', NULL)
--> fail
No price for Secret
--> fill stg.Product ('B', 'Bolt', 2)
--> run
--> rows SELECT * FROM etl.Failure
51000|16|3|A price is negative.; 51001|16|4|No price for Secret
--> rows SELECT Code FROM dw.Product
B
--> rows SELECT count(*) FROM crono.load_log WHERE error LIKE '%A price is negative.%'
1
--> rows SELECT count(*) FROM crono.load_log WHERE error LIKE '%Secret%'
0
