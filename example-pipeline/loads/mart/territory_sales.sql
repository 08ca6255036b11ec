-- A view, because reports want these totals as they are now.
CREATE VIEW mart.TerritorySales AS
SELECT Territory, count(*) Orders, sum(SubTotal) Sales
FROM dwh.FactOrders
JOIN dwh.DimTerritory USING TerritorySid
