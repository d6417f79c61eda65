//! What one cell with digits is meant as.

/// Whether a cell is meant as a number, even if it is written as `$1,234.5` or `5%` and so is refused.
pub(crate) fn looks_like_number(cell: &str) -> bool {
    let is_decoration = |c: char| c.is_whitespace() || ".,'’%$€£¥₹()".contains(c);
    let bare = || cell.trim_start_matches(|c| is_decoration(c) || "+-\u{2212}".contains(c));
    precise(cell).is_some() || (!bare().is_empty() && bare().chars().all(|c| c.is_ascii_digit() || is_decoration(c)))
}

/// A number with all of its digits, if it is one.
pub(crate) fn precise(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse()).ok()
}

/// The unit of a quantity, such as `50 kg` or `USD 50.50`. Names such as `Room 12`, `Q3` and `1st` have none.
pub(crate) fn unit(cell: &str) -> Option<&str> {
    const CURRENCIES: &str = "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK PLN CZK BRL MXN ZAR KRW RUB TRY HKD SGD \
                              US$ R$ C$ A$ Rs Rs. kr kr. Fr. zł";
    const UNITS: &str =
        "kg g mg t lb lbs oz km m cm mm mi ft in ml l h hr hrs min s sec ms kb mb gb tb kw kwh mph km/h °c °f m²";
    let (first, last) = (cell.find(|c: char| c.is_ascii_digit())?, cell.rfind(|c: char| c.is_ascii_digit())?);
    let (before, number, after) =
        (cell[..first].trim_end_matches([' ', '-', '+']), &cell[first..=last], &cell[last + 1..]);
    // A capital makes a letter something else, as in `4G`, and `1980s` are no seconds.
    let is_among = |names: &str, name: &str| {
        let is_same = |other: &str| if name.len() > 1 { other.eq_ignore_ascii_case(name) } else { other == name };
        names.split_whitespace().any(is_same) && !cell.ends_with("0s")
    };
    let is_word = |text: &str| text.contains(char::is_alphabetic) && !text.contains(char::is_whitespace);
    match (before, after.trim_start()) {
        _ if !looks_like_number(number) => None,
        ("", unit) => (after.starts_with(char::is_whitespace) && is_word(unit)
            || is_among(UNITS, unit)
            || is_among(CURRENCIES, unit))
        .then_some(unit),
        (currency, "") => is_among(CURRENCIES, currency).then_some(currency),
        _ => None,
    }
}
