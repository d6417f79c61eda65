//! Radius graphs in cells that repeat.

use burn::tensor::{DType, FloatDType, Int, Shape, Tensor, TensorData};
use burn_scatter_cpu::periodic::{self, Cloud, Pairs, Refusal, Vector};

use super::Points;
use super::clouds::Clouds;
use crate::functions::call::{Call, reshaped};
use crate::functions::segments::Segments;
use crate::{Edges, Error, Result};

/// The periodic cells of point clouds. The rows of a cell are its three lattice vectors.
///
/// A tensor of `[3, 3]` converts to one cell for all clouds. A tensor of `[clouds, 3, 3]` converts to a cell for each
/// cloud, indexed by the batch vector. By default, a cell is periodic along all three vectors.
#[derive(Clone, Debug)]
pub struct Cells {
    vectors: Tensor<3>,
    is_shared: bool,
    /// For each cell.
    periodic: Vec<[bool; 3]>,
}

impl Cells {
    /// Makes every cell periodic along only these of its vectors. The others may be anything finite, 0 included.
    pub fn periodic_along(self, axes: [bool; 3]) -> Self {
        Self { periodic: vec![axes; self.vectors.dims()[0]], ..self }
    }

    /// Like [`periodic_along`](Self::periodic_along), with a separate choice for each cell.
    pub fn each_periodic_along(self, axes: impl IntoIterator<Item = [bool; 3]>) -> Self {
        Self { periodic: axes.into_iter().collect(), ..self }
    }
}

impl From<Tensor<3>> for Cells {
    fn from(vectors: Tensor<3>) -> Self {
        Self { vectors, is_shared: false, periodic: Vec::new() }.periodic_along([true; 3])
    }
}

impl From<Tensor<2>> for Cells {
    fn from(cell: Tensor<2>) -> Self {
        let [rows, columns] = cell.dims();
        Self { is_shared: true, ..reshaped::<2, 3, _>(cell, &[1, rows, columns]).into() }
    }
}

/// The result of [`periodic_radius_graph`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PeriodicGraph {
    /// The edges, sorted by receiver. Two points have an edge for each shift that brings them within the radius. Every
    /// edge has a reverse edge with the opposite shift.
    pub edges: Edges,
    /// `[E, 3]` in i32, on the device that computes.
    shifts: Tensor<2, Int>,
    /// Where each cell's edges start, and where the last's end.
    cell_offsets: Vec<usize>,
}

/// The radius graph of points in a periodic cell, such as the atoms of a crystal.
///
/// There is an edge from `j` to `i` for every integer vector `shift` with `|x[j] + shift · cell − x[i]| ≤ r`. The only
/// exception is the edge from a point to itself with no shift. A shift is 0 along a vector that is not periodic.
///
/// `x` is `[N, 3]`. A cell may be triclinic and narrower than the radius, and points may lie outside it. For every
/// backend the search runs on the CPU in f64, so it reads the points back from the device.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let (x, cell) = (Tensor::<2>::zeros([1, 3], &device), Tensor::<2>::eye(3, &device) * 2.0);
/// let slab = Cells::from(cell.clone()).periodic_along([true, true, false]);
/// let graph = periodic_radius_graph(x.clone(), slab, 2.5)?;
/// let squares = graph.displacements(x, cell)?.square().sum_dim(1);
/// assert_eq!(squares.try_into_vec_as::<f32>()?, [4.0; 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// - The errors of [`radius`](crate::radius), wrong shapes, or a cloud without a cell.
/// - A cell that is not finite, or whose periodic vectors are not linearly independent.
/// - A point more than about 8 million (2²³) cells from the origin.
/// - More than about 67 million (2²⁶) copies of points within reach of the cells.
/// - More than about 2 billion (2³¹) pairs to measure, which is about 300 million edges.
pub fn periodic_radius_graph(x: impl Into<Points>, cells: impl Into<Cells>, r: f64) -> Result<PeriodicGraph> {
    let (x, cells) = (x.into(), cells.into());
    let mut call = Call::new("periodic_radius_graph", &x.coordinates.device())?;
    call.require((0.0..f64::INFINITY).contains(&r), "r", r, "a finite distance of at least 0")?;
    let ([points, _], [count, ..]) = (x.coordinates.dims(), cells.vectors.dims());
    call.check_shape("x", &x.coordinates.dims(), &[points, 3], "with three coordinates")?;
    call.check_shape("cells", &cells.vectors.dims(), &[count, 3, 3], "with three vectors for each cell")?;
    call.check_shape("axes", &[cells.periodic.len()], &[count], "with a choice for each cell")?;
    let x = call.clouds(x)?;
    let vectors = call.widened("cells", cells.vectors)?;
    let (vectors, places) = (read_vectors(&call, vectors)?, read_vectors(&call, x.coordinates.clone())?);
    if let Some((row, &value)) = vectors.as_flattened().iter().enumerate().find(|(_, value)| !value.is_finite()) {
        return Err(Error::NotFinite { operation: call.operation, argument: "cells", value, row: row / 3 });
    }

    let cell_of = |&id: &i128| match usize::try_from(if cells.is_shared { 0 } else { id }) {
        Ok(cell) if cell < count => Ok(cell),
        _ => Err(call.value_error(
            "batch",
            format_args!("a list with cloud {id}"),
            format_args!("clouds in 0..{count}, which have cells"),
        )),
    };
    let own_cells = x.ids.iter().map(cell_of).collect::<Result<Vec<_>>>()?;
    let clouds = own_cells.iter().zip(x.offsets.windows(2)).map(|(&cell, bounds)| Cloud {
        points: &places[bounds[0] as usize..bounds[1] as usize],
        cell: vectors.as_chunks().0[cell],
        periodic: cells.periodic[cell],
    });
    let rounded = TensorData::from([r]).convert_dtype(x.dtype).iter::<f64>().sum();
    let found = periodic::periodic_pairs(&Vec::from_iter(clouds), rounded);
    let found = found.map_err(|(cloud, refusal)| explain(&call, refusal, x.ids[cloud], r))?;
    PeriodicGraph::new(&call, &x, found, (&own_cells, count))
}

