//! Reductions of rows into slots: the scatter family and message passing.

mod centred;
mod csr;
mod direct;
mod few;
mod finish;
mod reducer;
mod softmax;
mod sorted;
mod terms;
mod uncentred;

use burn_scatter_core::{Aux, Dtype, Geometry, Reduction, Spec};

use crate::OutBuffer;
use crate::loader::Plain;
use crate::number::{Element, Holds, Number};
use crate::values::{Values, with_type};
pub use centred::centred_reduce;
pub use csr::{Csr, Sorted, Weights};
use finish::Output;
use reducer::{Last, Max, Min, Prod, Reducer, Sum, Ties, Winner};
pub use softmax::softmax;
use terms::{GatedRows, Gathered, NarrowHeads, Unweighted, Weigh, Weighted};

/// Reduces row `r` of `src` into slot `slots[r]` of `out`, which holds the base if there is one.
/// `aux_values` holds a u32 for each element of `out` if `spec` asks for an aux.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], sorted: Option<Sorted>, out: OutBuffer, aux_values: OutBuffer) {
    if out.len() == 0 {
        return;
    }
    if sorted.is_none() && few::suits(spec) {
        return few::reduce(spec, src, slots, out.take());
    }
    let built;
    let sorted = match sorted {
        None if !direct::suits(spec.geometry) => {
            built = crate::sort(slots, spec.geometry.slots);
            Some(Sorted { order: &built.0, offsets: &built.1 })
        }
        given => given,
    };
    let rows = match sorted {
        None => Route::Direct(slots),
        Some(sorted) => Route::Sorted(Csr { sorted, neighbors: sorted.order }, None),
    };
    with_type!(value T = src.dtype => choose::<T>(src.cast(), rows, Output::new(spec, out, aux_values)))
}

/// Reduces, into each slot of `out`, the weighted rows of `x` that its edges come from.
pub fn propagate(
    spec: Spec,
    x: Values,
    incoming: Csr,
    weights: Option<Weights>,
    out: OutBuffer,
    aux_values: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    let output = |out, aux_values| Output::<f32>::new(spec, out, aux_values);
    // Attention is mostly this.
    if let (Some(weights), Dtype::F32, Reduction::Sum) =
        (weights.filter(|weights| weights.heads > 1), x.dtype, spec.reduction)
    {
        let (x, typed) = (x.cast::<f32>(), Weighted::<f32>::new(weights, incoming));
        match spec.geometry.width / weights.heads {
            8 => return run_sorted::<f32, f32, Sum>(x, incoming, NarrowHeads::<_, 8>(typed), output(out, aux_values)),
            16 => {
                return run_sorted::<f32, f32, Sum>(x, incoming, NarrowHeads::<_, 16>(typed), output(out, aux_values));
            }
            _ => {}
        }
    }
    let rows = Route::Sorted(incoming, weights);
    with_type!(float T = x.dtype => choose::<T>(x.cast(), rows, Output::new(spec, out, aux_values)))
}

/// The gradient of a minimum or maximum [`propagate`] for `x`: each sender sums the weighted
/// `shares` of the receivers whose `extrema` its message equals. `geometry` has the receivers as
/// rows and the senders as slots.
pub fn extremum_gradient(
    geometry: Geometry,
    [x, extrema, shares]: [Values; 3],
    outgoing: Csr,
    weights: Option<Weights>,
    out: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = x.dtype => {
        let output = Output::<T>::new(Spec::sum(geometry), out, OutBuffer::none());
        let (x, extrema, shares) = (x.cast::<T>(), extrema.cast(), shares.cast());
        let (width, neighbors, offsets) = (geometry.width, outgoing.neighbors, outgoing.sorted.offsets);
        match weights.map(|weights| Weighted::<T>::new(weights, outgoing)) {
            Some(weights) => {
                sorted::reduce::<T, T, Sum>(&GatedRows { x, extrema, shares, width, neighbors, weights }, offsets, output)
            }
            None => {
                let terms = GatedRows { x, extrema, shares, width, neighbors, weights: Unweighted };
                sorted::reduce::<T, T, Sum>(&terms, offsets, output)
            }
        }
    })
}

/// How the rows reach their slots.
enum Route<'a> {
    Direct(&'a [u32]),
    Sorted(Csr<'a>, Option<Weights<'a>>),
}

fn choose<T: Element>(src: &[T], route: Route, output: Output<T>) {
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
fn run<T: Element, S: Holds<T>, D: Holds<T>, R: Reducer>(src: &[T], route: Route, output: Output<T>) {
    match route {
        Route::Direct(slots) => direct::reduce::<T, D, R>(src, slots, output),
        Route::Sorted(incoming, Some(weights)) if const { S::IS_FLOAT && R::TAKES_WEIGHTS } => {
            run_sorted::<T, S, R>(src, incoming, Weighted::<T>::new(weights, incoming), output)
        }
        Route::Sorted(_, Some(_)) => panic!("{:?} takes no weights", output.spec.reduction),
        Route::Sorted(incoming, None) => run_sorted::<T, S, R>(src, incoming, Unweighted, output),
    }
}

fn run_sorted<T: Element, A: Holds<T>, R: Reducer>(
    src: &[T],
    incoming: Csr,
    weights: impl Weigh<A>,
    output: Output<T>,
) {
    let (geometry, neighbors, offsets) = (output.spec.geometry, incoming.neighbors, incoming.sorted.offsets);
    #[cfg(target_arch = "x86_64")]
    if const { T::IS_F16 } {
        use crate::loader::{F16c, WideF16c};
        if let Some(loader) = WideF16c::try_new().filter(|_| geometry.width > 8) {
            return sorted::reduce::<T, A, R>(&Gathered { loader, src, geometry, neighbors, weights }, offsets, output);
        }
        if let Some(loader) = F16c::try_new() {
            return sorted::reduce::<T, A, R>(&Gathered { loader, src, geometry, neighbors, weights }, offsets, output);
        }
        let rows = Gathered { loader: Plain, src, geometry, neighbors, weights };
        let fold = |batch: sorted::Batch, values: &mut [A], aux: &mut [u32]| {
            sorted::fold_plainly::<A, R>(&rows, batch, values, aux)
        };
        return sorted::reduce_with::<T, A, R>(&fold, offsets, output);
    }
    sorted::reduce::<T, A, R>(&Gathered { loader: Plain, src, geometry, neighbors, weights }, offsets, output)
}
