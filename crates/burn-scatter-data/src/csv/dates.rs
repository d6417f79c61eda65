//! Dates and times.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

/// The spellings beside ISO 8601's that have one meaning only. A time of day may follow each.
const SPELLINGS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];

/// The days since 1970.
pub(crate) fn days(cell: &str) -> Option<f64> {
    Some(timestamp(cell)?.as_second() as f64 / 86_400.0)
}

/// A time without an offset counts as UTC.
pub(crate) fn timestamp(cell: &str) -> Option<Timestamp> {
    let cell = [" UTC", " GMT"].iter().find_map(|zone| cell.strip_suffix(zone)).unwrap_or(cell);
    // `%Y` takes the 20 of `25.10.20` as a year.
    let civil = || cell.parse::<DateTime>().ok().or_else(|| spelt(cell)).filter(|it| it.year() >= 100);
    cell.parse::<Timestamp>().ok().or_else(|| Offset::UTC.to_timestamp(civil()?).ok())
}

fn spelt(cell: &str) -> Option<DateTime> {
    let (date, time) = match cell.rsplit_once(' ') {
        Some((date, time)) if time.contains(':') => {
            (date, ["%H:%M", "%H:%M:%S%.f"].iter().find_map(|spelling| Time::strptime(spelling, time).ok())?)
        }
        _ => (cell, Time::midnight()),
    };
    SPELLINGS.iter().find_map(|spelling| Date::strptime(spelling, date).ok()).map(|date| date.to_datetime(time))
}

/// Whether a cell is meant as a date, even if it is written as `01/02/24` and so is refused.
pub(crate) fn looks_like_date(cell: &str) -> bool {
    let may_name_month = cell.contains([' ', '-']) && cell.ends_with(|c: char| c.is_ascii_digit());
    starts_with_date_in_digits(cell) || (may_name_month && days(cell).is_some())
}

pub(crate) fn starts_with_date_in_digits(cell: &str) -> bool {
    let start = cell.split([' ', 'T']).next().unwrap_or_default();
    let digits = |part: &str| if part.bytes().all(|byte| byte.is_ascii_digit()) { part.len() } else { 0 };
    let mut parts = start.split(['-', '/', '.']).map(digits);
    matches!(
        [parts.next(), parts.next(), parts.next(), parts.next()],
        [Some(4), Some(1 | 2), Some(1 | 2), None] | [Some(1 | 2), Some(1 | 2), Some(2 | 4), None]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_may_follow_any_spelling() {
        for date in ["2020-01-02", "2020/1/2", "02.01.2020", "2 Jan 2020", "02-Jan-2020", "January 2, 2020"] {
            for (time, exact) in [("9:30", "09:30:00"), ("9:30:05", "09:30:05"), ("21:30:05.25", "21:30:05.25")] {
                let cell = format!("{date} {time}");
                assert_eq!(timestamp(&cell), Some(format!("2020-01-02T{exact}Z").parse().unwrap()), "{cell}");
                assert!(looks_like_date(&cell), "{cell}");
            }
        }
        for cell in ["01/02/2020 09:30", "2 Jan 2020 25:00", "2 Jan 2020 9:30 PM", "2 Jan 2020 09:30:00+02:00"] {
            assert_eq!(timestamp(cell), None, "{cell}");
        }
    }
}