fn read_vectors<const D: usize>(call: &Call, tensor: Tensor<D>) -> Result<Vec<Vector>> {
    if tensor.shape().num_elements() == 0 {
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(call.read(tensor)?.iter::<f64>()).as_chunks().0.to_vec())
}

fn explain(call: &Call, refusal: Refusal, cloud: i128, r: f64) -> Error {
    let limit = match refusal {
        Refusal::Flat => {
            let expected = "linearly independent periodic vectors; turn an axis off with `Cells::periodic_along`";
            return call.value_error("cells", format_args!("flat for cloud {cloud}"), expected);
        }
        Refusal::Far => format!("{} cells from a point to the origin", periodic::MAX_SHIFT),
        Refusal::Images => format!("{} images within reach of the cells", periodic::MAX_IMAGES),
        Refusal::Candidates => format!("{} pairs to measure", periodic::MAX_CANDIDATES),
    };
    Error::Limit { operation: call.operation, subject: format!("a search within {r}, at cloud {cloud},"), limit }
}

impl PeriodicGraph {
    fn new(call: &Call, x: &Clouds, found: Pairs, (own_cells, cells): (&[usize], usize)) -> Result<Self> {
        let (len, Pairs { offsets, senders, shifts }) = (found.senders.len(), found);
        call.check_positions(&"the list of shifts", &[len, 3])?;
        call.check_fits(
            &"the list of shifts",
            &[len, 3],
            call.position_dtype().size().max(x.coordinates.dtype().size()),
        )?;
        let place = (&call.site.worker, DType::I32);
        let senders = Tensor::from_data(TensorData::new(senders, [len]), place);
        let senders = Segments::from_parts(call.site.clone(), senders, x.len(), None);
        let first_edge = |cell| offsets[x.offsets[own_cells.partition_point(|&own| own < cell)] as usize];
        Ok(Self {
            edges: Edges::from_ends(senders, Segments::in_order(&offsets, call.site.clone())),
            shifts: Tensor::from_data(TensorData::new(shifts, [len, 3]), place),
            cell_offsets: (0..=cells).map(first_edge).collect(),
        })
    }

    /// `[E, 3]`: each edge's shift, which is how many times each cell vector is added to the sender's position.
    pub fn shifts(&self) -> Tensor<2, Int> {
        self.edges.senders().call("PeriodicGraph::shifts").positions(self.shifts.clone())
    }

    /// `[E, 3]`: `x[sender] + shift · cell − x[receiver]`, which is differentiable in `x` and in the cells.
    ///
    /// `x` and `cells` must have the same shapes as in the search, but their values may have changed since.
    ///
    /// # Errors
    ///
    /// Other shapes, or different dtypes or devices.
    pub fn displacements(&self, x: Tensor<2>, cells: impl Into<Cells>) -> Result<Tensor<2>> {
        let (senders, receivers, cells) = (self.edges.senders(), self.edges.receivers(), cells.into().vectors);
        let (mut call, count) = (senders.call("PeriodicGraph::displacements"), self.cell_offsets.len() - 1);
        let x = call.rows("x", x, [senders.num_slots(), 3], "point")?;
        let cells = call.rows("cells", cells, [count, 3, 3], "cell")?;
        let (x, cells) = (Tensor::<2>::from_dispatch(x), Tensor::<3>::from_dispatch(cells));
        let sent = senders.on_worker().select(x.clone(), 0)?;
        // Burn would fuse a difference of no rows with a later operation on one row, and then compute neither.
        if self.edges.is_empty() {
            return Ok(call.narrowed(sent.into_dispatch()));
        }
        let mut ways = sent - receivers.on_worker().select(x, 0)?;
        let cell_of_edge = Segments::in_order(&self.cell_offsets, call.site.clone()).on_worker();
        for axis in 0..3 {
            let vectors = cell_of_edge.select(cells.clone().narrow(1, axis, 1).reshape(Shape::new([count, 3])), 0)?;
            ways = ways + vectors * self.shifts.clone().narrow(1, axis, 1).cast(FloatDType::from(cells.dtype()));
        }
        Ok(call.narrowed(ways.into_dispatch()))
    }
}
