--> procedure
CREATE PROCEDURE dw.LoadSale @Fault int = 0 AS
BEGIN
    DECLARE @Trail varchar(20) = 'a';
    BEGIN TRY
        BEGIN TRY
            SET @Trail += 'b';
            IF @Fault = 1 RAISERROR('Inner fault', 16, 2);
            SET @Trail += 'c';
        END TRY
        BEGIN CATCH
            SET @Trail += 'd';
            INSERT etl.Change (Kind, Item, NewValue) VALUES ('inner', @Trail, ERROR_MESSAGE());
            THROW 50010, 'Passed on', 1;
        END CATCH;
        IF @Fault = 2 THROW 50020, 'Outer fault', 1;
        INSERT dw.Sale (Id, Quantity) SELECT Id, Quantity FROM stg.Sale;
        RAISERROR('Reached %s', 0, 1, @Trail) WITH NOWAIT;
    END TRY
    BEGIN CATCH
        INSERT etl.Change (Kind, Item, OldValue, NewValue)
        VALUES ('outer', @Trail, CAST(ERROR_NUMBER() AS nvarchar(20)), ERROR_MESSAGE());
    END CATCH
END
--> fill stg.Sale (1, 1, 'A', 5, NULL)
--> fail Fault=1
Inner fault
--> fail Fault=2
Outer fault
--> run
dw.Sale +1 ~0 -0
printed: Reached abc
--> rows SELECT * FROM etl.Change
inner|abd|NULL|Inner fault; outer|abd|50010|Passed on; outer|abc|50020|Outer fault
