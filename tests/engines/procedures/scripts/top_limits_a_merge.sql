--> not on babelfish: Babelfish has no MERGE
--> procedure
MERGE TOP (2) dw.Product t USING stg.Product s ON s.Code = t.Code
WHEN NOT MATCHED THEN INSERT VALUES (s.Code, s.Name, s.Price);
INSERT etl.Audit (Source, Inserted) VALUES ('batch', @@ROWCOUNT);
--> no twin: which rows a TOP takes is up to the engine
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2), ('C', 'Clamp', 5)
--> run
--> run
--> run
--> rows SELECT Inserted FROM etl.Audit
2; 1; 0
--> rows SELECT Code FROM dw.Product
A; B; C
