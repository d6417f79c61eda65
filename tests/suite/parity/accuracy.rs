//! Values that a naive kernel gets wrong, and tensors that it would damage.

use anyhow::Result;
use approx::{assert_abs_diff_eq, assert_relative_eq};
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::skips::has;
use crate::support::{REDUCTIONS, floats, ids, read};
use crate::{Suite, tests};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        long_sums_keep_their_digits,
        integer_means_do_not_overflow,
        product_gradients_survive_underflow,
        non_finite_values_cross_the_pieces_of_a_hub,
        shared_tensors_are_left_alone,
        expanded_views_work,
        every_integer_type_indexes,
        statistics_of_extreme_slots,
        the_gradient_of_attention_keeps_its_digits_at_a_hub,
        the_gradients_of_a_softmax_cancel_at_a_hub,
    );
}

fn long_sums_keep_their_digits(_: Target, device: &Device) -> Result<()> {
    const ROWS: usize = 500_000;
    for width in [1, 4] {
        let sums = scatter_reduce(
            Tensor::<2>::full([ROWS, width], 0.1, device),
            0,
            Tensor::<1, Int>::zeros([ROWS], device),
            1,
            Reduce::Sum,
        )?;
        assert_relative_eq!(read(sums)[..], vec![0.1 * ROWS as f64; width][..], max_relative = 1e-5);
    }
    Ok(())
}

fn integer_means_do_not_overflow(_: Target, device: &Device) -> Result<()> {
    for (dtype, low, high) in [(DType::I32, i32::MIN.into(), i32::MAX.into()), (DType::I64, i64::MIN, i64::MAX)] {
        if has(device, dtype) {
            let data = TensorData::from([high, high, high - 1, low, low, low + 1]).convert_dtype(dtype);
            let (src, index) = (Tensor::<1, Int>::from_data(data, (device, dtype)), ids(&[0, 0, 0, 1, 1, 1], device));
            let prepared = Segments::new(index.clone(), 2)?.reduce(src.clone(), 0, Reduce::Mean)?;
            for means in [prepared, scatter_reduce(src, 0, index, 2, Reduce::Mean)?] {
                assert_eq!(means.try_into_vec_as::<i64>()?, [high - 1, low]);
            }
        }
    }
    Ok(())
}

fn product_gradients_survive_underflow(_: Target, device: &Device) -> Result<()> {
    let src = Tensor::<1>::from_data([1e-30, 1e-30], &device.clone().autodiff()).require_grad();
    let gradients = scatter_reduce(src.clone(), 0, ids(&[0, 0], device), 1, Reduce::Prod)?.backward();
    assert_relative_eq!(read(src.grad(&gradients).unwrap())[..], [1e-30; 2][..], epsilon = 0.0, max_relative = 1e-6);
    Ok(())
}

fn non_finite_values_cross_the_pieces_of_a_hub(_: Target, device: &Device) -> Result<()> {
    const ROWS: usize = 10_000;
    let mut values = vec![1.0; ROWS * 4];
    for (row, column, value) in
        [(4_500, 0, NAN), (9_000, 0, NAN), (70, 1, INF), (9_999, 1, INF), (5, 2, -INF), (8_200, 2, INF)]
    {
        values[row * 4 + column] = value;
    }
    (0..ROWS).for_each(|row| values[row * 4 + 3] = -INF);
    let (src, hub) = (floats(values, [ROWS, 4], DType::F32, device), Segments::from_offsets(&[0, ROWS], device)?);
    let expected = [
        [NAN, INF, NAN, -INF],
        [NAN, INF, NAN, -INF],
        [NAN, INF, -INF, INF],
        [NAN, 1.0, -INF, -INF],
        [NAN, INF, INF, -INF],
        [1.0, INF, 1.0, -INF],
    ];
    for (reduce, expected) in REDUCTIONS.into_iter().zip(expected) {
        assert_eq!(format!("{:?}", read(hub.reduce(src.clone(), 0, reduce)?)), format!("{expected:?}"), "{reduce:?}");
    }
    assert_eq!(read(hub.arg(src.clone(), 0, Extremum::Max)?.1), [4_500.0, 70.0, 8_200.0, 0.0]);
    assert_eq!(read(hub.arg(src, 0, Extremum::Min)?.1), [4_500.0, 0.0, 5.0, 0.0]);
    Ok(())
}

