--> procedure
SELECT Id, UPPER(Name) AS Name INTO #Clean FROM stg.Customer WHERE Name IS NOT NULL;
MERGE CLONE mart.Client(ClientKey) SELECT #Id, Name FROM #Clean;
INSERT etl.Audit (Source, Inserted) VALUES ('clients', @@ROWCOUNT);
MERGE UPSERT mart.Purchase SELECT #s.Id, c.Name, Quantity FROM stg.Sale s JOIN mart.Client c ON c.Id = s.CustomerId;
INSERT etl.Audit (Source, Inserted) SELECT 'units', 100 / SUM(Quantity) FROM mart.Purchase;
--> no twin: it has Crono's own loads
--> fill stg.Customer (1, 'Ana', NULL), (2, 'Ben', NULL), (3, NULL, NULL)
--> fill stg.Sale (10, 1, 'A', 4, NULL), (11, 2, 'A', 6, NULL), (12, 3, 'A', 9, NULL)
--> plan
+6 ~0 -0
--> run
etl.Audit +2 ~0 -0
mart.Client +2 ~0 -0
mart.Purchase +2 ~0 -0
--> fill stg.Customer (1, 'Ann', NULL), (3, 'Cy', NULL)
--> execute UPDATE stg.Sale SET Quantity = -10 WHERE Id = 12
--> fail
in line 5 of the load
--> rows SELECT Id, Name FROM mart.Client
1|ANA; 2|BEN
--> execute UPDATE stg.Sale SET Quantity = 10 WHERE Id = 12
--> run
etl.Audit +2 ~0 -0
mart.Client +1 ~1 -1
mart.Purchase +1 ~1 -0
--> rows SELECT Id, Name, Quantity FROM mart.Purchase
10|ANN|4; 11|BEN|6; 12|CY|10
--> rows SELECT Source, Inserted FROM etl.Audit
clients|2; units|10; clients|3; units|5
