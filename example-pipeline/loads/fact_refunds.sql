-- `NEW FILES`, because each day's file is read once. `SEQUENCE BY` lets the latest day win, even if its file comes first.
MERGE UPSERT dwh.FactRefunds(RefundSid) SEQUENCE BY (cast(substring(FileName, 9, 10) AS date))
SELECT #SalesOrderID, Refund
FROM landing.Refunds NEW FILES
