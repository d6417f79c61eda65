//! Dates and times.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// The spellings beside ISO 8601's that have one meaning only.
const SPELLINGS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];

/// The days since 1970.
pub(crate) fn days(cell: &str) -> Option<f64> {
    Some(timestamp(cell)?.as_second() as f64 / 86_400.0)
}

/// A time without an offset counts as UTC.
pub(crate) fn timestamp(cell: &str) -> Option<Timestamp> {
    let cell = [" UTC", " GMT"].iter().find_map(|zone| cell.strip_suffix(zone)).unwrap_or(cell);
    let spelt = || SPELLINGS.iter().find_map(|spelling| Date::strptime(spelling, cell).ok());
    // `%Y` takes the 20 of `25.10.20` as a year.
    let civil = || cell.parse::<DateTime>().ok().or_else(|| spelt().map(Into::into)).filter(|it| it.year() >= 100);
    cell.parse::<Timestamp>().ok().or_else(|| Offset::UTC.to_timestamp(civil()?).ok())
}

/// Whether a cell is meant as a date, even if it is written as `01/02/24` and so is refused.
pub(crate) fn looks_like_date(cell: &str) -> bool {
    let start = cell.split([' ', 'T']).next().unwrap_or_default();
    let digits = |part: &str| if part.bytes().all(|byte| byte.is_ascii_digit()) { part.len() } else { 0 };
    let mut parts = start.split(['-', '/', '.']).map(digits);
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some(4), Some(1 | 2), Some(1 | 2), None] | [Some(1 | 2), Some(1 | 2), Some(2 | 4), None] => true,
        _ => cell.contains([' ', '-']) && cell.ends_with(|c: char| c.is_ascii_digit()) && days(cell).is_some(),
    }
}
