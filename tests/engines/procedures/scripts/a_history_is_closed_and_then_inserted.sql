--> procedure
CREATE PROCEDURE dw.LoadCustomerHistory @Day date AS
BEGIN
    SET XACT_ABORT ON;
    IF OBJECT_ID('tempdb..#Moved') IS NOT NULL DROP TABLE #Moved;
    CREATE TABLE #Moved (Id int NOT NULL, City nvarchar(20));
    INSERT INTO #Moved
    SELECT s.Id, s.City
    FROM stg.Customer s
    WHERE NOT EXISTS (
        SELECT 1 FROM dw.CustomerHistory h WHERE h.Id = s.Id AND h.ValidTo IS NULL AND ISNULL(h.City, '') = ISNULL(s.City, ''));
    CREATE UNIQUE INDEX IX_Moved ON #Moved (Id);

    UPDATE h SET ValidTo = @Day FROM dw.CustomerHistory h JOIN #Moved m ON m.Id = h.Id WHERE h.ValidTo IS NULL;
    INSERT dw.CustomerHistory (Id, City, ValidFrom) SELECT Id, City, @Day FROM #Moved ORDER BY Id;
    DROP TABLE IF EXISTS #Moved;
END
--> fill stg.Customer (2, 'Ben', NULL), (1, 'Ana', 'Lyon')
--> run Day=2026-01-01
--> fill stg.Customer (1, 'Ana', 'Nice'), (1, 'Ana', 'Metz')
--> fail Day=2026-01-15
--> fill stg.Customer (1, 'Ana', 'Nice'), (2, 'Ben', NULL), (3, 'Cy', 'Rome')
--> run Day=2026-02-01
dw.CustomerHistory +2 ~1 -0
--> rows SELECT * FROM dw.CustomerHistory
1|1|Lyon|2026-01-01|2026-02-01; 2|2|NULL|2026-01-01|NULL; 3|1|Nice|2026-02-01|NULL; 4|3|Rome|2026-02-01|NULL
