--> procedure
DROP TABLE IF EXISTS #Step;
SELECT Code, SUM(Quantity) AS Sold INTO #Step FROM stg.Sale GROUP BY Code;
SELECT Code, Sold, RANK() OVER (ORDER BY Sold DESC) AS Place INTO #Ranked FROM #Step;
DROP TABLE #Step;
SELECT r.Code, p.Name, r.Place INTO #Step FROM #Ranked r JOIN stg.Product p ON p.Code = r.Code;
TRUNCATE TABLE dw.Product;
INSERT dw.Product (Code, Name, Price) SELECT Code, Name, Place FROM #Step WHERE Place <= 2;
DROP TABLE #Step, #Ranked;
--> no twin: T-SQL refuses to create one temporary name twice in a procedure
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2), ('C', 'Clamp', 5)
--> fill stg.Sale (1, 1, 'A', 2, NULL), (2, 1, 'B', 3, NULL), (3, 1, 'A', 2, NULL), (4, 1, 'C', 1, NULL)
--> run
--> rows SELECT * FROM dw.Product
A|Anvil|1; B|Bolt|2
--> execute INSERT INTO stg.Sale VALUES (5, 1, 'C', 9, NULL)
--> run
--> rows SELECT * FROM dw.Product
C|Clamp|1; A|Anvil|2
