-- A test, because a delivery time below zero would spoil every average.
ASSERT NOT EXISTS OR RAISE 'an order ships before it is placed'
SELECT SalesOrderID, OrderDate, ShipDate FROM dwh.FactOrders WHERE ShipDate < cast(OrderDate AS date)
