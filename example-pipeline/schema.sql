-- The staging tables that the loads read, shaped like those of Microsoft's AdventureWorks sample.
-- The compiler checks every load against this file. Targets are not here: their loads define them.

CREATE TABLE staging.CountryRegion (
    CountryRegionCode nvarchar(3) NOT NULL PRIMARY KEY,
    Name nvarchar(50) NOT NULL
);

CREATE TABLE staging.SalesTerritory (
    TerritoryID int NOT NULL PRIMARY KEY,
    Name nvarchar(50) NOT NULL,
    CountryRegionCode nvarchar(3) NOT NULL
);

CREATE TABLE staging.Person (
    BusinessEntityID int NOT NULL PRIMARY KEY,
    FirstName nvarchar(50) NOT NULL,
    LastName nvarchar(50) NOT NULL
);

CREATE TABLE staging.Customer (
    CustomerID int NOT NULL PRIMARY KEY,
    PersonID int NULL,
    AccountNumber varchar(10) NOT NULL
);

CREATE TABLE staging.Product (
    ProductID int NOT NULL PRIMARY KEY,
    Name nvarchar(50) NOT NULL,
    ListPrice money NOT NULL,
    SellEndDate datetime NULL
);

CREATE TABLE staging.ProductListPriceHistory (
    ProductID int NOT NULL,
    StartDate datetime NOT NULL,
    ListPrice money NOT NULL,
    PRIMARY KEY (ProductID, StartDate)
);

CREATE TABLE staging.SpecialOffer (
    SpecialOfferID int NOT NULL PRIMARY KEY,
    Description nvarchar(255) NOT NULL,
    DiscountPct smallmoney NOT NULL
);

CREATE TABLE staging.SalesOrderHeader (
    SalesOrderID int NOT NULL PRIMARY KEY,
    OrderDate datetime NOT NULL,
    ShipDate datetime NULL,
    OnlineOrderFlag bit NOT NULL,
    CustomerID int NOT NULL,
    TerritoryID int NULL,
    SubTotal money NOT NULL
);

CREATE TABLE staging.SalesOrderDetail (
    SalesOrderID int NOT NULL,
    SalesOrderDetailID int NOT NULL,
    ProductID int NOT NULL,
    SpecialOfferID int NOT NULL,
    OrderQty smallint NOT NULL,
    LineTotal numeric(38,6) NOT NULL,
    PRIMARY KEY (SalesOrderID, SalesOrderDetailID)
);

-- The CSV files from which the demo fills those tables. A file may have more columns.

CREATE TABLE landing.CountryRegion (
    CountryRegionCode nvarchar(3) NOT NULL,
    Name nvarchar(50) NOT NULL
);

CREATE TABLE landing.SalesTerritory (
    TerritoryID int NOT NULL,
    Name nvarchar(50) NOT NULL,
    CountryRegionCode nvarchar(3) NOT NULL
);

CREATE TABLE landing.Person (
    BusinessEntityID int NOT NULL,
    FirstName nvarchar(50) NOT NULL,
    LastName nvarchar(50) NOT NULL
);

CREATE TABLE landing.Customer (
    CustomerID int NOT NULL,
    PersonID int NULL,
    AccountNumber varchar(10) NOT NULL
);

CREATE TABLE landing.Product (
    ProductID int NOT NULL,
    Name nvarchar(50) NOT NULL,
    ListPrice money NOT NULL,
    SellEndDate datetime NULL
);

CREATE TABLE landing.ProductListPriceHistory (
    ProductID int NOT NULL,
    StartDate datetime NOT NULL,
    ListPrice money NOT NULL
);

CREATE TABLE landing.SpecialOffer (
    SpecialOfferID int NOT NULL,
    Description nvarchar(255) NOT NULL,
    DiscountPct smallmoney NOT NULL
);

CREATE TABLE landing.SalesOrderHeader (
    SalesOrderID int NOT NULL,
    OrderDate datetime NOT NULL,
    ShipDate datetime NULL,
    OnlineOrderFlag bit NOT NULL,
    CustomerID int NOT NULL,
    TerritoryID int NULL,
    SubTotal money NOT NULL
);

CREATE TABLE landing.SalesOrderDetail (
    SalesOrderID int NOT NULL,
    SalesOrderDetailID int NOT NULL,
    ProductID int NOT NULL,
    SpecialOfferID int NOT NULL,
    OrderQty smallint NOT NULL,
    LineTotal numeric(38,6) NOT NULL
);

-- The files `refunds_*.csv`, which the pipeline itself reads.

CREATE TABLE landing.Refunds (
    SalesOrderID int NOT NULL,
    Refund money NOT NULL,
    FileName nvarchar(100) NOT NULL
);
