--> procedure
CREATE PROCEDURE dw.NumberProducts AS
BEGIN
    CREATE TABLE #Work (
        Place int IDENTITY(10, 5) NOT NULL,
        Code varchar(10) NOT NULL,
        Name nvarchar(20) NULL DEFAULT N'unnamed',
        Weight int NOT NULL DEFAULT (3),
        PRIMARY KEY CLUSTERED (Code)
    );
    CREATE NONCLUSTERED INDEX IX_Work ON #Work (Weight) INCLUDE (Name);
    INSERT #Work (Code) VALUES ('first');
    TRUNCATE TABLE #Work;
    INSERT #Work (Code) SELECT Code FROM stg.Product ORDER BY Code DESC;
    INSERT #Work (Code, Name, Weight) VALUES ('Z', N'last', DEFAULT);
    UPDATE #Work SET Weight = Weight + SCOPE_IDENTITY() WHERE Code = 'A';

    DELETE FROM dw.Product;
    INSERT dw.Product SELECT Code, Name, Place * 100 + Weight FROM #Work;
END
--> fill stg.Product ('A', NULL, NULL), ('B', NULL, NULL)
--> run
--> rows SELECT * FROM dw.Product
B|unnamed|1003; A|unnamed|1523; Z|last|2003
--> fill stg.Product ('A', NULL, NULL), ('B', NULL, NULL), ('C', NULL, NULL)
--> run
--> rows SELECT * FROM dw.Product
C|unnamed|1003; B|unnamed|1503; A|unnamed|2028; Z|last|2503
