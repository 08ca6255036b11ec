//! Which stored columns each loaded column comes from.

use crono_core::model::listed;

use crate::Crate;

#[track_caller]
fn check(load: &str, expected: &str) {
    let lineage = Crate::new(&[("loads/a.sql", load)]).pipeline().loads.remove(0).lineage;
    let lines = lineage.iter().map(|lineage| {
        let sources = lineage.sources.iter().map(|(table, column)| format!("{}.{column}", table.table));
        format!("{} <- {}", lineage.column, listed(sources))
    });
    assert_eq!(lines.collect::<Vec<_>>().join("; "), expected);
}

#[test]
fn expressions_and_aliases_count_and_filters_do_not() {
    check(
        "MERGE dwh.T SELECT #SaleID, Amount * 2 Twice, iif(Twice > 1, Name, '') Label, 1 One
         FROM src.Sale JOIN src.Customer USING CustomerID WHERE Sale.CustomerID > 0",
        "SaleID <- Sale.SaleID; Twice <- Sale.Amount; Label <- Sale.Amount, Customer.Name; One <- ",
    );
}

#[test]
fn named_queries_unions_subqueries_and_variables_are_followed() {
    check(
        "DECLARE @top money = (SELECT max(Amount) FROM src.Sale)
         WITH ids AS (SELECT SaleID Id FROM src.Sale UNION SELECT CustomerID FROM src.Customer)
         MERGE dwh.T SELECT #d.Id, @top Most, (SELECT max(Name) FROM src.Customer c WHERE c.CustomerID = d.Id) Name, x.Next
         FROM (SELECT * FROM ids) d CROSS APPLY (SELECT d.Id + 1 Next) x",
        "Id <- Sale.SaleID, Customer.CustomerID; Most <- Sale.Amount; Name <- Customer.Name; Next <- Sale.SaleID, Customer.CustomerID",
    );
}

#[test]
fn what_is_taken_away_is_no_origin() {
    check(
        "MERGE dwh.T SELECT #Id FROM (SELECT SaleID Id FROM src.Sale EXCEPT SELECT CustomerID FROM src.Customer) d",
        "Id <- Sale.SaleID",
    );
}

#[test]
fn a_recursion_ends() {
    check(
        "WITH r AS (SELECT SaleID A, CustomerID B FROM src.Sale UNION ALL SELECT B, A FROM r WHERE A < 0)
         MERGE dwh.T SELECT #A FROM r",
        "A <- Sale.SaleID, Sale.CustomerID",
    );
}

#[test]
fn shorthands_that_wrap_a_table_are_followed() {
    check(
        "MERGE dwh.T SELECT #CustomerID, Amount FROM src.Sale FILTER (Amount > 0)",
        "CustomerID <- Sale.CustomerID; Amount <- Sale.Amount",
    );
}

#[test]
fn standard_statements_have_one_too() {
    check(
        "UPDATE s SET Amount = len(c.Name) FROM src.Sale s JOIN src.Customer c USING CustomerID",
        "Amount <- Customer.Name",
    );
    check(
        "INSERT src.Customer (Name, CustomerID) SELECT 'x', SaleID FROM src.Sale",
        "Name <- ; CustomerID <- Sale.SaleID",
    );
    check(
        "MERGE src.Customer t USING src.Sale s ON s.CustomerID = t.CustomerID
         WHEN MATCHED THEN UPDATE SET Name = t.Name + '.' WHEN NOT MATCHED THEN INSERT VALUES (s.CustomerID, concat(s.Amount, ''))",
        "CustomerID <- Sale.CustomerID; Name <- Customer.Name, Sale.Amount",
    );
}
