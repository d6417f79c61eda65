//! Segments as padded batches that are cut into tiles, which the steps of attention multiply.

use burn::backend::TensorData;

use crate::primitives::define::prelude::*;
use crate::primitives::scatter::Spread;

/// The most rows of a segment in one tile.
const LONGEST: usize = 1024;
/// The most scores in a tile, unless one segment's heads have more.
const MOST_SCORES: usize = 1 << 22;

/// Segments of about one size, each cut into `tiles` runs of `len` rows, of which the last may be padding.
pub struct Group {
    /// Each one's first row, and its number of rows.
    segments: Vec<[usize; 2]>,
    pub tiles: usize,
    len: usize,
}

impl Group {
    /// Padding at most doubles a segment's rows.
    pub fn all(offsets: &[u32], heads: usize) -> Vec<Self> {
        let segments = offsets.windows(2).map(|bounds| [bounds[0], bounds[1] - bounds[0]].map(|count| count as usize));
        let mut segments: Vec<_> = segments.filter(|[_, size]| *size > 0).collect();
        segments.sort_by_key(|&[_, size]| std::cmp::Reverse(size));
        let (mut groups, mut rest) = (Vec::new(), &segments[..]);
        while let Some(&[_, longest]) = rest.first() {
            let tiles = longest.div_ceil(LONGEST);
            let len = longest.div_ceil(tiles);
            let most = if tiles > 1 { 1 } else { (MOST_SCORES / (heads * len * len)).max(1) };
            let count = rest.partition_point(|[_, size]| 2 * size > longest).min(most);
            groups.push(Self { segments: rest[..count].to_vec(), tiles, len });
            rest = &rest[count..];
        }
        groups
    }

    /// The rows of a tile, with `None` for padding, each beside the first row of its segment.
    fn rows(&self, tile: usize) -> impl Iterator<Item = (Option<usize>, usize)> {
        let ranks = tile * self.len..(tile + 1) * self.len;
        let rows =
            move |&[first, size]: &[usize; 2]| ranks.clone().map(move |at| ((at < size).then_some(first + at), first));
        self.segments.iter().flat_map(rows)
    }

    /// From `[rows, heads, width]` to `[segments, heads, len, width]` for each tile. Padding repeats a row of its segment.
    pub fn cut<B: Execute, const N: usize>(&self, tensors: [&FloatTensor<B>; N]) -> Vec<[FloatTensor<B>; N]> {
        let cut = |tile| {
            let rows = upload::<B>(self.rows(tile).map(|(row, first)| row.unwrap_or(first)), tensors[0]);
            tensors.map(|tensor| {
                let [_, heads, width] = tensor.shape().dims();
                let shape = [self.segments.len(), self.len, heads, width];
                B::float_swap_dims(reshape::<B, 4>(gather::<B>(tensor.clone(), rows.clone()), shape), 1, 2)
            })
        };
        (0..self.tiles).map(cut).collect()
    }

    /// Fills the padding of a tile's scores along a dim, which is 2 for the queries and 3 for the keys.
    pub fn hide<B: Execute>(&self, scores: FloatTensor<B>, tile: usize, dim: usize) -> FloatTensor<B> {
        if self.rows(tile).all(|(row, _)| row.is_some()) {
            return scores;
        }
        let (mut shape, marks) =
            ([self.segments.len(), 1, 1, 1], self.rows(tile).map(|(row, _)| usize::from(row.is_none())));
        shape[dim] = self.len;
        let marks = B::int_reshape(upload::<B>(marks, &scores), Shape::new(shape));
        let mask = B::bool_expand(B::int_equal_elem(marks, 1.into(), bool_dtype::<B>(&scores)), scores.shape());
        let lowest = if scores.dtype() == DType::F64 { f64::MIN } else { f32::MIN.into() };
        B::float_mask_fill(scores, mask, lowest.into())
    }
}

/// The inverse of [`Group::cut`], for all tiles of all groups in their order.
pub fn join<B: Execute, const N: usize>(groups: &[Group], tiles: Vec<[FloatTensor<B>; N]>) -> [FloatTensor<B>; N] {
    let rows = groups.iter().flat_map(|group| (0..group.tiles).flat_map(|tile| group.rows(tile)));
    let mut places: Vec<_> = rows.enumerate().filter_map(|(place, (row, _))| Some((row?, place))).collect();
    places.sort_unstable();
    let places = upload::<B>(places.into_iter().map(|(_, place)| place), &tiles[0][0]);
    std::array::from_fn(|at| {
        let flattened = tiles.iter().map(|tensors| {
            let [segments, heads, len, width] = tensors[at].shape().dims();
            reshape::<B, 3>(B::float_swap_dims(tensors[at].clone(), 1, 2), [segments * len, heads, width])
        });
        gather::<B>(B::float_cat(flattened.collect(), 0), places.clone())
    })
}

fn upload<B: Execute>(values: impl Iterator<Item = usize>, like: &FloatTensor<B>) -> IntTensor<B> {
    B::int_from_data(TensorData::from(&Vec::from_iter(values.map(|value| value as i32))[..]), &like.device())
}

fn gather<B: Execute>(table: FloatTensor<B>, rows: IntTensor<B>) -> FloatTensor<B> {
    let len = rows.shape()[0];
    Spread::<B>::new(Values::Float(table), rows, Span::along(0), len).run().float()
}
