//! Parts of a tensor, and where their elements are stored.

use std::ops::Range;

use crate::Mapping;
use crate::mapping::Piece;

/// A range that can be copied, as whatever is handed to a vertex must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub start: usize,
    pub len: usize,
}

impl Interval {
    /// The part numbered `at` when this is cut into parts of `len`. Parts past the end are empty.
    pub fn part(self, at: usize, len: usize) -> Self {
        let skipped = (at * len).min(self.len);
        Self { start: self.start + skipped, len: len.min(self.len - skipped) }
    }

    pub fn end(self) -> usize {
        self.start + self.len
    }

    /// The position of `value` within this, if it is there.
    #[inline]
    pub fn find(self, value: u32) -> Option<u32> {
        let position = (value as usize).wrapping_sub(self.start);
        (position < self.len).then_some(position as u32)
    }

    /// The position within this that is closest to `offset`, its end included.
    #[inline]
    pub fn clamp(self, offset: u32) -> u32 {
        (offset as usize).saturating_sub(self.start).min(self.len) as u32
    }
}

impl From<Range<usize>> for Interval {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, len: range.len() }
    }
}

impl From<&Piece> for Interval {
    fn from(piece: &Piece) -> Self {
        Self { start: piece.start, len: piece.len }
    }
}

/// Equally long runs of elements, at two levels of strides. It follows from shapes alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    start: usize,
    run: usize,
    /// The inner level, then the outer.
    counts: [usize; 2],
    strides: [usize; 2],
}

impl Region {
    pub fn of(elements: impl Into<Interval>) -> Self {
        let Interval { start, len } = elements.into();
        Self { start, run: len, counts: [1, 1], strides: [0, 0] }
    }

    /// `count` such regions, `stride` elements apart.
    pub fn repeated(mut self, count: usize, stride: usize) -> Self {
        match self.counts {
            _ if count == 1 => {}
            [1, 1] if stride == self.run => self.run *= count,
            [1, 1] => (self.counts[0], self.strides[0]) = (count, stride),
            [_, 1] => (self.counts[1], self.strides[1]) = (count, stride),
            _ => unreachable!("a region has two levels"),
        }
        self
    }

    pub fn len(self) -> usize {
        self.run * self.counts[0] * self.counts[1]
    }

    pub fn as_interval(self) -> Option<Interval> {
        (self.counts == [1, 1]).then_some(Interval { start: self.start, len: self.run })
    }

    /// Where each run starts.
    pub fn starts(self) -> impl Iterator<Item = usize> {
        let ([inner, outer], [near, far]) = (self.counts, self.strides);
        (0..outer).flat_map(move |outer| (0..inner).map(move |inner| self.start + outer * far + inner * near))
    }

    pub fn run(self) -> usize {
        self.run
    }
}

/// Consecutive elements in the storage of one tile.
#[derive(Clone, Copy)]
pub struct Span {
    pub tile: usize,
    pub offset: usize,
    pub len: usize,
}

/// Walks through the storage of a region, in the order of its elements.
pub struct Spans<'a> {
    pieces: &'a [Piece],
    pieces_per_element: f64,
    /// The piece that was last met.
    piece: usize,
    region: Region,
    run: [usize; 2],
    /// How much of that run has been walked.
    done: usize,
}

impl<'a> Spans<'a> {
    pub fn new(mapping: &'a Mapping, region: Region) -> Self {
        let pieces = mapping.pieces();
        let run = [0, if region.len() == 0 { region.counts[1] } else { 0 }];
        Self {
            pieces,
            pieces_per_element: pieces.len() as f64 / mapping.elements() as f64,
            piece: 0,
            region,
            run,
            done: 0,
        }
    }

    #[inline]
    pub fn next_up_to(&mut self, most: usize) -> Option<Span> {
        let Region { start, run, counts, strides } = self.region;
        if self.run[1] == counts[1] {
            return None;
        }
        let element = start + self.run[0] * strides[0] + self.run[1] * strides[1] + self.done;
        let piece = self.find(element);
        let len = most.min(run - self.done).min(piece.end() - element);
        self.done += len;
        if self.done == run {
            self.done = 0;
            self.advance(1);
        }
        Some(Span { tile: piece.tile, offset: piece.offset + element - piece.start, len })
    }

    /// The next tile, and how many elements in a row it holds. It skips whole runs, so counting costs less than copying.
    pub fn next_owner(&mut self) -> Option<(usize, usize)> {
        let Span { tile, mut len, .. } = self.next()?;
        let Region { start, run, counts, strides } = self.region;
        let next = start + self.run[0] * strides[0] + self.run[1] * strides[1];
        let piece = self.pieces[self.piece];
        if self.done == 0 && self.run[0] > 0 && next >= piece.start && next + run <= piece.end() {
            let further = (piece.end() - next - run).checked_div(strides[0]).unwrap_or(counts[0]);
            let runs = (further + 1).min(counts[0] - self.run[0]);
            len += runs * run;
            self.advance(runs);
        }
        Some((tile, len))
    }

    #[inline]
    fn advance(&mut self, runs: usize) {
        let [inner, outer] = self.run;
        self.run = if inner + runs == self.region.counts[0] { [0, outer + 1] } else { [inner + runs, outer] };
    }

    /// Most mappings are nearly even, so a guess spares the search.
    #[inline]
    fn find(&mut self, element: usize) -> Piece {
        let holds = |number: &usize| self.pieces.get(*number).is_some_and(|at| element.wrapping_sub(at.start) < at.len);
        if !holds(&self.piece) {
            let guess = (element as f64 * self.pieces_per_element) as usize;
            let near = [guess, guess + 1, guess.wrapping_sub(1)].into_iter().find(holds);
            self.piece = near.unwrap_or_else(|| self.pieces.partition_point(|piece| piece.end() <= element));
        }
        self.pieces[self.piece]
    }
}

impl Iterator for Spans<'_> {
    type Item = Span;

    #[inline]
    fn next(&mut self) -> Option<Span> {
        self.next_up_to(usize::MAX)
    }
}
