--> procedure
CREATE PROCEDURE dw.LoadSale @Commits int AS
BEGIN TRAN;
INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM stg.Sale;
IF @Commits > 0 COMMIT;
IF @Commits > 1 COMMIT;
--> no twin: T-SQL would keep the rows of the first COMMIT
--> fill stg.Sale (1, 1, 'A', 1, NULL)
--> fail Commits=0
has no `COMMIT`
--> fail Commits=2
has no `BEGIN TRANSACTION`
--> rows SELECT count(*) FROM dw.Sale
0
--> run Commits=1
dw.Sale +1 ~0 -0
