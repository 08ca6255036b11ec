--> procedure
CREATE PROCEDURE dw.LoadProduct @Mode varchar(10) = 'add', @Factor decimal(4, 2) = 1 AS
BEGIN
    IF @Mode = 'full'
    BEGIN
        DELETE FROM dw.Product;
        INSERT dw.Product SELECT Code, Name, Price * @Factor FROM stg.Product;
    END
    ELSE IF @Mode = 'add'
        INSERT dw.Product SELECT Code, Name, Price FROM stg.Product EXCEPT SELECT Code, Name, Price FROM dw.Product;
    ELSE
    BEGIN
        IF (SELECT COUNT(*) FROM dw.Product) > 1 RETURN;
        RAISERROR('The mode %s is unknown, with %d products', 16, 1, @Mode, 1);
        RETURN 1;
    END
    INSERT etl.Audit (Source) VALUES (@Mode);
END
--> fill stg.Product ('A', 'Anvil', 10)
--> run
--> fail Mode=other
The mode other is unknown, with 1 products
--> fill stg.Product ('A', 'Anvil', 10), ('B', 'Bolt', 2)
--> run
--> run Mode=other
--> rows SELECT * FROM dw.Product
A|Anvil|10; B|Bolt|2
--> run Mode=full Factor=1.25
--> rows SELECT * FROM dw.Product
A|Anvil|12.5; B|Bolt|2.5
--> rows SELECT Source FROM etl.Audit
add; add; full
