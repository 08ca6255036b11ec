-- `UPSERT` with a watermark, because only the latest day's total can still grow.
-- After a change to the formula, `run daily_sales --full-refresh` recomputes the older days.
MERGE UPSERT dwh.DailySales(DaySid)
SELECT cast(OrderDate AS date) #OrderDay, sum(SubTotal) Sales
FROM @@erp.SalesOrderHeader
WHERE cast(OrderDate AS date) >= (SELECT max(OrderDay) FROM dwh.DailySales)
