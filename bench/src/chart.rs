//! Each load's time as a share of hand-written SQL's, as a bar for each case and a panel for each kind of work.

use crate::results::{Case, Work};

const LABELS: f64 = 295.0;
const PANEL: f64 = 165.0;
const LONGEST_BAR: f64 = 125.0;
const ROW: f64 = 17.0;
const TOP: f64 = 58.0;

pub fn draw(cases: &[Case]) -> String {
    let bottom = TOP + ROW * cases.len() as f64;
    let ratios = cases.iter().flat_map(|case| Work::ALL.map(|work| case.to_hand_written(work)));
    let unit = LONGEST_BAR / ratios.fold(1.0, f64::max);
    let text =
        |x: f64, y: f64, more: &str, words: &str| format!("<text x=\"{x:.0}\" y=\"{y:.0}\"{more}>{words}</text>\n");
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
        LABELS + 4.0 * PANEL,
        bottom + 12.0,
    );
    svg += &text(
        8.0,
        20.0,
        " font-size=\"14\"",
        "Crono's time as a share of hand-written SQL's. Left of the dashed line, Crono is faster.",
    );
    for (case, row) in cases.iter().zip(0..) {
        svg += &text(8.0, TOP + ROW * f64::from(row) + 11.0, "", &format!("{}: {}", case.engine, case.name));
    }
    for (work, panel) in Work::ALL.into_iter().zip(0..) {
        let left = LABELS + PANEL * f64::from(panel);
        svg += &text(left, TOP - 10.0, " font-weight=\"bold\"", work.name());
        for (case, row) in cases.iter().zip(0..) {
            let (ratio, top) = (case.to_hand_written(work), TOP + ROW * f64::from(row));
            let (width, colour) = (ratio * unit, if ratio <= 1.0 { "#2f6fb0" } else { "#c7772a" });
            svg += &format!("<rect x=\"{left}\" y=\"{top}\" width=\"{width:.0}\" height=\"13\" fill=\"{colour}\"/>\n");
            svg += &text(left + width.max(unit) + 4.0, top + 11.0, "", &format!("{ratio:.2}"));
        }
        svg +=
            &format!("<path d=\"M{} {}V{bottom}\" stroke=\"#444\" stroke-dasharray=\"3\"/>\n", left + unit, TOP - 4.0);
    }
    svg + "</svg>\n"
}
