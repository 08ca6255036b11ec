MERGE UPSERT dwh.DimensionUpsert(Sid)
SELECT #Id, Code, Name, Email, City, Segment, Score, Balance, Born, Seen, Active, Notes
FROM src.Customer
