//! A day's business: something for each strategy to do. Each change picks its rows by rank, so that it suits any data.

use crono::{Error, Warehouse};

crono::crono_merge! {
    async fn rename_territory() {
        "UPDATE staging.SalesTerritory SET Name = 'Atlantic Coast'
        WHERE TerritoryID = (SELECT max(TerritoryID) FROM staging.SalesTerritory)"
    }
    async fn sign_up() {
        "INSERT INTO staging.Customer (CustomerID, AccountNumber)
        SELECT coalesce(max(CustomerID), 0) + 1, 'C-NEW' FROM staging.Customer"
    }
    async fn raise_price() {
        "UPDATE staging.Product SET ListPrice = ListPrice + 20
        WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)"
    }
    async fn find_old_price() {
        "INSERT INTO staging.ProductListPriceHistory (ProductID, StartDate, ListPrice)
        SELECT ProductID, '2001-01-01T00:00:00', min(ListPrice) - 1 FROM staging.ProductListPriceHistory
        WHERE ProductID = (SELECT min(ProductID) FROM staging.ProductListPriceHistory) GROUP BY ProductID"
    }
    // This and the next spare the last row, since a load refuses to empty its table.
    async fn take_off_sale() {
        "UPDATE staging.Product SET SellEndDate = '2025-01-06T12:00:00'
        WHERE ProductID = (SELECT min(ProductID) FROM staging.Product WHERE SellEndDate IS NULL)
          AND ProductID < (SELECT max(ProductID) FROM staging.Product WHERE SellEndDate IS NULL)"
    }
    async fn withdraw_offer() {
        "DELETE FROM staging.SpecialOffer
        WHERE SpecialOfferID = (SELECT max(SpecialOfferID) FROM staging.SpecialOffer)
          AND SpecialOfferID > (SELECT min(SpecialOfferID) FROM staging.SpecialOffer)"
    }
    async fn ship() {
        "UPDATE staging.SalesOrderHeader SET ShipDate = '2025-01-06T12:00:00'
        WHERE SalesOrderID = (SELECT max(SalesOrderID) FROM staging.SalesOrderHeader)"
    }
    async fn order() {
        "INSERT INTO staging.SalesOrderHeader (SalesOrderID, OrderDate, OnlineOrderFlag, CustomerID, SubTotal)
        SELECT (SELECT coalesce(max(SalesOrderID), 0) + 1 FROM staging.SalesOrderHeader),
               (SELECT coalesce(max(OrderDate), '2025-01-06T12:00:00') FROM staging.SalesOrderHeader),
               1, (SELECT max(CustomerID) FROM staging.Customer), ListPrice
        FROM staging.Product WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)"
    }
    async fn add_order_line() {
        "INSERT INTO staging.SalesOrderDetail (SalesOrderID, SalesOrderDetailID, ProductID, SpecialOfferID, OrderQty, LineTotal)
        SELECT (SELECT max(SalesOrderID) FROM staging.SalesOrderHeader),
               (SELECT coalesce(max(SalesOrderDetailID), 0) + 1 FROM staging.SalesOrderDetail),
               ProductID, SpecialOfferID, 1, ListPrice
        FROM staging.Product CROSS JOIN staging.SpecialOffer
        WHERE ProductID = (SELECT max(ProductID) FROM staging.Product)
          AND SpecialOfferID = (SELECT min(SpecialOfferID) FROM staging.SpecialOffer)"
    }
}

/// Changes the staging tables, and returns the story of each change.
pub async fn pass(warehouse: &mut Warehouse) -> Result<[&'static str; 8], Error> {
    Ok([
        rename_territory(warehouse).await.and(Ok("a territory is renamed"))?,
        sign_up(warehouse).await.and(Ok("a customer signs up"))?,
        raise_price(warehouse).await.and(Ok("a product's price rises by 20"))?,
        find_old_price(warehouse).await.and(Ok("a price from before all the others turns up"))?,
        take_off_sale(warehouse).await.and(Ok("another product is taken off sale"))?,
        withdraw_offer(warehouse).await.and(Ok("an offer is withdrawn"))?,
        ship(warehouse).await.and(Ok("the latest order ships"))?,
        {
            order(warehouse).await?;
            add_order_line(warehouse).await.and(Ok("the new customer orders the repriced product"))?
        },
    ])
}
