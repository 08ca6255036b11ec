//! Filling the staging tables from the CSV source `files`, as a system upstream of the warehouse would.

use crono::{Error, Warehouse};

crono::crono_merge! {
    async fn countries() { MERGE CLONE staging.CountryRegion NO_AUDIT SELECT #CountryRegionCode, Name FROM landing.CountryRegion }
    async fn territories() { MERGE CLONE staging.SalesTerritory KEY (TerritoryID) NO_AUDIT SELECT * FROM landing.SalesTerritory }
    async fn people() { MERGE CLONE staging.Person KEY (BusinessEntityID) NO_AUDIT SELECT * FROM landing.Person }
    async fn customers() { MERGE CLONE staging.Customer KEY (CustomerID) NO_AUDIT SELECT * FROM landing.Customer }
    async fn products() { MERGE CLONE staging.Product KEY (ProductID) NO_AUDIT SELECT * FROM landing.Product }
    async fn prices() {
        MERGE CLONE staging.ProductListPriceHistory KEY (ProductID, StartDate) NO_AUDIT
        SELECT * FROM landing.ProductListPriceHistory
    }
    async fn offers() { MERGE CLONE staging.SpecialOffer KEY (SpecialOfferID) NO_AUDIT SELECT * FROM landing.SpecialOffer }
    async fn orders() { MERGE CLONE staging.SalesOrderHeader KEY (SalesOrderID) NO_AUDIT SELECT * FROM landing.SalesOrderHeader }
    async fn order_lines() {
        MERGE CLONE staging.SalesOrderDetail KEY (SalesOrderID, SalesOrderDetailID) NO_AUDIT
        SELECT * FROM landing.SalesOrderDetail
    }
}

/// Returns the number of rows in each table.
pub async fn fill(warehouse: &mut Warehouse) -> Result<[u64; 9], Error> {
    let reports = [
        countries(warehouse).await?,
        territories(warehouse).await?,
        people(warehouse).await?,
        customers(warehouse).await?,
        products(warehouse).await?,
        prices(warehouse).await?,
        offers(warehouse).await?,
        orders(warehouse).await?,
        order_lines(warehouse).await?,
    ];
    Ok(reports.map(|report| report.inserted))
}
