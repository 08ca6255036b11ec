--> no twin: Babelfish cannot read an ORDER BY in an INSERT that has an OUTPUT
--> procedure
CREATE PROCEDURE dw.LoadSale AS
BEGIN
    DECLARE @Inferred TABLE (CustomerKey int PRIMARY KEY, Id int NOT NULL UNIQUE);

    INSERT dw.Customer (Id, Name)
    OUTPUT inserted.CustomerKey, inserted.Id INTO @Inferred
    SELECT DISTINCT CustomerId, N'(inferred)' FROM stg.Sale
    WHERE CustomerId NOT IN (SELECT Id FROM dw.Customer)
    ORDER BY CustomerId;

    WITH Known AS (
        SELECT CustomerKey, Id FROM @Inferred
        UNION SELECT CustomerKey, Id FROM dw.Customer WHERE Name <> N'(inferred)'
    )
    INSERT dw.Sale (Id, CustomerKey, Quantity)
    SELECT s.Id, ISNULL(k.CustomerKey, -1), s.Quantity FROM stg.Sale s LEFT JOIN Known k ON k.Id = s.CustomerId;
END
--> execute INSERT INTO dw.Customer (Id, Name) VALUES (50, 'Ana')
--> fill stg.Sale (1, 50, 'A', 1, NULL), (2, 70, 'A', 2, NULL), (3, 60, 'A', 3, NULL), (4, 70, 'B', 4, NULL)
--> run
--> fill stg.Sale (5, 60, 'A', 5, NULL), (6, 80, 'A', 6, NULL)
--> run
--> rows SELECT Id, CustomerKey FROM dw.Sale
1|1; 2|3; 3|2; 4|3; 5|-1; 6|4
--> rows SELECT CustomerKey, Id FROM dw.Customer
1|50; 2|60; 3|70; 4|80
