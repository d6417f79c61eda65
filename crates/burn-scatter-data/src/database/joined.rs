//! Tables whose keys are resolved and whose rows are dated, and the graph that they make.

use std::path::Path;

use super::dating::Dating;
use super::features::Values;
use super::labels::Listed;
use super::links::Links;
use super::table::OpenTable;
use crate::error::{quoted, unfit};
use crate::tables::{Clock, NO_TIME, Until};
use crate::{Dataset, Error, Graph, NodeSet, RowExamples, Split, Table};

pub(super) struct Joined<'a> {
    pub tables: Vec<OpenTable<'a>>,
    pub links: Links,
    pub dating: Dating,
    /// The last time that is kept, if there is a limit.
    pub last: Option<i64>,
    /// The time of an example that sees all that it may.
    end: i64,
    /// For each row of the predicted table, its number among those that are kept.
    pub numbers: Vec<u32>,
}

/// Where the database ends.
#[derive(Clone, Copy)]
pub(super) enum Limit<'a> {
    /// After this time, or this whole day.
    Until(&'a str),
    /// As this time begins, which is what a label with it would see.
    At(&'a str),
}

impl Limit<'_> {
    /// The last time that is kept, and the first that no example sees.
    fn times(self, clock: Option<Clock>) -> Result<[i64; 2], Error> {
        let (text, option) = match self {
            Self::Until(text) => (text, "until"),
            Self::At(text) => (text, "at"),
        };
        let wrong =
            |cause, remedy| Error::Argument { operation: "reading a database", cause }.or_set(remedy, &[option]);
        let limit = Until::new(text, option)?;
        let clock = clock
            .ok_or_else(|| wrong("no table has times, so rows cannot be cut off at a date".into(), "Leave out"))?;
        let cause = format!("the times are {clock}, which {} cannot be compared with", quoted(text));
        let [first, last] = limit.span(clock).ok_or_else(|| wrong(cause, "Give the same kind of time with"))?;
        Ok(if let Self::At(_) = self { [first; 2] } else { [last, last.saturating_add(1)] })
    }
}

impl<'a> Joined<'a> {
    /// Drops the rows that are later than the `limit`.
    pub fn new(
        mut tables: Vec<OpenTable<'a>>,
        mut links: Links,
        target: usize,
        limit: Option<Limit>,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let mut dating = Dating::new(&tables, &links)?;
        let limit = limit.map(|limit| limit.times(dating.clock)).transpose()?;
        let last = limit.map(|[last, _]| last);
        let dropped = dating.drop_later(last.unwrap_or(i64::MAX), &links.counts);
        let numbers = links.drop_rows(&dropped).swap_remove(target);
        for ((table, dropped), &kept) in tables.iter_mut().zip(dropped).zip(&links.counts) {
            let (all, file) = (dropped.len(), table.csv.file);
            notes.extend((kept < all).then(|| {
                file.note(format_args!("{} of {all} rows are later than the cut-off time, and are dropped", all - kept))
            }));
            table.csv.dropped = dropped;
        }
        if links.counts[target] == 0 {
            let by_then = if numbers.is_empty() { "" } else { " up to the cut-off time" };
            return Err(Error::table(tables[target].name, format!("it has no rows{by_then}")));
        }
        let end = limit.map(|[_, end]| end).or_else(|| Some(Dating::range(&dating.times)?[1].saturating_add(1)));
        Ok(Self { tables, links, dating, last, end: end.unwrap_or(0), numbers })
    }

    /// It takes the rows' times. Nothing is known of what came after a limit, so a later example is taken as of then:
    /// its rows are no older for having been cut off.
    pub fn examples(&mut self, listed: &Listed, table: usize, split: Option<&Split>, are_cells: bool) -> RowExamples {
        let (rows, latest) = (listed.rows.clone(), self.last.map_or(i64::MAX, |_| self.end));
        let own = |at: usize| {
            listed.times.as_ref().map(|times| times[at]).filter(|&time| time != NO_TIME).unwrap_or(self.end)
        };
        let (times, lags): (Vec<_>, _) =
            (0..rows.len()).map(own).map(|time| (time.min(latest), time.saturating_sub(latest).max(0))).unzip();
        let trained = split.and_then(|split| split.train.iter().map(|&at| times[at as usize]).max());
        let last_seen = trained.or(times.iter().copied().max()).unwrap_or(self.end);
        let row_times = std::mem::take(&mut self.dating.times);
        RowExamples {
            table,
            rows,
            times,
            lags,
            have_times: listed.times.is_some(),
            are_cells,
            row_times,
            dates: Vec::new(),
            last_seen,
        }
    }

    /// With no labels or splits.
    pub fn into_dataset(self, values: Vec<Values>, rows: RowExamples, path: &Path) -> Result<Dataset, Error> {
        let (features, dates): (Vec<_>, _) = values.into_iter().map(|it| (it.features, it.dates)).unzip();
        let nodes = |((table, &count), features): ((&OpenTable, &usize), Table)| {
            let nodes = NodeSet::new(table.name, count);
            if features.width() == 0 { Ok(nodes) } else { nodes.with_features(features) }
        };
        let nodes = self.tables.iter().zip(&self.links.counts).zip(features).map(nodes);
        let (nodes, mut edges) = (nodes.collect::<Result<Vec<_>, _>>().map_err(unfit(path))?, Vec::new());
        for link in self.links.all {
            // A row whose time is unknown may be from any time, so it is too late for all.
            let time = |row: u32| match rows.row_times[link.tables[0]].as_ref().map(|times| times[row as usize]) {
                Some(NO_TIME) => i64::MAX,
                time => time.unwrap_or(i64::MIN),
            };
            let times: Vec<_> = link.ends().0.into_iter().map(time).collect();
            edges.extend([link.upward(&nodes).with_times(&times).map_err(unfit(path))?, link.downward(&nodes)]);
        }
        let graph = Graph::from_sets(nodes, edges).map_err(unfit(path))?;
        Ok(Dataset { rows: Some(RowExamples { dates, ..rows }), ..graph.into() })
    }
}
