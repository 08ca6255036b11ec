--> not on babelfish: Babelfish gives a failed conversion a number of its own
--> procedure
CREATE PROCEDURE dw.Fail @Cause varchar(10) AS
BEGIN TRY
    IF @Cause = 'duplicate' INSERT dw.Product (Code, Name) SELECT 'A', Cell FROM stg.Raw;
    IF @Cause = 'null' INSERT dw.Product (Code, Name) SELECT Cell, NULLIF(Cell, Cell) FROM stg.Raw WHERE Line = 0;
    IF @Cause = 'orphan' INSERT etl.RunStep (RunId, Step) SELECT Line, Cell FROM stg.Raw;
    IF @Cause = 'zero' INSERT dw.Sale (Id, Quantity) SELECT Line, 1 / Line FROM stg.Raw;
    IF @Cause = 'number' INSERT dw.Sale (Id, Quantity) SELECT Line, CAST(Cell AS int) FROM stg.Raw;
    IF @Cause = 'date' INSERT dw.Sale (Id, Quantity, SoldOn) SELECT Line, 1, CAST(Cell AS date) FROM stg.Raw;
    IF @Cause = 'sum' INSERT dw.Sale (Id, Quantity) SELECT Line, Line + Line FROM stg.Raw;
    IF @Cause = 'decimal' INSERT dw.Product (Code, Name, Price) SELECT LEFT(Cell, 3), Cell, Line FROM stg.Raw;
    IF @Cause = 'long' INSERT dw.Product (Code, Name) SELECT Cell, Cell FROM stg.Raw;
    IF @Cause = 'several' INSERT dw.Sale (Id, Quantity) VALUES (1, (SELECT Line FROM stg.Raw));
END TRY
BEGIN CATCH
    INSERT etl.Failure (Number, Severity, State, Message)
    VALUES (ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_LINE(), IIF(ERROR_MESSAGE() LIKE '%refused a statement%', 'wrapped', @Cause));
END CATCH
--> no twin: a server counts lines from the start of its batch
--> execute DELETE FROM etl.Run
--> fill stg.Raw (0, 'short'), (2000000000, 'rather too long')
--> fail Cause=duplicate
--> fail Cause=null
--> fail Cause=orphan
--> fail Cause=zero
--> fail Cause=number
--> fail Cause=date
--> fail Cause=sum
--> fail Cause=decimal
--> fail Cause=long
--> fail Cause=several
--> rows SELECT Message, Number, Severity, State FROM etl.Failure
duplicate|2627|14|3; null|515|16|4; orphan|547|16|5; zero|8134|16|6; number|245|16|7; date|241|16|8
sum|8115|16|9; decimal|8115|16|10; long|2628|16|11; several|512|16|12
