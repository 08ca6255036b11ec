--> procedure
MERGE UPSERT mart.Client(ClientKey) SELECT #Id, Name FROM stg.Customer;
MERGE UPDATE mart.Client SELECT #CustomerId Id, SUM(Quantity) Units FROM stg.Sale;
--> no twin: it has Crono's own loads
--> fill stg.Customer (1, 'Ana', NULL), (2, 'Ben', NULL)
--> fill stg.Sale (10, 1, 'A', 4, NULL), (11, 1, 'A', 6, NULL)
--> run
mart.Client +2 ~1 -0
--> fill stg.Customer (2, 'Bo', NULL), (3, 'Cy', NULL)
--> fill stg.Sale (12, 2, 'A', 1, NULL), (13, 3, 'A', 2, NULL)
--> run
mart.Client +1 ~3 -0
--> rows SELECT Id, Name, Units FROM mart.Client
1|Ana|10; 2|Bo|1; 3|Cy|2
