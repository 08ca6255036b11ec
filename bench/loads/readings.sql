INSERT ALL dwh.Reading NO_AUDIT
SELECT * FROM far.Reading
