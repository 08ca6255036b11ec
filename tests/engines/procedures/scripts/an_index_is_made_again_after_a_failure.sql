--> procedure
SELECT Code, Name, Price INTO #Rows FROM stg.Product;
CREATE INDEX ByName ON #Rows (Name);
CREATE UNIQUE CLUSTERED INDEX ByCode ON #Rows (Code);
INSERT #Rows (Code, Name) SELECT Cell, N'extra' FROM stg.Raw;
INSERT dw.Sale (Id, Quantity) SELECT COUNT(*), SUM(Price) FROM #Rows;
--> no twin: Babelfish cannot index a table that a procedure has made with SELECT INTO
--> fill stg.Product ('A', 'Anvil', 1), ('A', 'Awl', 1)
--> fail
in line 3 of the load
--> fill stg.Product ('A', 'Anvil', NULL)
--> fail
in line 5 of the load
--> fill stg.Product ('A', 'Anvil', 4), ('B', 'Anvil', 3)
--> fill stg.Raw (1, 'B')
--> fail
in line 4 of the load
--> fill stg.Raw (1, 'C')
--> plan
+1 ~0 -0
--> run
--> rows SELECT Id, Quantity FROM dw.Sale
3|7
