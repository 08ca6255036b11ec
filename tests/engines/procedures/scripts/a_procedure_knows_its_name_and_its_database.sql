--> procedure
CREATE PROCEDURE etl.SignLoad AS
BEGIN
    DECLARE @Name sysname = OBJECT_NAME(@@PROCID);
    INSERT etl.Audit (Source, Inserted, Updated)
    VALUES (LOWER(@Name), SIGN(LEN(DB_NAME())), SIGN(LEN(SUSER_SNAME())));
END
--> run
--> rows SELECT * FROM etl.Audit
signload|1|1|NULL
