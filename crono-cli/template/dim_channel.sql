-- A first load, which needs no source table. `#` marks its key, and ChannelSid is its surrogate.
MERGE dwh.DimChannel(ChannelSid)
SELECT #Code varchar(10), Channel nvarchar(50)
FROM (VALUES ('web', 'Web shop'), ('shop', 'High street')) AS channels (Code, Channel)
