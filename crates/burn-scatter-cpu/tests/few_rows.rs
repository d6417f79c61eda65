//! A few rows into a large base, which take a route of their own. As a unit test this would compile every reducing
//! loop a second time.

use burn_scatter_core::{Base, Dtype, Geometry, Spec};
use burn_scatter_cpu::{OutBuffer, Sorted, Values, reduce, sort};
use half::f16;

fn agrees_with_the_sorted_route<T: bytemuck::Pod>(dtype: Dtype, value: fn(f32) -> T) {
    // Ten slots for each row, where the route asks for more than eight.
    let geometry = Geometry { planes: 2, rows: 300, slots: 3000, width: 19 };
    let slots: Vec<_> = (0..300u32).map(|row| row.pow(3) % 2999 / (1 + row % 2 * 50)).collect();
    let values = |len: usize| -> Vec<_> {
        (0..2 * len * 19).map(|at| value(if at % 5 == 0 { -0.0 } else { (at as f32).sin() * 100.0 })).collect()
    };
    let (src, (order, offsets)) = (values(300), sort(&slots, 3000));
    for scale in [1.0, -3.0] {
        let spec = Spec { base: Base::Included, scale, ..Spec::sum(geometry) };
        let [few, sorted] = [None, Some(Sorted { order: &order, offsets: &offsets })].map(|sorted| {
            let (src, mut base) = (Values { dtype, bytes: bytemuck::cast_slice(&src) }, values(3000));
            let out = bytemuck::cast_slice_mut::<T, u8>(&mut base);
            reduce(spec, src, &slots, sorted, OutBuffer::from(&mut *out), OutBuffer::none());
            out.to_vec()
        });
        assert!(few == sorted, "{dtype:?} times {scale}");
    }
}

#[test]
fn sums_have_the_bits_of_the_sorted_route() {
    agrees_with_the_sorted_route(Dtype::F32, |value| value);
    agrees_with_the_sorted_route(Dtype::F16, f16::from_f32);
    agrees_with_the_sorted_route(Dtype::I32, |value| (value * 2e7) as i32);
}