fn shared_tensors_are_left_alone(_: Target, device: &Device) -> Result<()> {
    let whole = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], device);
    let (part, index) = (whole.clone().narrow(0, 1, 2), ids(&[1, 1], device));
    assert_eq!(read(index_add(part.clone(), 0, index.clone(), part.clone(), 1.0)?), [3.0, 4.0, 13.0, 16.0]);
    assert_eq!(read(update_scalar_in_rows(part.clone(), index)?), [3.0, 3.0, 5.0, 5.0]);
    assert_eq!(read(update_scalar_in_rows(whole.clone(), ids(&[0, 0, 0], device))?), [0.0, 2.0, 2.0, 4.0, 4.0, 6.0]);
    assert_eq!(read(part), [3.0, 4.0, 5.0, 6.0]);
    assert_eq!(read(whole), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    Ok(())
}

fn expanded_views_work(_: Target, device: &Device) -> Result<()> {
    let rows = |count: usize| Tensor::<2>::from_data([[1.0, 2.0]], device).expand([count, 2]);
    let index = ids(&[2, 2, 0, 2], device).reshape([4, 1]).expand([4, 2]);
    let sums = scatter_reduce_into(rows(3), 0, index, rows(4), Reduce::Sum, Base::Include)?;
    assert_eq!(read(sums), [2.0, 4.0, 1.0, 2.0, 4.0, 8.0]);
    assert_eq!(read(update_scalar_in_rows(rows(2), ids(&[0, 1], device))?), [0.0, 2.0, 1.0, 1.0]);
    Ok(())
}

fn every_integer_type_indexes(_: Target, device: &Device) -> Result<()> {
    let indices = [
        TensorData::from([100i8, 0, -1]),
        TensorData::from([100i16, 0, -1]),
        TensorData::from([100i32, 0, -1]),
        TensorData::from([100i64, 0, -1]),
        TensorData::from([100u8, 0, u8::MAX]),
        TensorData::from([100u16, 0, u16::MAX]),
        TensorData::from([100u32, 0, u32::MAX]),
        TensorData::from([100u64, 0, u64::MAX]),
    ];
    for data in indices.into_iter().filter(|data| has(device, data.dtype())) {
        let dtype = data.dtype();
        let labels = Tensor::<1, Int>::from_data(data, (device, dtype));
        let x = Tensor::<1, Int>::arange(1..901, device).float().reshape([3, 300]);
        assert_eq!(read(select_scalar_from_rows(x.clone(), labels.clone())?), [101.0, 301.0, 0.0], "{dtype:?}");
        assert_eq!(read(index_select(x.narrow(0, 0, 1), 1, labels.narrow(0, 0, 2))?), [101.0, 1.0], "{dtype:?}");
    }
    Ok(())
}

