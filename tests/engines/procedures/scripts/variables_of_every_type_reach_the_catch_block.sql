--> tables
CREATE TABLE etl.Kept (
    Way varchar(10), Flag bit, Tiny tinyint, Small smallint, Big bigint, Exact decimal(38, 10), Cash money, Wide float,
    Narrow real, Fixed char(4), Words nvarchar(max), Bytes varbinary(8), Token uniqueidentifier, OnDay date,
    AtTime time(3), Rough smalldatetime, Classic datetime, Fine datetime2(6), Zoned datetimeoffset(0), Missing int
);
--> procedure
CREATE PROCEDURE etl.KeepAll @Way varchar(10) AS
BEGIN
    DECLARE @Flag bit, @Tiny tinyint, @Small smallint, @Big bigint, @Exact decimal(38, 10), @Cash money, @Wide float,
        @Narrow real, @Fixed char(4), @Words nvarchar(max), @Bytes varbinary(8), @Token uniqueidentifier, @OnDay date,
        @AtTime time(3), @Rough smalldatetime, @Classic datetime, @Fine datetime2(6), @Zoned datetimeoffset(0),
        @Missing int = 1;
    BEGIN TRY
        SELECT @Flag = 1, @Tiny = 255, @Small = -32768, @Big = 9223372036854775807,
            @Exact = -1234567890123456789012345678.0123456789, @Cash = 12.3456, @Wide = 0.1, @Narrow = 1.5,
            @Fixed = 'abcd', @Words = N'it''s año €', @Bytes = 0x00FF10, @Missing = NULL;
        SET @Token = '0e984725-c51c-4bf4-9960-e1c80e27aba0';
        SELECT @OnDay = '0001-01-01', @AtTime = '23:59:59.123', @Rough = '2026-03-04 05:06:00',
            @Classic = '2026-03-04 05:06:07.120', @Fine = '9999-12-31 23:59:59.999999', @Zoned = '2026-03-04 05:06:07 +00:00';
        IF @Way = 'caught' THROW 50000, 'On purpose', 1;
        INSERT etl.Kept VALUES (@Way, @Flag, @Tiny, @Small, @Big, @Exact, @Cash, @Wide, @Narrow, @Fixed, @Words, @Bytes,
            @Token, @OnDay, @AtTime, @Rough, @Classic, @Fine, @Zoned, @Missing);
    END TRY
    BEGIN CATCH
        INSERT etl.Kept VALUES (@Way, @Flag, @Tiny, @Small, @Big, @Exact, @Cash, @Wide, @Narrow, @Fixed, @Words, @Bytes,
            @Token, @OnDay, @AtTime, @Rough, @Classic, @Fine, @Zoned, @Missing);
    END CATCH
END
--> run Way=direct
--> fail Way=caught
On purpose
--> rows SELECT Flag, Tiny, Small, Big, Cash, Wide, Narrow, Fixed, Words, Missing FROM etl.Kept WHERE Way = 'caught'
1|255|-32768|9223372036854775807|12.3456|0.1|1.5|abcd|it's año €|NULL
--> rows SELECT count(*) FROM etl.Kept GROUP BY Exact, Bytes, Token, OnDay, AtTime, Rough, Classic, Fine, Zoned
2
