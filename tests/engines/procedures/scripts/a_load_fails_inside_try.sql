--> procedure
DECLARE @RunId int;
INSERT etl.Run (Status) VALUES ('running');
SET @RunId = SCOPE_IDENTITY();
BEGIN TRY
    MERGE CLONE mart.Item SELECT #Code, Name FROM stg.Product;
    UPDATE etl.Run SET Status = 'done', Handled = @@ROWCOUNT WHERE RunId = @RunId;
END TRY
BEGIN CATCH
    UPDATE etl.Run SET Status = 'failed', Handled = ERROR_NUMBER() WHERE RunId = @RunId;
END CATCH
--> no twin: it has Crono's own loads
--> fill stg.Product ('A', 'Anvil', 1), ('A', 'Awl', 1)
--> fail
--> fill stg.Product ('A', 'Anvil', 1), ('B', 'Bolt', 1)
--> run
--> fill stg.Product
--> fail
--> rows SELECT RunId, Status, Handled FROM etl.Run
1|failed|2627; 2|done|2; 3|failed|50000
--> rows SELECT Code, Name FROM mart.Item
A|Anvil; B|Bolt
