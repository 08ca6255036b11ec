MERGE CLONE dwh.DimensionClone(Sid)
SELECT #Id, Code, Name, Email, City, Segment, Score, Balance, Born, Seen, Active, Notes
FROM src.Customer
