-- A script gets each of these tables that it names. A table comes after those that it references.

CREATE TABLE stg.Customer (Id int NOT NULL, Name nvarchar(20), City nvarchar(20));
CREATE TABLE stg.Product (Code varchar(10) NOT NULL, Name nvarchar(20), Price decimal(9, 2));
CREATE TABLE stg.Sale (Id int NOT NULL, CustomerId int, Code varchar(10), Quantity int, SoldOn date);
CREATE TABLE stg.Raw (Line int NOT NULL, Cell varchar(30));

CREATE TABLE dw.Customer (
    CustomerKey int IDENTITY NOT NULL PRIMARY KEY,
    Id int NOT NULL,
    Name nvarchar(20) NOT NULL,
    City nvarchar(20)
);
CREATE TABLE dw.CustomerHistory (
    VersionKey int IDENTITY NOT NULL PRIMARY KEY,
    Id int NOT NULL,
    City nvarchar(20),
    ValidFrom date NOT NULL,
    ValidTo date
);
CREATE TABLE dw.Product (Code varchar(10) NOT NULL PRIMARY KEY, Name nvarchar(20) NOT NULL, Price decimal(9, 2));
CREATE TABLE dw.Sale (Id int NOT NULL PRIMARY KEY, CustomerKey int, Quantity int NOT NULL, SoldOn date);

CREATE TABLE etl.Audit (Source varchar(40) NOT NULL, Inserted int, Updated int, Deleted int);
CREATE TABLE etl.Change (Kind varchar(10) NOT NULL, Item varchar(20), OldValue nvarchar(20), NewValue nvarchar(20));
CREATE TABLE etl.Cutoff (Source varchar(40) NOT NULL PRIMARY KEY, LoadedTo date NOT NULL);
CREATE TABLE etl.Failure (Number int, Severity int, State int, Message nvarchar(2048));
CREATE TABLE etl.Run (
    RunId int IDENTITY NOT NULL PRIMARY KEY,
    Status varchar(10) NOT NULL,
    Handled int,
    Remark nvarchar(2048)
);
CREATE TABLE etl.RunStep (RunId int NOT NULL REFERENCES etl.Run (RunId), Step varchar(20) NOT NULL, Handled int);
