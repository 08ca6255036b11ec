--> procedure
BEGIN TRY
    DELETE FROM dw.Product WHERE Price IS NULL;
    INSERT dw.Product SELECT Code, Name, Price FROM stg.Product;
END TRY
BEGIN CATCH
    INSERT etl.Failure (Number) VALUES (ERROR_NUMBER());
END CATCH
--> no twin: the load has no transaction of its own, so T-SQL would keep its DELETE
--> fill dw.Product ('Z', 'Zip', NULL)
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2)
--> plan
+2 ~0 -1
--> fill stg.Product ('A', NULL, 10)
--> plan
fails
--> fail
--> rows SELECT Number FROM etl.Failure
515
--> rows SELECT Code FROM dw.Product
Z
