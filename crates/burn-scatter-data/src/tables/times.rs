//! A column of times, and the limit that drops later rows.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cells::is_missing;
use crate::csv::{CsvTable, folded, looks_like_date, looks_like_number, timestamp};
use crate::error::quoted;
use crate::{Error, RowExamples};

pub(crate) const NO_TIME: i64 = RowExamples::NO_TIME;
const MICROS: i128 = 1_000_000;
pub(crate) const DAY: i64 = 86_400_000_000;
/// Smaller numbers are years, days or steps. As seconds they would be before March 1973.
const LEAST_UNIX_TIME: i128 = 100_000_000;
/// So many rows tell whether a column looks like times.
const SURVEYED_ROWS: usize = 100;

/// A cell that holds a time.
#[derive(Clone, Copy)]
enum Time {
    /// In microseconds since 1970.
    Date(i64),
    /// In millionths of its own unit.
    Number(i128),
}

impl Time {
    fn parse(cell: &str) -> Option<Self> {
        let whole = cell.parse::<i64>().ok().map(|number| i128::from(number) * MICROS);
        let decimal = || cell.replace(',', ".").parse::<f64>().ok().filter(|number| number.abs() < i64::MAX as f64);
        let number = whole.or_else(|| decimal().map(|number| (number * MICROS as f64).round() as i128));
        number.map(Self::Number).or_else(|| timestamp(cell).map(|time| Self::Date(time.as_microsecond())))
    }

    /// A date without separators, as `20241231`, perhaps with hours, minutes and seconds.
    fn parse_packed(cell: &str) -> Option<Self> {
        let (day, time) = cell.split_at_checked(8).filter(|_| cell.starts_with("19") || cell.starts_with("20"))?;
        let is_packed = [0, 2, 4, 6].contains(&time.len()) && cell.bytes().all(|byte| byte.is_ascii_digit());
        timestamp(&format!("{day}T{time:0<6}")).filter(|_| is_packed).map(|time| Self::Date(time.as_microsecond()))
    }

    /// The size of a number in its own unit.
    fn magnitude(self) -> i128 {
        if let Self::Number(number) = self { number.abs() / MICROS } else { LEAST_UNIX_TIME }
    }

    /// Unix times are in seconds, or in thousandths, millionths or billionths of one, which the `largest` of them
    /// tells.
    fn micros(self, largest: i128) -> i64 {
        let in_a_second = [1, 1000, 1_000_000].into_iter().find(|&parts| largest < 1000 * LEAST_UNIX_TIME * parts);
        match self {
            Self::Date(micros) => micros,
            Self::Number(number) => number.div_euclid(in_a_second.unwrap_or(1_000_000_000)) as i64,
        }
    }
}

/// The time of each row.
pub(crate) struct Times {
    pub micros: Vec<i64>,
    pub clock: Clock,
}

/// How the times of a column are written.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// Whether they are dates or Unix times.
    pub is_calendar: bool,
    /// Whether they are dates without separators.
    is_packed: bool,
}

impl Clock {
    /// Whether the times of the two can be compared.
    pub fn agrees_with(self, other: Self) -> bool {
        self.is_calendar == other.is_calendar
    }

    /// For a message.
    pub fn show(self, micros: i64) -> String {
        match Timestamp::from_microsecond(micros).ok().filter(|_| self.is_calendar) {
            Some(time) => time.strftime(if micros % DAY == 0 { "%F" } else { "%F %T" }).to_string(),
            None => (micros as f64 / MICROS as f64).to_string(),
        }
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if self.is_calendar { "dates or Unix times" } else { "numbers too small to be Unix times" })
    }
}

impl Times {
    pub fn read(table: &CsvTable, column: usize) -> Result<Self, Error> {
        Self::parse(table, column, |_| false)
    }

    /// A missing cell gives [`NO_TIME`].
    pub fn read_with_gaps(table: &CsvTable, column: usize) -> Result<Self, Error> {
        Self::parse(table, column, is_missing)
    }

