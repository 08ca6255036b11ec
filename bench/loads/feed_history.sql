MERGE HISTORY dwh.FeedHistory(Sid) EFFECTIVE (Happened) DELETE WHEN (Operation = 1)
SELECT #Id, Balance FROM src.Feed
