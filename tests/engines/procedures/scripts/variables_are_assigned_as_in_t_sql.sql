--> procedure
CREATE PROCEDURE etl.Summarize AS
BEGIN
    DECLARE @Kept int = 5, @Lost int = 5, @Last varchar(10), @Short varchar(3), @Total int = 1, @Rows int;
    SELECT @Kept = Quantity FROM stg.Sale WHERE Id = 99;
    SET @Rows = @@ROWCOUNT;
    SET @Lost = (SELECT Quantity FROM stg.Sale WHERE Id = 99);
    SELECT @Last = Code FROM stg.Sale ORDER BY Id;
    SET @Rows += 10 * @@ROWCOUNT;
    SET @Short = 'abcdef';
    SELECT @Total = SUM(Quantity) FROM stg.Sale;
    SET @Total *= 2;
    DECLARE @Half int = @Total / 4;
    INSERT etl.Change VALUES (@Short, @Last, CONCAT(@Kept, '/', @Lost, '/', @Rows), CONCAT(@Total, '/', @Half));
END
--> fill stg.Sale (2, 1, 'B', 4, NULL), (1, 1, 'A', 3, NULL)
--> run
--> fill stg.Sale (99, 1, 'Z', 8, NULL)
--> run
--> fill stg.Sale
--> run
--> rows SELECT * FROM etl.Change
abc|B|5//20|14/3; abc|Z|8/8/11|16/4; abc|NULL|5//0|/
