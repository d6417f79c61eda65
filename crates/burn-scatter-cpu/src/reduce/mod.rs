//! Reductions of rows into slots: the scatter family and message passing.

mod centred;
mod direct;
mod few;
mod finish;
mod reducer;
mod softmax;
mod sorted;
mod spec;
mod terms;
mod uncentred;

use crate::Room;
use crate::loader::Plain;
use crate::number::{Element, Holds, Number};
use crate::values::{Dtype, Values, with_type};
pub use centred::centred_reduce;
use finish::Output;
use reducer::{Last, Max, Min, Prod, Reducer, Sum, Ties, Winner};
pub use softmax::softmax;
pub use spec::{Adjacency, Axis, Base, Geometry, Note, Reduction, Sorted, Spec, Weights};
use terms::{GatedRows, NarrowHeads, Rows, Unweighted, Weigh, Weighted};

/// Reduces row `r` of `src` into slot `slots[r]` of `out`, which holds the base if there is one.
/// `notes` holds a u32 for each element of `out` if `spec` asks for a note.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], sorted: Option<Sorted>, out: Room, notes: Room) {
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
        Some(sorted) => Route::Sorted(Adjacency { sorted, peers: sorted.order }, None),
    };
    with_type!(value T = src.dtype => choose::<T>(src.cast(), rows, Output::new(spec, out, notes)))
}

/// Reduces, into each slot of `out`, the weighted rows of `x` that its edges come from.
pub fn propagate(spec: Spec, x: Values, incoming: Adjacency, weights: Option<Weights>, out: Room, notes: Room) {
    if out.len() == 0 {
        return;
    }
    let output = |out, notes| Output::<f32>::new(spec, out, notes);
    // Attention is mostly this.
    if let (Some(weights), Dtype::F32, Reduction::Sum) =
        (weights.filter(|weights| weights.heads > 1), x.dtype, spec.reduction)
    {
        let (x, typed) = (x.cast::<f32>(), Weighted::<f32>::new(weights, incoming));
        match spec.geometry.width / weights.heads {
            8 => return run_sorted::<f32, f32, Sum>(x, incoming, NarrowHeads::<_, 8>(typed), output(out, notes)),
            16 => return run_sorted::<f32, f32, Sum>(x, incoming, NarrowHeads::<_, 16>(typed), output(out, notes)),
            _ => {}
        }
    }
    let rows = Route::Sorted(incoming, weights);
    with_type!(float T = x.dtype => choose::<T>(x.cast(), rows, Output::new(spec, out, notes)))
}

/// The gradient of a minimum or maximum [`propagate`] for `x`: each sender sums the weighted
/// `shares` of the receivers whose `extrema` its message equals. `geometry` has the receivers as
/// rows and the senders as slots.
pub fn extremum_gradient(
    geometry: Geometry,
    [x, extrema, shares]: [Values; 3],
    outgoing: Adjacency,
    weights: Option<Weights>,
    out: Room,
) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = x.dtype => {
        let output = Output::<T>::new(Spec::sum(geometry), out, Room::none());
        let (x, extrema, shares) = (x.cast::<T>(), extrema.cast(), shares.cast());
        let (width, peers, offsets) = (geometry.width, outgoing.peers, outgoing.sorted.offsets);
        match weights.map(|weights| Weighted::<T>::new(weights, outgoing)) {
            Some(weights) => {
                sorted::reduce::<T, T, Sum>(&GatedRows { x, extrema, shares, width, peers, weights }, offsets, output)
            }
            None => {
                let terms = GatedRows { x, extrema, shares, width, peers, weights: Unweighted };
                sorted::reduce::<T, T, Sum>(&terms, offsets, output)
            }
        }
    })
}

/// How the rows reach their slots.
enum Route<'a> {
    Direct(&'a [u32]),
    Sorted(Adjacency<'a>, Option<Weights<'a>>),
}

fn choose<T: Element>(src: &[T], route: Route, output: Output<T>) {
    type N<T> = <T as Element>::Number;
    let run = match (output.spec.reduction, output.spec.note) {
        // The mean of integers is exact even where their sum would wrap.
        (Reduction::Mean, _) if const { !N::<T>::IS_FLOAT } => run::<T, T::Wide, T::Wide, Sum>,
        (Reduction::Sum | Reduction::Mean, _) => run::<T, N<T>, T::Wide, Sum>,
        (Reduction::Prod, _) => run::<T, N<T>, N<T>, Prod>,
        (Reduction::Min, Note::Winner(_)) => run::<T, N<T>, N<T>, Winner<Min>>,
        (Reduction::Max, Note::Winner(_)) => run::<T, N<T>, N<T>, Winner<Max>>,
        (Reduction::Min, Note::Sharers) => run::<T, N<T>, N<T>, Ties<Min>>,
        (Reduction::Max, Note::Sharers) => run::<T, N<T>, N<T>, Ties<Max>>,
        (Reduction::Min, Note::None) => run::<T, N<T>, N<T>, Min>,
        (Reduction::Max, Note::None) => run::<T, N<T>, N<T>, Max>,
        (Reduction::Assign, _) => run::<T, N<T>, N<T>, Last>,
    };
    run(src, route, output)
}

/// Accumulates in `S` along the sorted route and in `D` along the direct one.
fn run<T: Element, S: Holds<T>, D: Holds<T>, R: Reducer>(src: &[T], route: Route, output: Output<T>) {
    match route {
        Route::Direct(slots) => direct::reduce::<T, D, R>(src, slots, output),
        Route::Sorted(incoming, Some(weights)) if const { S::IS_FLOAT } => {
            run_sorted::<T, S, R>(src, incoming, Weighted::<T>::new(weights, incoming), output)
        }
        Route::Sorted(incoming, _) => run_sorted::<T, S, R>(src, incoming, Unweighted, output),
    }
}

fn run_sorted<T: Element, A: Holds<T>, R: Reducer>(
    src: &[T],
    incoming: Adjacency,
    weights: impl Weigh<A>,
    output: Output<T>,
) {
    let (geometry, peers, offsets) = (output.spec.geometry, incoming.peers, incoming.sorted.offsets);
    #[cfg(target_arch = "x86_64")]
    if const { T::IS_F16 } {
        use crate::loader::{F16c, WideF16c};
        if let Some(loader) = WideF16c::try_new().filter(|_| geometry.width > 8) {
            return sorted::reduce::<T, A, R>(&Rows { loader, src, geometry, peers, weights }, offsets, output);
        }
        if let Some(loader) = F16c::try_new() {
            return sorted::reduce::<T, A, R>(&Rows { loader, src, geometry, peers, weights }, offsets, output);
        }
    }
    sorted::reduce::<T, A, R>(&Rows { loader: Plain, src, geometry, peers, weights }, offsets, output)
}
