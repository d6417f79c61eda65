//! A column of times, and the limit that drops later rows.

use std::collections::BTreeMap;

use crate::Error;
use crate::csv::{CsvTable, folded, looks_like_date, looks_like_number, timestamp};
use crate::error::quoted;

const MICROS: i128 = 1_000_000;
const DAY: i64 = 86_400_000_000;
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

    /// Unix times are in seconds, or in thousandths, millionths or billionths of one, which the `largest` of them tells.
    fn micros(self, largest: i128) -> i64 {
        let in_a_second = [1, 1000, 1_000_000].into_iter().find(|&parts| largest < 1000 * LEAST_UNIX_TIME * parts);
        match self {
            Self::Date(micros) => micros,
            Self::Number(number) => number.div_euclid(in_a_second.unwrap_or(1_000_000_000)) as i64,
        }
    }
}

/// The time of each row.
pub(super) struct Times {
    pub micros: Vec<i64>,
    /// Whether they are dates or Unix times.
    are_on_the_calendar: bool,
    /// Whether they are dates without separators.
    are_packed: bool,
}

impl Times {
    pub fn read(table: &CsvTable, column: usize) -> Result<Self, Error> {
        // One such number may well be a Unix time, but not all of a column.
        let are_packed = table.rows().all(|row| row.is_ok_and(|row| Time::parse_packed(row.cell(column)).is_some()));
        let (parse, mut times) = (if are_packed { Time::parse_packed } else { Time::parse }, Vec::<Time>::new());
        // The first line of a Unix time with each number of digits.
        let mut lines = BTreeMap::new();
        for row in table.rows() {
            let row = row?;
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
                    return wrong("is no time, or is ambiguous. Write 2024-12-31, 2024-12-31 23:59:59 or a Unix time");
                }
            }
            if let Some(size @ LEAST_UNIX_TIME..) = times.last().map(|time| time.magnitude()) {
                lines.entry(size.ilog10()).or_insert(row.line);
            }
        }
        if let Some((fewer, more)) = lines.iter().zip(lines.iter().skip(1)).find(|(fewer, more)| more.0 - fewer.0 > 1) {
            let cause = format!(
                "this time has {} more digits than that on line {}. Give all times in one unit",
                more.0 - fewer.0,
                fewer.1
            );
            return Err(table.file.error(*more.1, cause));
        }
        let largest = times.iter().map(|time| time.magnitude()).max().unwrap_or(0);
        let micros = times.into_iter().map(|time| time.micros(largest)).collect();
        Ok(Self { micros, are_on_the_calendar: largest >= LEAST_UNIX_TIME, are_packed })
    }
}

/// The last time that is kept.
pub(super) struct Until<'a> {
    text: &'a str,
    time: Time,
}

impl<'a> Until<'a> {
    pub fn new(text: &'a str) -> Result<Self, Error> {
        let Some(time) = Time::parse(text.trim()) else {
            let error = Error::Argument { operation: "reading tables", cause: format!("{} is no time", quoted(text)) };
            return Err(error.or_set("Give one such as 2024-12-31, or a Unix time, with", &["until"]));
        };
        Ok(Self { text: text.trim(), time })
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
        let is_number = !times.are_packed && (self.time.magnitude() >= LEAST_UNIX_TIME || !times.are_on_the_calendar);
        let (last, is_whole_day) = match (Time::parse_packed(self.text).filter(|_| !is_number), self.time) {
            (Some(date), _) => (date, self.text.len() == 8),
            (None, time) => (time, matches!(time, Time::Date(_)) && !self.text.contains(':')),
        };
        if times.are_on_the_calendar != (last.magnitude() >= LEAST_UNIX_TIME) && !times.micros.is_empty() {
            let holds =
                if times.are_on_the_calendar { "dates or Unix times" } else { "numbers that are no Unix times" };
            let error = file.invalid(format!("column {name} holds {holds}, which {limit} cannot be compared with"));
            return Err(error.or_set("Give a time like the column's with", &["until"]));
        }
        let last = last.micros(last.magnitude()) + if is_whole_day { DAY - 1 } else { 0 };
        table.dropped = times.micros.iter().map(|&time| time > last).collect();
        let (count, all) = (table.dropped.iter().filter(|&&is_late| is_late).count(), table.dropped.len());
        if count == all && all > 0 {
            return Err(file
                .invalid(format!("every {item} is later than {limit}"))
                .or_set("Give a later time with", &["until"]));
        }
        notes.push(
            file.note(format_args!("{count} of {all} {item}s are later than {limit} by {name}, and are dropped")),
        );
        Ok(())
    }
}

/// Those of the `columns` that hold dates, or numbers under a name such as `timestamp`.
pub(super) fn likely_columns(table: &CsvTable, columns: &[usize]) -> Vec<usize> {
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
