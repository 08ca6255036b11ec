//! Testing a load: fill the snapshot's tables in memory, run it, and read its target with a query.

use crono::{Error, test_warehouse};
use example_pipeline::loads;

crono::crono_query! {
    async fn prices() -> Vec<Price> {
        SELECT ListPrice, ValidFrom FROM dwh.DimProduct ORDER BY ValidFrom
    }
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_new_price_starts_a_version() -> Result<(), Error> {
    let warehouse = &mut test_warehouse!().await?;
    warehouse.execute("INSERT INTO staging.Product VALUES (1, 'Bell', 5, NULL)").await?;
    loads::dim_product(warehouse).await?;

    warehouse.execute("UPDATE staging.Product SET ListPrice = 6").await?;
    assert_eq!(loads::dim_product(warehouse).await?.updated, 1);

    let versions: Vec<_> = prices(warehouse).await?.into_iter().map(|version| version.list_price).collect();
    assert_eq!(versions, [Some(5.into()), Some(6.into())]);
    Ok(())
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_territory_with_no_country_is_refused() -> Result<(), Error> {
    let warehouse = &mut test_warehouse!().await?;
    warehouse.execute("INSERT INTO staging.SalesTerritory VALUES (1, 'Atlantis', 'XX')").await?;
    let outcome = loads::dim_territory(warehouse).await;
    assert!(matches!(outcome, Err(Error::Snowflake { lost: 1, .. })), "{outcome:?}");
    Ok(())
}
