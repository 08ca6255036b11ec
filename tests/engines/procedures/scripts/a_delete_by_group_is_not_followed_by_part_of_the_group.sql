--> procedure
DECLARE @Last date;
SELECT @Last = isnull(max(SoldOn), '2000-01-01') FROM dw.Sale;
DELETE t FROM dw.Sale t JOIN stg.Sale s ON s.CustomerId = t.CustomerKey WHERE s.SoldOn > @Last;
INSERT dw.Sale SELECT Id, CustomerId, Quantity, SoldOn FROM stg.Sale WHERE SoldOn > @Last;
--> no twin: a stored procedure would lose the older rows
--> fill stg.Sale (1, 1, 'A', 2, '2026-03-01'), (2, 1, 'A', 3, '2026-03-01'), (3, 2, 'A', 4, '2026-03-01')
--> run
--> fill stg.Sale (1, 1, 'A', 2, '2026-03-01'), (2, 1, 'A', 3, '2026-03-01'), (3, 2, 'A', 5, '2026-03-02')
--> run
--> fill stg.Sale (1, 1, 'A', 2, '2026-03-01'), (2, 1, 'A', 6, '2026-03-03'), (3, 2, 'A', 5, '2026-03-02')
--> fail
several rows of dw.Sale with the same (CustomerKey)
--> rows SELECT Id, Quantity FROM dw.Sale
1|2; 2|3; 3|5
