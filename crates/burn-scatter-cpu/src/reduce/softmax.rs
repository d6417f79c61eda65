//! A softmax that fetches each row at random once, where a maximum and a centred sum would each do so.

use burn_scatter_core::{Curve, Dtype, Geometry};
use half::{bf16, f16};

use super::centred::CentredRows;
use super::reducer::{Max, Sum};
use super::sorted::{self, Batch};
use super::terms::{Gathered, Unweighted};
use super::{Sorted, uncentred};
use crate::centre::{Tables, centre_as};
use crate::elementary::Real;
use crate::loader::Plain;
use crate::number::{Element, Holds};
use crate::simd::vectorized;
use crate::slabs::Rows;
use crate::spread::Walk;
use crate::values::{Values, with_type};
use crate::{OutBuffer, parallel, zeros};

/// The softmax among the rows of `src` that share a slot. A slot that is all −∞ gives zeros.
pub fn softmax(geometry: Geometry, src: Values, slots: &[u32], sorted: Sorted, out: OutBuffer) {
    if out.len() == 0 {
        return;
    }
    let out = out.take::<u8>();
    let is_done = match src.dtype {
        _ if !uncentred::suits(geometry) => false,
        Dtype::F32 => uncentred::softmax::<f32>(geometry, src.cast(), slots, out),
        Dtype::F16 => uncentred::softmax::<f16>(geometry, src.cast(), slots, out),
        Dtype::Bf16 => uncentred::softmax::<bf16>(geometry, src.cast(), slots, out),
        _ => false,
    };
    if is_done {
        return;
    }
    with_type!(float T = src.dtype => {
        let [centres, factors] = summarize::<T, <T as Element>::Number>(geometry, src.cast(), sorted);
        let tables = Tables { curve: Curve::Exp, centres: &centres, shifts: None };
        centre_as::<T, _>(Walk { geometry, slots }, src.cast(), tables, Some(&factors), out.into())
    })
}

/// The maximum of each slot, and the reciprocal of its sum of exponentials.
fn summarize<T: Element, A: Real + Holds<T>>(geometry: Geometry, src: &[T], sorted: Sorted) -> [Vec<A>; 2] {
    let (Geometry { planes, slots, width, .. }, Sorted { order, offsets }) = (geometry, sorted);
    let mut tables = [(); 2].map(|()| zeros(A::ZERO, planes * slots * width));
    let rows = Gathered {
        loader: Plain,
        src: Rows { values: src, stride: width },
        rows: geometry.rows,
        neighbors: order,
        weights: Unweighted,
    };
    let fold_maxima = sorted::folder::<A, Max, _>(&rows, width);

    let (task_slots, work) = sorted::task_slots(geometry, offsets);
    let mut rest = tables.each_mut().map(Vec::as_mut_slice);
    let tasks = parallel::slot_runs(geometry, task_slots).map(|(plane, run)| {
        let parts = rest.each_mut().map(|table| table.split_off_mut(..run.len() * width).unwrap_or_default());
        (Batch { plane, first_slot: run.start, offsets: &offsets[run.start..=run.end], width }, parts)
    });
    parallel::for_each_joining(tasks, work, &|(batch, [maxima, factors])| {
        sorted::fold_batch::<A, Max>(&fold_maxima, batch, maxima, &mut []);
        let tables = Tables { curve: Curve::Exp, centres: maxima, shifts: None };
        let first_centre = (batch.plane * slots + batch.first_slot) * width;
        let centred = CentredRows { src, geometry, order, tables, first_centre };
        sorted::fold_batch::<A, Sum>(&|part, sums, _| centred.fold(part, sums), batch, factors, &mut []);
        vectorized!(for total in factors {
            *total = A::ONE / if *total < A::ONE { A::ONE } else { *total };
        })
    });
    tables
}
