//! Procedures in `crono_merge!`, compiled by rustc and run on DuckDB.

use crono::__private::{Value, query};
use crono::{Error, Warehouse, crono_merge, test_warehouse};

crono_merge! {
    async fn in_tokens() {
        CREATE PROCEDURE staging.LoadCategories @Least int = 2, @Suffix nvarchar(5) = "?" AS
        BEGIN
            DECLARE @merged int, @new int;
            CREATE TABLE #changes (Act nvarchar(10));
            SELECT ProductSubcategoryID, Name INTO #wanted
            FROM staging.ProductSubcategory WHERE ProductSubcategoryID >= @Least;

            MERGE staging.ProductCategory t USING #wanted s ON s.ProductSubcategoryID = t.ProductCategoryID
            WHEN MATCHED THEN UPDATE SET Name = s.Name + @Suffix
            WHEN NOT MATCHED THEN INSERT VALUES (s.ProductSubcategoryID, s.Name)
            OUTPUT $action INTO #changes;
            SET @merged = @@ROWCOUNT;

            SELECT @new = count(*) FROM #changes WHERE #changes.Act = "INSERT";
            INSERT staging.Customer VALUES (@Least, @merged, @new);
            PRINT concat(@merged, " merged");
            DROP TABLE #changes;
        END
    }

    async fn in_a_string(name_suffix: &str) {
        r#"
        CREATE PROCEDURE staging.LoadCategories @Least int = 2, @NameSuffix nvarchar(5) AS
        DECLARE @merged int, @new int
        DECLARE @changes TABLE (Act nvarchar(10))
        SELECT * INTO #wanted FROM staging.ProductSubcategory WHERE ProductSubcategoryID >= @Least

        -- The signature has one of the parameters, and gains the other.
        MERGE staging.ProductCategory t USING #wanted ON #wanted.ProductSubcategoryID = t.ProductCategoryID
        WHEN MATCHED THEN UPDATE SET Name = #wanted.Name + @NameSuffix
        WHEN NOT MATCHED THEN INSERT VALUES (#wanted.ProductSubcategoryID, #wanted.Name)
        OUTPUT $action INTO @changes;
        SET @merged = @@ROWCOUNT

        SELECT @new = count(*) FROM @changes WHERE Act = 'INSERT'
        INSERT staging.Customer VALUES (@Least, @merged, @new)
        "#
    }

    async fn with_every_kind(amount: Option<i16>) {
        CREATE PROCEDURE staging.Note
            @Amount int = 100000, @Day date = "2026-01-31", @Price money = 1.5, @Flag bit = 1, @Rows int OUTPUT
        AS
        INSERT staging.Customer VALUES (@Amount, day(@Day), @Price * 2 + @Flag);
        SET @Rows = @@ROWCOUNT;
    }
}

async fn warehouse() -> Result<Warehouse, Error> {
    let mut warehouse = test_warehouse!().await?;
    let rows = "INSERT INTO staging.ProductSubcategory VALUES (1, 0, 'a'), (2, 0, 'b'), (3, 0, 'c');
                INSERT INTO staging.ProductCategory VALUES (2, 'old');";
    warehouse.execute(rows).await?;
    Ok(warehouse)
}

async fn rows(warehouse: &mut Warehouse, table: &str) -> Result<Vec<String>, Error> {
    let rows = query(warehouse, &format!("SELECT * FROM staging.{table} ORDER BY 1")).await?;
    Ok(rows.iter().map(|row| row.iter().map(Value::to_string).collect::<Vec<_>>().join("|")).collect())
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_procedure_in_tokens_takes_its_defaults_for_none() -> Result<(), Error> {
    let warehouse = &mut warehouse().await?;
    let report = in_tokens(warehouse, None, None).await?;
    assert_eq!(rows(warehouse, "ProductCategory").await?, ["2|b?", "3|c"]);
    assert_eq!((report.inserted, report.updated), (2, 1));
    let lines: Vec<_> = report.to_string().lines().skip(1).map(str::trim).map(str::to_owned).collect();
    let tables = ["ProductCategory: 1 inserted, 1 updated", "Customer: 1 inserted, 0 updated"];
    assert_eq!(lines[..2], tables.map(|table| format!("staging.{table}, 0 deleted")));
    assert_eq!(lines[2], "printed: 2 merged");

    in_tokens(warehouse, Some(1), Some("!")).await?;
    assert_eq!(rows(warehouse, "ProductCategory").await?, ["1|a", "2|b!", "3|c!"]);
    assert_eq!(rows(warehouse, "Customer").await?, ["1|3|1", "2|2|1"]);
    Ok(())
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_procedure_in_a_string_is_undone_if_its_last_statement_fails() -> Result<(), Error> {
    let warehouse = &mut warehouse().await?;
    in_a_string(warehouse, "!", None).await?;
    assert_eq!(rows(warehouse, "Customer").await?, ["2|2|1"]);

    let repeated = in_a_string(warehouse, "?", Some(2)).await.unwrap_err();
    assert!(repeated.to_string().contains("CustomerID: 2"), "{repeated}");
    assert_eq!(rows(warehouse, "ProductCategory").await?, ["2|b!", "3|c"]);
    Ok(())
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_default_has_the_type_of_its_heading() -> Result<(), Error> {
    let warehouse = &mut warehouse().await?;
    with_every_kind(warehouse, None, None, None, None, None).await?;
    with_every_kind(warehouse, Some(7), "2026-02-03".parse().ok(), Some(4.into()), Some(false), None).await?;
    assert_eq!(rows(warehouse, "Customer").await?, ["7|3|8", "100000|31|4"]);
    Ok(())
}

crono_merge! {
    async fn spellings() {
        MERGE CLONE dwh.Spelling SELECT #Name FROM staging.CountryRegion
    }
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_test_meets_the_keys_that_would_collide_on_sql_server() -> Result<(), Error> {
    let warehouse = &mut test_warehouse!().await?;
    warehouse.execute("INSERT INTO staging.CountryRegion VALUES ('ES', 'Spain'), ('E2', 'SPAIN ')").await?;
    assert!(matches!(spellings(warehouse).await, Err(Error::DuplicateKey { .. })));
    assert!(warehouse.execute("INSERT INTO staging.CountryRegion VALUES ('es', 'Espagne')").await.is_err());
    Ok(())
}
