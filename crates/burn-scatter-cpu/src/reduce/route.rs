//! Chooses the loop of a reduction: its route, its reducer and the type that it accumulates in.

use burn_scatter_core::{Aux, Reduction, Spec};

use super::csr::{Csr, Sorted};
use super::finish::Output;
use super::reducer::{Last, Max, Min, Prod, Reducer, Sum, Ties, Winner};
use super::terms::{Gathered, Unweighted, Weigh, Weighted};
use super::{direct, sorted};
use crate::loader::Plain;
use crate::number::{Element, Holds, Number};
use crate::slabs::Rows;
use crate::values::{OutBuffer, Values, with_type};

/// Visits every slot of `out`, which is not empty.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], sorted: Option<Sorted>, out: OutBuffer, aux_values: OutBuffer) {
    let built = (sorted.is_none() && !direct::suits(spec.geometry)).then(|| crate::sort(slots, spec.geometry.slots));
    let sorted = sorted.or(built.as_ref().map(|(order, offsets)| Sorted { order, offsets }));
    with_type!(value T = src.dtype => {
        let route = match sorted {
            None => Route::Direct(slots),
            Some(sorted) => Route::Sorted(Csr { sorted, neighbors: sorted.order }, None),
        };
        choose::<T>(Rows { values: src.cast(), stride: spec.geometry.width }, route, Output::new(spec, out, aux_values))
    })
}

/// How the rows reach their slots.
pub enum Route<'a, T> {
    Direct(&'a [u32]),
    Sorted(Csr<'a>, Option<Weighted<'a, T>>),
}

pub fn choose<T: Element>(src: Rows<T>, route: Route<T>, output: Output<T>) {
    type N<T> = <T as Element>::Number;
    let run = match (output.spec.reduction, output.spec.aux) {
        // The mean of integers is exact even where their sum would wrap.
        (Reduction::Mean, _) if const { !N::<T>::IS_FLOAT } => run::<T, T::Wide, T::Wide, Sum>,
        (Reduction::Sum | Reduction::Mean, _) => run::<T, N<T>, T::Wide, Sum>,
        (Reduction::Prod, _) => run::<T, N<T>, N<T>, Prod>,
        (Reduction::Min, Aux::Arg(_)) => run::<T, N<T>, N<T>, Winner<Min>>,
        (Reduction::Max, Aux::Arg(_)) => run::<T, N<T>, N<T>, Winner<Max>>,
        (Reduction::Min, Aux::Count) => run::<T, N<T>, N<T>, Ties<Min>>,
        (Reduction::Max, Aux::Count) => run::<T, N<T>, N<T>, Ties<Max>>,
        (Reduction::Min, Aux::None) => run::<T, N<T>, N<T>, Min>,
        (Reduction::Max, Aux::None) => run::<T, N<T>, N<T>, Max>,
        (Reduction::Assign, _) => run::<T, N<T>, N<T>, Last>,
    };
    run(src, route, output)
}

/// Accumulates in `S` along the sorted route and in `D` along the direct one.
fn run<T: Element, S: Holds<T>, D: Holds<T>, R: Reducer>(src: Rows<T>, route: Route<T>, output: Output<T>) {
    match route {
        Route::Direct(slots) => direct::reduce::<T, D, R>(src.values, slots, output),
        Route::Sorted(incoming, Some(weights)) if const { S::IS_FLOAT && R::TAKES_WEIGHTS } => {
            run_sorted::<T, S, R>(src, incoming, weights, output)
        }
        Route::Sorted(_, Some(_)) => panic!("{:?} takes no weights", output.spec.reduction),
        Route::Sorted(incoming, None) => run_sorted::<T, S, R>(src, incoming, Unweighted, output),
    }
}

pub fn run_sorted<T: Element, A: Holds<T>, R: Reducer>(
    src: Rows<T>,
    incoming: Csr,
    weights: impl Weigh<A>,
    output: Output<T>,
) {
    let (rows, neighbors, offsets) = (output.spec.geometry.rows, incoming.neighbors, incoming.sorted.offsets);
    #[cfg(target_arch = "x86_64")]
    if const { T::IS_F16 } {
        use crate::loader::{F16c, WideF16c};
        if let Some(loader) = WideF16c::try_new().filter(|_| src.stride > 8) {
            return sorted::reduce::<T, A, R>(&Gathered { loader, src, rows, neighbors, weights }, offsets, output);
        }
        if let Some(loader) = F16c::try_new() {
            return sorted::reduce::<T, A, R>(&Gathered { loader, src, rows, neighbors, weights }, offsets, output);
        }
        let terms = Gathered { loader: Plain, src, rows, neighbors, weights };
        let fold = |batch: sorted::Batch, values: &mut [A], aux: &mut [u32]| {
            sorted::fold_plainly::<A, R>(&terms, batch, values, aux)
        };
        return sorted::reduce_with::<T, A, R>(&fold, offsets, output);
    }
    sorted::reduce::<T, A, R>(&Gathered { loader: Plain, src, rows, neighbors, weights }, offsets, output)
}
