MERGE UPSERT dwh.FactUpsert(Sid)
SELECT #Id, BuyerSid, ProductSid, StoreSid, DaySid, Quantity, Amount, Discount
FROM src.Sale
JOIN src.Buyer USING BuyerId
JOIN src.Product USING ProductId
JOIN src.Store USING StoreId
JOIN src.Day USING DayId
CHECK SNOWFLAKE
