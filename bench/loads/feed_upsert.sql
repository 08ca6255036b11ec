MERGE UPSERT dwh.FeedUpsert(Sid) SEQUENCE BY (Seq) DELETE WHEN (Operation = 1)
SELECT #Id, Balance FROM src.Feed
