//! The search in one pair of clouds: which method runs, and what happens when distances overflow.

use burn_scatter_core::Search;
use pulp::{Simd, WithSimd};

use super::brute::Brute;
use super::coordinate::Coordinate;
use super::frame;
use super::lanes::LANES;
use super::problem::{PADDING, Problem, Searcher};
use super::shortlist::Shortlist;
use super::tree::Tree;
use crate::parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Brute,
    /// For narrow points only.
    Tree,
    Shortlist,
}

struct Run<'a, M> {
    searcher: &'a M,
    first: usize,
    out: &'a mut [i32],
}

impl<M: Searcher> WithSimd for Run<'_, M> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.searcher.answer(simd, self.first, self.out);
    }
}

impl Method {
    pub fn choose<T: Coordinate>(problem: &Problem<T>) -> Self {
        let (queries, points, width) = (problem.x.len, problem.y.len, problem.y.width);
        if width == 0 || points <= 64 + 2 * problem.k() {
            Self::Brute
        } else if problem.y.is_narrow() {
            // Enough queries must repay an index, and a tree prunes only once every axis is split.
            match (queries >= 12 * points.ilog2() as usize, width <= 4 || points >> width >= 4) {
                (true, true) => Self::Tree,
                (true, false) if points >= 1024 => Self::Shortlist,
                _ => Self::Brute,
            }
        } else if queries >= 16 && width <= frame::MAX_WIDTH {
            Self::Shortlist
        } else {
            Self::Brute
        }
    }

    /// Roughly the elements of work in all the queries.
    pub fn work<T: Coordinate>(self, problem: &Problem<T>) -> usize {
        let scan = problem.y.len * problem.y.width / LANES;
        let search = if self == Self::Tree { scan.min(32 * problem.y.width) } else { scan };
        problem.x.len.saturating_mul(search + 16 * problem.k() + problem.search.k)
    }

    /// Finds the neighbours whose squared distance is finite.
    pub fn run<T: Coordinate>(self, problem: &Problem<T>, out: &mut [i32]) {
        match self {
            Self::Brute => problem.answer(self, &Brute::new(problem), out),
            Self::Tree => problem.answer(self, &Tree::new(problem), out),
            Self::Shortlist => problem.answer(self, &Shortlist::new(problem), out),
        }
    }
}

impl<T: Coordinate> Problem<'_, T> {
    /// Answers all queries, in runs. Methods that share work among queries want long runs, so they
    /// are only as short as keeps every thread busy.
    fn answer(&self, method: Method, searcher: &impl Searcher, out: &mut [i32]) {
        let work = method.work(self);
        let tasks = match parallel::is_worthwhile(work) {
            true => (4 * rayon::current_num_threads()).min(work / parallel::TASK_WORK),
            false => 1,
        };
        let queries = self.x.len.div_ceil(tasks);
        let tasks = out.chunks_mut(queries * self.search.k).enumerate();
        parallel::for_each(tasks, work, &|(task, out)| {
            self.arch.dispatch(Run { searcher, first: task * queries, out })
        });
    }

    pub fn solve(&self, out: &mut [i32]) {
        let limit = self.search.max_squared_distance;
        if self.k() == 0 || limit < 0.0 || limit.is_nan() {
            return out.fill(PADDING);
        }
        let method = Method::choose(self);
        method.run(self, out);
        let is_short = |(query, found): (usize, &[i32])| {
            let available = self.y.len - usize::from(self.skipped_row(query).is_some());
            found[..available.min(found.len())].last() == Some(&PADDING)
        };
        if limit > T::MAX_FINITE && out.chunks(self.search.k).enumerate().any(is_short) {
            self.append_overflowed(method, out);
        }
    }

    /// Ranks the rows whose squared distance overflowed by searching again at a smaller scale. The
    /// others keep their places, since at that scale they might underflow.
    fn append_overflowed(&self, method: Method, out: &mut [i32]) {
        let (mut x_storage, mut y_storage) = (Vec::new(), Vec::new());
        let max_squared_distance = self.search.max_squared_distance * T::SHRINK * T::SHRINK;
        let shrunk = Problem {
            search: Search { max_squared_distance, ..self.search },
            arch: self.arch,
            x: self.x.shrunk(&mut x_storage),
            y: self.y.shrunk(&mut y_storage),
        };
        let mut second = vec![PADDING; out.len()];
        method.run(&shrunk, &mut second);
        for (out, second) in out.chunks_mut(self.search.k).zip(second.chunks(self.search.k)) {
            let (found, free) = out.split_at_mut(out.partition_point(|&row| row != PADDING));
            let mut found = found.to_vec();
            found.sort_unstable();
            let others = second.iter().filter(|row| found.binary_search(row).is_err());
            free.iter_mut().zip(others).for_each(|(free, &row)| *free = row);
        }
    }
}
