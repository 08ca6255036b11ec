--> procedure
CREATE PROCEDURE dw.CheckCustomers @Way int AS
DECLARE @Name nvarchar(20) = (SELECT MAX(Name) FROM stg.Customer);
INSERT etl.Audit (Source) VALUES ('checked');
IF @Way = 1 RAISERROR('Bad name %s', 16, 1, @Name);
IF @Way = 2 THROW 50002, @Name, 1;
BEGIN TRY
    IF @Way > 2 THROW 50003, 'A constant', 1;
END TRY
BEGIN CATCH
    IF @Way = 3 THROW 50004, @Name, 1;
    INSERT etl.Audit (Source, Inserted) VALUES ('caught', CAST(@Name AS int));
END CATCH
--> no twin: T-SQL would keep the row that is inserted before the error
--> fill stg.Customer (1, 'Secret', NULL)
--> fail Way=1
Bad name Secret
--> fail Way=2
Secret
--> fail Way=3
A constant
the load then raised: Secret
--> fail Way=4
A constant
block failed too
--> rows SELECT count(*), count(CASE WHEN error LIKE '%Secret%' THEN 1 END) FROM crono.load_log
4|0
--> rows SELECT count(*) FROM etl.Audit
0
