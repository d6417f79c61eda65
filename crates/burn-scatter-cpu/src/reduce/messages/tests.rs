use burn_scatter_core::{Aux, Dtype};
use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;

use super::*;
use crate::fixtures::{EDGES, Graph, NODES, SHAPES, caches, numbers};

fn geometry(width: usize) -> Geometry {
    Geometry { planes: 1, rows: NODES, slots: NODES, width }
}

/// As words, so that any type is aligned.
fn stored(values: &[f32], dtype: Dtype) -> Vec<u64> {
    match dtype {
        Dtype::F16 => bytemuck::pod_collect_to_vec(&Vec::from_iter(values.iter().copied().map(f16::from_f32))),
        Dtype::F64 => values.iter().map(|&value| f64::from(value).to_bits()).collect(),
        _ => bytemuck::pod_collect_to_vec(values),
    }
}

#[test]
fn slabs_change_no_bit_of_a_message() {
    let graph = Graph::new();
    let reductions = [(Reduction::Sum, Aux::None), (Reduction::Mean, Aux::None), (Reduction::Max, Aux::Count)];
    for ([heads, head_width], (reduction, aux)) in SHAPES.into_iter().flat_map(|it| reductions.map(|how| (it, how))) {
        let (width, len) = (heads * head_width, NODES * heads * head_width);
        let spec = Spec { reduction, aux, ..Spec::sum(geometry(width)) };
        for (dtype, size) in [(Dtype::F32, 4), (Dtype::F16, 2), (Dtype::F64, 8)] {
            let (x, weights) = (stored(&numbers(1, len), dtype), stored(&numbers(2, EDGES * heads), dtype));
            let [x, values] = [&x, &weights].map(|words| Values { dtype, bytes: cast_slice(words) });
            for weights in [None, Some(Weights { values, heads })] {
                let [whole, by_slab] = caches(1).map(|cache| {
                    let counted = if matches!(aux, Aux::Count) { len } else { 0 };
                    let mut outs = [len * size, counted * size_of::<u32>()].map(Block::stale);
                    propagate_in(
                        cache,
                        spec,
                        x,
                        (graph.incoming(), weights),
                        outs.each_mut().map(|it| it[..].as_mut().into()),
                    );
                    outs.map(|out| out.to_vec())
                });
                assert!(whole == by_slab, "{reduction:?} of {heads} heads of {head_width} in {dtype:?}");
            }
        }
    }
}

#[test]
fn slabs_change_no_bit_of_an_extremum_s_gradient() {
    let graph = Graph::new();
    for [heads, head_width] in SHAPES {
        let width = heads * head_width;
        // Few values, so that many messages equal their extremum.
        let signs = |seed, len| Vec::from_iter(numbers(seed, len).into_iter().map(f32::signum));
        let (x, extrema, shares) = (signs(1, NODES * width), signs(2, NODES * width), numbers(3, NODES * width));
        let weights = signs(4, EDGES * heads);
        let values = Values { dtype: Dtype::F32, bytes: cast_slice(&weights) };
        for weights in [None, Some(Weights { values, heads })] {
            let [whole, by_slab] = caches(2).map(|cache| {
                let mut out = vec![f32::NAN; NODES * width];
                let edges = (graph.incoming(), weights);
                pass_back(cache, geometry(width), [&x, &extrema, &shares], edges, cast_slice_mut(&mut out).into());
                out
            });
            assert!(whole == by_slab && whole.iter().any(|&sum| sum != 0.0), "{heads} heads of {head_width}");
        }
    }
}
