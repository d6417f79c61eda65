//! Lends sorted rows and edges to the CubeCL kernels.

use burn_cubecl::tensor::CubeTensor;
use burn_scatter_cube::{self as cube, CsrSource, Shaping};

use crate::primitives::{All, Csr, Sorted};

pub type Tensors = All<CubeTensor>;

pub fn in_order(sorted: &Sorted<Tensors>) -> cube::Csr<'_> {
    cube::Csr { order: &sorted.order, offsets: &sorted.offsets, neighbors: &sorted.order }
}

pub fn along(edges: &Csr<Tensors>) -> cube::Csr<'_> {
    cube::Csr { neighbors: &edges.neighbors, ..in_order(&edges.sorted) }
}

pub fn rows<'a>(src: &'a CubeTensor, sorted: &'a Sorted<Tensors>) -> CsrSource<'a> {
    CsrSource { src, csr: in_order(sorted), weights: None, shaping: Shaping::None }
}

pub fn messages<'a>(src: &'a CubeTensor, edges: &'a Csr<Tensors>, weights: Option<&'a CubeTensor>) -> CsrSource<'a> {
    CsrSource { src, csr: along(edges), weights, shaping: Shaping::None }
}
