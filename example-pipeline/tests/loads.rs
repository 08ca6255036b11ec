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

crono::crono_query! {
    async fn countries() -> Vec<Country> {
        SELECT Name FROM landing.CountryRegion ORDER BY Name
    }
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_sources_table_is_filled_like_any_other_or_read_from_its_file() -> Result<(), Error> {
    let warehouse = &mut test_warehouse!().await?;
    warehouse.execute("INSERT INTO landing.CountryRegion VALUES ('XX', 'Atlantis')").await?;
    assert_eq!(countries(warehouse).await?, [Country { name: "Atlantis".to_owned() }]);

    warehouse.set_source("files", "sample");
    assert_eq!(countries(warehouse).await?.len(), 2);
    Ok(())
}
