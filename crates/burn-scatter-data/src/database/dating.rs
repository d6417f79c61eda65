//! The time of every row.

use std::cmp::Reverse;

use super::links::Links;
use super::table::OpenTable;
use crate::csv::{CsvTable, folded, looks_like_date};
use crate::error::quoted;
use crate::tables::{Clock, NO_TIME, Times, likely_columns};
use crate::{Error, NodeSet};

/// Parts of the names of dates that do not say when a row was written.
const OTHER_DATES: [&str; 11] =
    ["birth", "dob", "born", "updat", "modif", "last", "ship", "deliver", "due", "expir", "delet"];

pub(super) struct Dating {
    /// For each table, unless neither it nor any that it references has a column of times.
    pub times: Vec<Option<Vec<i64>>>,
    /// `None` if no row has a time.
    pub clock: Option<Clock>,
}

impl Dating {
    /// No row is older than one that it references, directly or through others.
    pub fn new(tables: &[OpenTable], links: &Links) -> Result<Self, Error> {
        let (mut times, mut first) = (Vec::new(), None::<(Clock, &str)>);
        for table in tables {
            let own = table.time.map(|column| Times::read_with_gaps(&table.csv, column)).transpose()?;
            if let Some(own) = own.as_ref().filter(|own| own.micros.iter().any(|&time| time != NO_TIME)) {
                let (clock, other) = *first.get_or_insert((own.clock, table.name));
                if !clock.agrees_with(own.clock) {
                    let cause = format!("its times are {}, but the times of {} are {clock}", own.clock, quoted(other));
                    return Err(Error::table(table.name, cause));
                }
            }
            times.push(own.map(|own| own.micros));
        }
        while let Some(link) =
            links.all.iter().find(|it| times[it.tables[0]].is_none() && times[it.tables[1]].is_some())
        {
            times[link.tables[0]] = Some(vec![NO_TIME; link.parents.len()]);
        }
        hand_down(&mut times, links);
        Ok(Self { times, clock: first.map(|(clock, _)| clock) })
    }

    /// Whether each row of each table is later than `last`. Those rows lose their times.
    pub fn drop_later(&mut self, last: i64, counts: &[usize]) -> Vec<Vec<bool>> {
        let later = |(times, &count): (&mut Option<Vec<i64>>, &usize)| {
            let Some(times) = times else { return vec![false; count] };
            let later = times.iter().map(|&time| time > last).collect();
            times.retain(|&time| time <= last);
            later
        };
        self.times.iter_mut().zip(counts).map(later).collect()
    }

    /// The first and the last time of these tables.
    pub fn range(tables: &[Option<Vec<i64>>]) -> Option<[i64; 2]> {
        let known = tables.iter().flatten().flatten().copied().filter(|&time| time != NO_TIME);
        Some([known.clone().min()?, known.max()?])
    }
}

/// The latest rows go first, so that each row is changed once, even in a long chain or a circle of references.
fn hand_down(times: &mut [Option<Vec<i64>>], links: &Links) {
    let nodes: Vec<_> =
        links.counts.iter().enumerate().map(|(at, &count)| NodeSet::new(at.to_string(), count)).collect();
    let mut children = vec![Vec::new(); times.len()];
    for link in links.all.iter().filter(|link| times[link.tables[1]].is_some()) {
        children[link.tables[1]].push((link.tables[0], link.upward(&nodes)));
    }
    let mut dated = Vec::new();
    for (table, times) in times.iter().enumerate().filter(|&(table, _)| !children[table].is_empty()) {
        let rows = times.iter().flatten().zip(0..).filter(|&(&time, _)| time != NO_TIME);
        dated.extend(rows.map(|(&time, row)| (Reverse(time), table as u32, row)));
    }
    dated.sort_unstable();
    let mut pending = Vec::new();
    for (Reverse(time), table, row) in dated {
        pending.push((table as usize, row));
        while let Some((table, row)) = pending.pop() {
            for (child, edges) in &children[table] {
                let own = times[*child].as_mut().expect("a table that references times has times");
                for &row in edges.neighbors(row) {
                    if own[row as usize] < time {
                        own[row as usize] = time;
                        pending.push((*child, row));
                    }
                }
            }
        }
    }
}

/// Each of these columns that may hold times, and whether it is likely to say when its row was written.
pub(super) fn likely_times(csv: &CsvTable, columns: &[usize]) -> Vec<(usize, bool)> {
    let first = csv.rows().next().and_then(Result::ok);
    let judged = |column| {
        let (name, cell) = (folded(csv.name(column)), first.as_ref().map_or("", |row| row.cell(column)));
        // Years and steps cannot be compared with the dates of other tables.
        let is_count = (1..8).contains(&cell.len()) && !looks_like_date(cell);
        (column, !is_count && !OTHER_DATES.iter().any(|part| name.contains(part)))
    };
    likely_columns(csv, columns).into_iter().map(judged).collect()
}
