//! The procedure and the test of `docs/stored-procedures.md`, as that page shows them.

crono::crono_merge! {
    async fn load_category() {
        r#"
CREATE PROCEDURE etl.LoadCategory @MaxRemoved int = 10
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @RunID int, @Added int, @Changed int, @Removed int;

    INSERT INTO etl.RunLog (Job, Status) VALUES (OBJECT_NAME(@@PROCID), 'running');
    SET @RunID = SCOPE_IDENTITY();

    BEGIN TRY
        BEGIN TRANSACTION;
        CREATE TABLE #Changes (Kind nvarchar(10));

        MERGE dwh.DimCategory AS t
        USING staging.ProductCategory AS s ON t.ProductCategoryID = s.ProductCategoryID
        WHEN MATCHED AND t.Category <> s.Name THEN UPDATE SET Category = s.Name
        WHEN NOT MATCHED THEN INSERT (ProductCategoryID, Category) VALUES (s.ProductCategoryID, s.Name)
        WHEN NOT MATCHED BY SOURCE THEN DELETE
        OUTPUT $action INTO #Changes;

        SELECT @Added = count(CASE Kind WHEN 'INSERT' THEN 1 END),
            @Changed = count(CASE Kind WHEN 'UPDATE' THEN 1 END),
            @Removed = count(CASE Kind WHEN 'DELETE' THEN 1 END)
        FROM #Changes;
        DROP TABLE #Changes;

        IF @Removed > @MaxRemoved THROW 50001, 'too many categories are gone', 1;

        UPDATE etl.RunLog SET Status = 'done', Added = @Added, Changed = @Changed, Removed = @Removed
        WHERE RunID = @RunID;
        COMMIT;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0 ROLLBACK;
        UPDATE etl.RunLog SET Status = 'failed', Problem = ERROR_MESSAGE() WHERE RunID = @RunID;
        THROW;
    END CATCH
END
"#
    }
}

crono::crono_query! {
    async fn log() -> Vec<Entry> {
        SELECT Status, Added, Problem FROM etl.RunLog ORDER BY RunID
    }
}

#[tokio::test]
#[cfg_attr(not(feature = "duckdb"), ignore = "needs the `duckdb` feature")]
async fn a_refused_removal_is_logged() -> Result<(), crono::Error> {
    let warehouse = &mut crono::test_warehouse!().await?;
    warehouse.execute("INSERT INTO staging.ProductCategory VALUES (1, 'Bikes'), (2, 'Clothing')").await?;
    load_category(warehouse, None).await?;

    warehouse.execute("DELETE FROM staging.ProductCategory WHERE Name = 'Bikes'").await?;
    assert!(load_category(warehouse, Some(0)).await.is_err());

    let entries = log(warehouse).await?;
    assert_eq!((entries[0].status.as_str(), entries[0].added), ("done", Some(2)));
    assert_eq!(entries[1].problem.as_deref(), Some("too many categories are gone"));
    Ok(())
}
