//! The tables that the demo prints.

use anyhow::Result;
use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{CellAlignment, Table};
use crono::pipeline::LoadSummary;
use crono::{LoadReport, Warehouse};

pub fn loads(loads: &[LoadSummary], reports: &[(String, LoadReport)]) -> Table {
    let header = ["Load", "Strategy", "Inserted", "Updated", "Deleted", "Unchanged", "Skipped", "Rows now"];
    let mut table = table(&header, 2);
    for (LoadSummary { strategy, .. }, (load, report)) in loads.iter().zip(reports) {
        let written = [report.inserted, report.updated, report.deleted].map(Some);
        let counts = written.into_iter().chain([report.unchanged, report.skipped, report.target_rows]);
        let counts = counts.map(|count| count.map(|count| count.to_string()).unwrap_or_default());
        table.add_row([load.clone(), strategy.to_string()].into_iter().chain(counts));
    }
    table
}

/// The versions of the product that the second day reprices.
pub async fn history(warehouse: &mut Warehouse) -> Result<Table> {
    let mut table = table(&["ProductSid", "ProductID", "Product", "ListPrice", "ValidFrom", "ValidTo"], 3);
    for row in example_pipeline::queries::newest_product(warehouse).await? {
        let cells = [
            Some(row.product_sid.to_string()),
            Some(row.product_id.to_string()),
            row.product,
            row.list_price.map(|price| price.normalize().to_string()),
            row.valid_from.map(|time| time.to_string()),
            row.valid_to.map(|time| time.to_string()),
        ];
        table.add_row(cells.map(Option::unwrap_or_default));
    }
    Ok(table)
}

fn table(header: &[&str], left_aligned: usize) -> Table {
    let mut table = Table::new();
    table.load_style(UTF8_FULL_CONDENSED).set_header(header);
    for column in table.column_iter_mut().skip(left_aligned) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}
