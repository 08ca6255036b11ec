--> procedure
DECLARE @Tried int;
BEGIN TRY
    SELECT Id, Quantity INTO #Rows FROM stg.Sale;
    SET @Tried = @@ROWCOUNT;
    INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM #Rows;
END TRY
BEGIN CATCH
    DECLARE @Rejected TABLE (Place int IDENTITY, Id int);
    INSERT @Rejected (Id) SELECT Id FROM stg.Sale WHERE Quantity IS NULL ORDER BY Id;
    MERGE UPSERT mart.Rejected SELECT #Id, Place, @Tried Tried FROM @Rejected;
END CATCH
--> no twin: it has Crono's own loads
--> fill stg.Sale (1, 1, 'A', 1, NULL)
--> run
--> fill stg.Sale (2, 1, 'A', 2, NULL), (4, 1, 'A', NULL, NULL), (3, 1, 'A', NULL, NULL)
--> fail
--> fill stg.Sale (4, 1, 'A', NULL, NULL)
--> fail
--> rows SELECT Id, Place, Tried FROM mart.Rejected
3|1|3; 4|1|1
--> rows SELECT Id FROM dw.Sale
1