    fn parse(table: &CsvTable, column: usize, is_gap: fn(&str) -> bool) -> Result<Self, Error> {
        // One such number may well be a Unix time, but not all of a column.
        let fits = |cell: &str| is_gap(cell) || Time::parse_packed(cell).is_some();
        let is_packed = table.rows().all(|row| row.is_ok_and(|row| fits(row.cell(column))));
        let (parse, mut times) = (if is_packed { Time::parse_packed } else { Time::parse }, Vec::<Time>::new());
        let mut gaps = Vec::new();
        // The first line of a Unix time with each number of digits.
        let mut lines = BTreeMap::new();
        for row in table.rows() {
            let row = row?;
            gaps.push(is_gap(row.cell(column)));
            if is_gap(row.cell(column)) {
                continue;
            }
            let wrong = |cause| Err(table.cell_error(&row, column, cause));
            match (parse(row.cell(column)), times.first()) {
                (Some(Time::Date(_)), Some(Time::Number(_))) => {
                    return wrong("is a date, but the first time is a number");
                }
                (Some(Time::Number(_)), Some(Time::Date(_))) => {
                    return wrong("is a number, but the first time is a date");
                }
                (Some(time), _) => times.push(time),
                (None, _) => {
                    return wrong(
                        "is not a time, or is ambiguous. Write 2024-12-31, 2024-12-31 23:59:59 or a Unix time",
                    );
                }
            }
            if let Some(size @ LEAST_UNIX_TIME..) = times.last().map(|time| time.magnitude()) {
                lines.entry(size.ilog10()).or_insert(row.line);
            }
        }
        if let Some((fewer, more)) = lines.iter().zip(lines.iter().skip(1)).find(|(fewer, more)| more.0 - fewer.0 > 1) {
            let cause = format!(
                "this time has {} more digits than the time on {}. Give all times in one unit",
                more.0 - fewer.0,
                table.file.line(*fewer.1)
            );
            return Err(table.file.error(*more.1, cause));
        }
        let largest = times.iter().map(|time| time.magnitude()).max().unwrap_or(0);
        let mut times = times.into_iter().map(|time| time.micros(largest));
        let micros =
            gaps.into_iter().map(|is_gap| if is_gap { NO_TIME } else { times.next().unwrap_or(NO_TIME) }).collect();
        Ok(Self { micros, clock: Clock { is_calendar: largest >= LEAST_UNIX_TIME, is_packed } })
    }
}

/// The last time that is kept.
pub(crate) struct Until<'a> {
    text: &'a str,
    time: Time,
}

impl<'a> Until<'a> {
    /// `option` is the one that gives it.
    pub fn new(text: &'a str, option: &'static str) -> Result<Self, Error> {
        let Some(time) = Time::parse(text.trim()) else {
            let error =
                Error::Argument { operation: "reading tables", cause: format!("{} is not a time", quoted(text)) };
            return Err(error.or_set("Give one such as 2024-12-31, or a Unix time, with", &[option]));
        };
        Ok(Self { text: text.trim(), time })
    }

    /// Its first and its last instant, which differ for a whole day. It is `None` if times on this clock cannot be
    /// compared with it.
    pub fn span(&self, clock: Clock) -> Option<[i64; 2]> {
        let is_number = !clock.is_packed && (self.time.magnitude() >= LEAST_UNIX_TIME || !clock.is_calendar);
        let (time, is_whole_day) = match (Time::parse_packed(self.text).filter(|_| !is_number), self.time) {
            (Some(date), _) => (date, self.text.len() == 8),
            (None, time) => (time, matches!(time, Time::Date(_)) && !self.text.contains(':')),
        };
        let first = time.micros(time.magnitude());
        (clock.is_calendar == (time.magnitude() >= LEAST_UNIX_TIME))
            .then_some([first, first + if is_whole_day { DAY - 1 } else { 0 }])
    }

    /// Lets the table skip the rows that are later by this column. Each is one `item`.
    pub fn drop_later(
        &self,
        table: &mut CsvTable,
        column: usize,
        item: &str,
        notes: &mut Vec<String>,
    ) -> Result<(), Error> {
        let (times, file) = (Times::read(table, column)?, table.file);
        let (limit, name) = (quoted(self.text), quoted(table.name(column)));
        let Some([_, last]) = self.span(times.clock).or(times.micros.is_empty().then_some([0; 2])) else {
            let error =
                file.invalid(format!("column {name} holds {}, which {limit} cannot be compared with", times.clock));
            return Err(error.or_set("Give the same kind of time with", &["until"]));
        };
        table.dropped = times.micros.iter().map(|&time| time > last).collect();
        let (count, all) = (table.dropped.iter().filter(|&&is_late| is_late).count(), table.dropped.len());
        if count == all && all > 0 {
            return Err(file
                .invalid(format!("every {item} is later than {limit}"))
                .or_set("Give a later time with", &["until"]));
        }
        notes.push(
            file.note(format_args!(
                "{count} of {all} {item}s are later than {limit} in column {name}, and are dropped"
            )),
        );
        Ok(())
    }
}

/// Those of the `columns` that hold dates, or numbers under a name such as `timestamp`.
pub(crate) fn likely_columns(table: &CsvTable, columns: &[usize]) -> Vec<usize> {
    let rows: Vec<_> = table.rows().take(SURVEYED_ROWS).map_while(Result::ok).collect();
    let is_likely = |&column: &usize| {
        let mostly =
            |holds: &dyn Fn(&str) -> bool| 2 * rows.iter().filter(|row| holds(row.cell(column))).count() > rows.len();
        let is_unix = |cell: &str| Time::parse(cell).is_some_and(|time| time.magnitude() >= LEAST_UNIX_TIME);
        let name = folded(table.name(column));
        // A travel time has such a name too, and is smaller.
        let is_named = name.contains("time") || name.contains("date") || name.ends_with("edat") || name == "ts";
        let is_count = ["timestamp", "time", "timestep", "step", "year", "day"].contains(&name.as_str());
        mostly(&looks_like_date) || (is_named && mostly(&is_unix)) || (is_count && mostly(&looks_like_number))
    };
    columns.iter().copied().filter(is_likely).collect()
}