fn statistics_of_extreme_slots(_: Target, device: &Device) -> Result<()> {
    for dtype in [DType::F32, DType::F64].into_iter().filter(|&dtype| has(device, dtype)) {
        let slots = Segments::new(ids(&[0, 0, 1, 1, 2, 2], device), 4)?;
        let src = floats(vec![INF, 1.0, -INF, 2.0, NAN, 0.0], [6], dtype, device);
        let text = |tensor| format!("{:?}", read::<1, _>(tensor));
        assert_eq!(text(slots.softmax(src.clone(), 0)?), "[1.0, 0.0, 0.0, 1.0, NaN, NaN]");
        assert_eq!(text(slots.logsumexp(src, 0)?), "[inf, 2.0, NaN, -inf]");

        let lowest = floats(vec![if dtype == DType::F64 { -1e300 } else { -3e38 }; 6], [6], dtype, device);
        assert_eq!(read(slots.softmax(lowest, 0)?), [0.5; 6]);

        let equal = floats(vec![2.0; 6], [6], dtype, &device.clone().autodiff()).require_grad();
        let gradients = slots.var(equal.clone(), 0, 0)?.mul(floats(vec![INF; 4], [4], dtype, device)).backward();
        assert_eq!(equal.grad(&gradients).map(read), Some(vec![0.0; 6]));

        const ROWS: usize = 200_000;
        let one_slot = Segments::from_offsets(&[0, ROWS], device)?;
        let of = |value: fn(usize) -> f64| floats((0..ROWS).map(value).collect(), [ROWS], dtype, device);
        assert_eq!(read(one_slot.std(of(|_| 1e6 + 0.1), 0, 1)?), [0.0]);
        assert_relative_eq!(read(one_slot.var(of(|row| 1e7 + (row % 2) as f64), 0, 0)?)[0], 0.25, max_relative = 1e-6);
        assert_eq!(read(one_slot.var(of(|row| row as f64), 0, usize::MAX)?), [0.0]);
    }
    Ok(())
}

/// The edges into one receiver. A few senders repeat the same terms, so the rounding errors of a running sum all point
/// one way.
fn hubs() -> impl Iterator<Item = (Random, Vec<usize>)> {
    let of_len = |(seed, len)| {
        let mut random = Random::new(seed);
        let senders = random.slots(len, 3, 0);
        (random, senders)
    };
    (1..).zip([120, 250, 500, 700, 900, 1_000, 3_000].repeat(3)).map(of_len)
}

fn heads(random: &mut Random, rows: usize, dtype: DType, device: &Device) -> Tensor<3> {
    floats(random.multiples(rows * 16, 2048, 1.0 / 1024.0), [rows, 2, 8], dtype, &device.clone().autodiff())
}

fn the_gradient_of_attention_keeps_its_digits_at_a_hub(_: Target, device: &Device) -> Result<()> {
    let of_query = |dtype, device: &Device| -> Result<Vec<f64>> {
        let mut gradients = Vec::new();
        for (mut random, senders) in hubs() {
            let edges = Edges::from_offsets(
                &[0, senders.len()],
                &Vec::from_iter(senders.iter().map(|&it| it as u32)),
                3,
                device,
            )?;
            let [query, key, value, upstream] = [1, 3, 3, 1].map(|rows| heads(&mut random, rows, dtype, device));
            let query = query.require_grad();
            let out = edges.attend(query.clone(), key, value, Attention::dot(1.0))?;
            gradients.extend(read(query.grad(&(out * upstream).backward()).unwrap()));
        }
        Ok(gradients)
    };
    assert_abs_diff_eq!(of_query(DType::F32, device)?[..], of_query(DType::F64, &Device::flex())?[..], epsilon = 1e-5);
    Ok(())
}

fn the_gradients_of_a_softmax_cancel_at_a_hub(_: Target, device: &Device) -> Result<()> {
    for (mut random, senders) in hubs() {
        let mut by_sender = || heads(&mut random, 3, DType::F32, device).select(0, ids(&senders, device)).detach();
        let (scores, upstream) = (by_sender().require_grad(), by_sender());
        let weights = Segments::from_offsets(&[0, senders.len()], device)?.softmax(scores.clone(), 0)?;
        let gradients = read(scores.grad(&(weights * upstream).backward()).unwrap());
        for column in 0..16 {
            assert_abs_diff_eq!(gradients.iter().skip(column).step_by(16).sum::<f64>(), 0.0, epsilon = 1.5e-6);
        }
    }
    Ok(())
}
