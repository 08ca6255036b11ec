//! A day's business: something for each strategy to do.

pub struct Change {
    pub story: &'static str,
    /// Every engine reads it alike. It picks rows by rank, so that it suits any data.
    pub sql: &'static str,
}

pub const CHANGES: &[Change] = &[
    Change {
        story: "a territory is renamed",
        sql: "UPDATE staging.SalesTerritory SET Name = 'Atlantic Coast'
              WHERE TerritoryID = (SELECT max(TerritoryID) FROM staging.SalesTerritory)",
    },
    Change {
        story: "a customer signs up",
        sql: "INSERT INTO staging.Customer (CustomerID, AccountNumber)
              SELECT coalesce(max(CustomerID), 0) + 1, 'C-NEW' FROM staging.Customer",
    },
    Change {
        story: "a product's price rises by 20",
        sql: "UPDATE staging.Product SET ListPrice = ListPrice + 20
              WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)",
    },
    Change {
        story: "a price from before all the others turns up",
        sql: "INSERT INTO staging.ProductListPriceHistory (ProductID, StartDate, ListPrice)
              SELECT ProductID, CAST('2001-01-01' AS date), min(ListPrice) - 1 FROM staging.ProductListPriceHistory
              WHERE ProductID = (SELECT min(ProductID) FROM staging.ProductListPriceHistory) GROUP BY ProductID",
    },
    // This and the next spare the last row, since a load refuses to empty its table.
    Change {
        story: "another product is taken off sale",
        sql: "UPDATE staging.Product SET SellEndDate = CAST('2025-01-06' AS date)
              WHERE ProductID = (SELECT min(ProductID) FROM staging.Product WHERE SellEndDate IS NULL)
                AND ProductID < (SELECT max(ProductID) FROM staging.Product WHERE SellEndDate IS NULL)",
    },
    Change {
        story: "an offer is withdrawn",
        sql: "DELETE FROM staging.SpecialOffer
              WHERE SpecialOfferID = (SELECT max(SpecialOfferID) FROM staging.SpecialOffer)
                AND SpecialOfferID > (SELECT min(SpecialOfferID) FROM staging.SpecialOffer)",
    },
    Change {
        story: "the latest order ships",
        sql: "UPDATE staging.SalesOrderHeader SET ShipDate = CAST('2025-01-06' AS date)
              WHERE SalesOrderID = (SELECT max(SalesOrderID) FROM staging.SalesOrderHeader)",
    },
    Change {
        story: "the new customer orders the repriced product",
        sql: "INSERT INTO staging.SalesOrderHeader (SalesOrderID, OrderDate, OnlineOrderFlag, CustomerID, SubTotal)
              SELECT SalesOrderID + 1, OrderDate, OnlineOrderFlag, (SELECT max(CustomerID) FROM staging.Customer), ListPrice
              FROM staging.Product CROSS JOIN staging.SalesOrderHeader
              WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)
                AND SalesOrderID = (SELECT max(SalesOrderID) FROM staging.SalesOrderHeader);

              INSERT INTO staging.SalesOrderDetail
                  (SalesOrderID, SalesOrderDetailID, ProductID, SpecialOfferID, OrderQty, LineTotal)
              SELECT SalesOrderID, (SELECT coalesce(max(SalesOrderDetailID), 0) + 1 FROM staging.SalesOrderDetail),
                     ProductID, SpecialOfferID, 1, ListPrice
              FROM staging.Product CROSS JOIN staging.SpecialOffer CROSS JOIN staging.SalesOrderHeader
              WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)
                AND SalesOrderID = (SELECT max(SalesOrderID) FROM staging.SalesOrderHeader)
                AND SpecialOfferID = (SELECT min(SpecialOfferID) FROM staging.SpecialOffer)",
    },
];
