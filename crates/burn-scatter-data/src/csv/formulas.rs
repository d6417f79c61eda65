//! Text that is safe to open in a spreadsheet.

/// Escapes a CSV cell by putting an apostrophe before any text that a spreadsheet would run as a formula.
///
/// [`Tables::read_pairs`](crate::Tables::read_pairs) recognises ids that were escaped this way.
pub fn defused(cell: &str) -> String {
    let is_formula = |text: &str| {
        let is_number = text.trim().parse::<f64>().is_ok_and(f64::is_finite);
        let start = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
    };
    // In some locales a spreadsheet starts a new cell after any of these, whatever the quotes say.
    let pieces = cell.split_inclusive([';', '\t', '\r', '\n']);
    pieces.flat_map(|piece| [if is_formula(piece) { "'" } else { "" }, piece]).collect()
}

#[cfg(test)]
mod tests {
    use super::defused;

    #[test]
    fn formulas_are_defused_and_numbers_stay() {
        for formula in ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "-inf", "＝1"] {
            assert_eq!(defused(formula), format!("'{formula}"));
        }
        assert_eq!(defused("a;=1\t@b"), "a;'=1\t'@b");
        for plain in ["-1", "+2.5", "a=b", "ann@example.org", "a;b", ""] {
            assert_eq!(defused(plain), plain);
        }
    }
}
