--> not on duckdb or postgres: only a T-SQL engine has these
--> declare
CREATE TABLE sys.tables (name sysname NOT NULL, object_id int NOT NULL);
--> procedure
CREATE PROCEDURE etl.SignLoad AS
BEGIN
    DECLARE @Tables int = (SELECT COUNT(*) FROM sys.tables WHERE name = 'Audit');
    INSERT etl.Audit (Source, Inserted, Updated, Deleted)
    VALUES (LEFT(CONCAT('on ', HOST_NAME()), 2), @Tables, SIGN(@@SPID), SIGN(LEN(@@SERVERNAME)));
END
--> run
--> rows SELECT * FROM etl.Audit
on|1|1|1
