--> not on babelfish: Babelfish has no MERGE
--> procedure
CREATE PROCEDURE dw.LoadCustomerHistory @Day date AS
INSERT INTO dw.CustomerHistory (Id, City, ValidFrom)
SELECT Id, City, @Day
FROM (
    MERGE dw.CustomerHistory AS t
    USING stg.Customer AS s ON s.Id = t.Id AND t.ValidTo IS NULL
    WHEN NOT MATCHED THEN INSERT (Id, City, ValidFrom) VALUES (s.Id, s.City, @Day)
    WHEN MATCHED AND t.City <> s.City THEN UPDATE SET ValidTo = DATEADD(day, -1, @Day)
    WHEN NOT MATCHED BY SOURCE AND t.ValidTo IS NULL THEN UPDATE SET ValidTo = DATEADD(day, -1, @Day)
    OUTPUT $action, s.Id, s.City
) AS changes (Kind, Id, City)
WHERE Kind = 'UPDATE' AND Id IS NOT NULL;
PRINT CONCAT(@@ROWCOUNT, ' new versions');
--> fill stg.Customer (1, 'Ana', 'Lyon'), (2, 'Ben', 'Oslo'), (3, 'Cy', 'Rome')
--> run Day=2026-01-01
dw.CustomerHistory +3 ~0 -0
printed: 0 new versions
--> fill stg.Customer (1, 'Ana', 'Nice'), (2, 'Ben', 'Oslo'), (4, 'Di', 'Bern')
--> run Day=2026-02-01
dw.CustomerHistory +2 ~2 -0
printed: 1 new versions
--> fill stg.Customer (1, 'Ana', 'Lyon'), (2, 'Ben', 'Oslo'), (3, 'Cy', 'Rome'), (4, 'Di', 'Bern')
--> run Day=2026-03-01
--> rows SELECT Id, City, ValidFrom, ValidTo FROM dw.CustomerHistory
1|Lyon|2026-01-01|2026-01-31; 1|Nice|2026-02-01|2026-02-28; 1|Lyon|2026-03-01|NULL
2|Oslo|2026-01-01|NULL
3|Rome|2026-01-01|2026-01-31; 3|Rome|2026-03-01|NULL
4|Bern|2026-02-01|NULL
