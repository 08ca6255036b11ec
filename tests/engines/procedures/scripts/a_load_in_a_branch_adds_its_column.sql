--> procedure
CREATE PROCEDURE mart.LoadClient @WithCities bit = 0 AS
MERGE UPSERT mart.Client SELECT #Id, Name FROM stg.Customer;
IF @WithCities = 1
    MERGE UPDATE mart.Client SELECT #Id, City FROM stg.Customer;
--> no twin: it has Crono's own loads
--> fill stg.Customer (1, 'Ana', 'Lyon')
--> run
--> rows SELECT count(*) FROM INFORMATION_SCHEMA.COLUMNS WHERE lower(TABLE_NAME) = 'client' AND lower(COLUMN_NAME) = 'city'
0
--> fill stg.Customer (1, 'Ana', 'Lyon'), (2, 'Ben', 'Oslo')
--> run WithCities=1
--> fill stg.Customer (2, 'Bo', 'Bern'), (3, 'Cy', 'Rome')
--> run
--> rows SELECT Id, Name, City FROM mart.Client
1|Ana|Lyon; 2|Bo|Oslo; 3|Cy|NULL
