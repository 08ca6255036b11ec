-- The benchmark creates these tables, and fills them with seeded rows.

CREATE TABLE src.Customer (
    Id int NOT NULL PRIMARY KEY,
    Code varchar(20) NOT NULL,
    Name nvarchar(60) NOT NULL,
    Email nvarchar(80),
    City nvarchar(40) NOT NULL,
    Segment smallint NOT NULL,
    Score float,
    Balance decimal(18,4) NOT NULL,
    Born date,
    Seen datetime2(6) NOT NULL,
    Active bit NOT NULL,
    Notes nvarchar(200)
);

CREATE TABLE src.Sale (
    Id int NOT NULL PRIMARY KEY,
    BuyerId int NOT NULL,
    ProductId int NOT NULL,
    StoreId int NOT NULL,
    DayId int NOT NULL,
    Quantity int NOT NULL,
    Amount decimal(18,4) NOT NULL,
    Discount decimal(18,4)
);

CREATE TABLE src.Buyer (BuyerSid bigint NOT NULL PRIMARY KEY, BuyerId int NOT NULL UNIQUE);
CREATE TABLE src.Product (ProductSid bigint NOT NULL PRIMARY KEY, ProductId int NOT NULL UNIQUE);
CREATE TABLE src.Store (StoreSid bigint NOT NULL PRIMARY KEY, StoreId int NOT NULL UNIQUE);
CREATE TABLE src.Day (DaySid bigint NOT NULL PRIMARY KEY, DayId int NOT NULL UNIQUE);

CREATE TABLE src.Feed (Id int NOT NULL, Seq int NOT NULL, Happened date NOT NULL, Operation int NOT NULL, Balance int);

CREATE TABLE far.Reading (
    Id bigint NOT NULL,
    Meter int NOT NULL,
    Taken datetime2(6) NOT NULL,
    Amount decimal(18,4) NOT NULL,
    Unit nvarchar(20) NOT NULL,
    Remark nvarchar(40)
);
