//! The star schema. `#` marks a load's key, and the name in parentheses is its surrogate.

use crono::chrono::NaiveDate;

// Each file of `loads/` becomes a function too.
crono::include_loads!();

crono::crono_merge! {
    /// `UPSERT`, because old orders still need a territory that the source has dropped.
    /// Orders with no territory point to the unknown member.
    pub async fn dim_territory() {
        MERGE UPSERT dwh.DimTerritory(TerritorySid) UNKNOWN MEMBER -1 (Territory = "Unknown")
        SELECT #TerritoryID, t.Name Territory, c.Name Country
        FROM @@erp.SalesTerritory t
        JOIN @@erp.CountryRegion c USING CountryRegionCode
        CHECK SNOWFLAKE // refuse the load if the joins lose or repeat a row
    }

    /// `ALL`, so that `UpdatedAt` tells when the source last had each customer.
    pub async fn dim_customer() {
        MERGE ALL dwh.DimCustomer(CustomerSid)
        SELECT #CustomerID, AccountNumber, FirstName + " " + LastName Customer
        FROM @@erp.Customer
        LEFT JOIN @@erp.Person USING (PersonID BusinessEntityID)
        CHECK SNOWFLAKE
    }

    /// `HISTORY`, so that a new price does not rewrite the past.
    /// `RENAMED FROM` keeps the old versions' names in a table that still has the column `ProductName`.
    pub async fn dim_product() {
        MERGE HISTORY dwh.DimProduct(ProductSid)
        SELECT #ProductID, Name Product RENAMED FROM ProductName, ListPrice
        FROM @@erp.Product
    }

    /// `EFFECTIVE`, because this source says itself since when each price holds, and may say so late.
    pub async fn dim_price() {
        MERGE HISTORY dwh.DimPrice(PriceSid) EFFECTIVE (StartDate)
        SELECT #ProductID, ListPrice
        FROM @@erp.ProductListPriceHistory
    }

    /// `INCREMENTAL` with a watermark, because orders pile up and only the latest can be new.
    pub async fn fact_orders() {
        DECLARE @last timestamp = (SELECT max(OrderDate) FROM FactOrders)

        MERGE INCREMENTAL dwh.FactOrders(OrderSid)
        SELECT
            #SalesOrderID,
            CustomerSid REFERENCES dwh.DimCustomer,
            isnull(TerritorySid, -1) TerritorySid REFERENCES dwh.DimTerritory,
            OrderDate NONUNIQUE,
            ShipDate,
            CASE WHEN OnlineOrderFlag = 1 THEN "web" ELSE "shop" END Channel,
            SubTotal
        FROM @@erp.SalesOrderHeader
        JOIN dwh.DimCustomer USING CustomerID
        LEFT JOIN dwh.DimTerritory USING TerritoryID
        CHECK SNOWFLAKE
        WHERE OrderDate >= @last // always true on the first run
    }

    /// `UPDATE`, because an order ships after it is loaded, and this must never add one.
    /// `--param ordered_since=2025-01-01` spares it the older orders.
    pub async fn ship_dates(ordered_since: Option<NaiveDate>) {
        MERGE UPDATE dwh.FactOrders(OrderSid)
        SELECT #SalesOrderID, ShipDate
        FROM @@erp.SalesOrderHeader
        WHERE @ordered_since IS NULL OR OrderDate >= @ordered_since
    }

    /// `INCREMENTAL`, so that a line keeps the product's version from when it was first loaded.
    pub async fn fact_order_lines() {
        MERGE INCREMENTAL dwh.FactOrderLines(OrderLineSid)
        SELECT
            #SalesOrderID,
            #SalesOrderDetailID,
            ProductSid REFERENCES dwh.DimProduct,
            OfferSid REFERENCES dwh.DimOffer,
            OrderQty Quantity,
            LineTotal
        FROM @@erp.SalesOrderDetail
        JOIN dwh.DimProduct CURRENT USING ProductID
        JOIN dwh.DimOffer USING (SpecialOfferID OfferID)
        CHECK SNOWFLAKE
    }
}
