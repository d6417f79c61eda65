//! What works on all rows of a segment together: attention, padding and the top K. And interpolation within clouds.

use anyhow::Result;
use burn::tensor::activation::softmax;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::dense::{assert_near, with_gradients};
use crate::support::{float_dtypes, floats, ids, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        attention_follows_its_formula_in_each_dtype,
        attention_takes_huge_scores_and_keeps_nan_to_its_segment,
        attention_has_gradients_at_huge_scores,
        attention_shows_scores_that_overflow,
        padding_goes_there_and_back,
        the_top_k_are_the_highest_and_ties_go_to_the_lowest_row,
        interpolation_follows_its_formula,
        empty_inputs_give_empty_outputs,
        misfits_are_refused,
    );
    // The other targets take the same kernel or the same steps.
    suite.only(
        |target| matches!(target, Target::Flex | Target::Wgpu),
        |suite| tests!(suite, attention_spans_several_tiles, attention_keeps_many_small_weights),
    );
}

/// `widths` are those of a head's keys and of its values.
fn check_attention(index: &[usize], heads: usize, widths: [usize; 2], dtype: DType, device: &Device) -> Result<()> {
    let (rows, count) = (index.len(), index.iter().max().map_or(0, |last| last + 2));
    let shapes = [widths[0], widths[0], widths[1]].map(|width| [rows, heads * width]);
    let by_head =
        |inputs: Vec<Tensor<2>>| [0, 1, 2].map(|at| inputs[at].clone().reshape([rows, heads, shapes[at][1] / heads]));
    let ours = with_gradients(&shapes, dtype, device, |inputs| {
        let [query, key, value] = by_head(inputs);
        Ok(Segments::new(ids(index, device), count)?.attend(query, key, value)?.flatten(1, 2))
    })?;
    let expected = with_gradients(&shapes, DType::F64, &Device::flex(), |inputs| {
        let ([query, key, value], index) = (by_head(inputs).map(|it| it.swap_dims(0, 1)), ids(index, &Device::flex()));
        let are_apart =
            index.clone().reshape([1, rows, 1]).not_equal(index.reshape([1, 1, rows])).expand([heads, rows, rows]);
        let scores = (query * (widths[0] as f64).sqrt().recip()).matmul(key.transpose()).mask_fill(are_apart, -1e9);
        Ok(softmax(scores, 2).matmul(value).swap_dims(0, 1).flatten(1, 2))
    })?;
    assert_near(&ours, &expected, dtype, &format!("{rows} rows"));
    Ok(())
}

fn attention_follows_its_formula_in_each_dtype(_: Target, device: &Device) -> Result<()> {
    let unsorted = [3, 0, 3, 3, 5, 0, 3, 1, 3, 0, 3, 3, 3, 0, 0, 0];
    float_dtypes(device).into_iter().try_for_each(|dtype| check_attention(&unsorted, 2, [3, 5], dtype, device))?;
    check_attention(&unsorted, 3, [8, 4], DType::F32, device)?;
    check_attention(&[0, 0, 0, 1, 1, 1], 1, [1, 1], DType::F32, device)
}

/// The steps cut a segment after 1,024 rows, and the CPU's backward pass after 2,047. A GPU takes the steps for narrow heads.
fn attention_spans_several_tiles(target: Target, device: &Device) -> Result<()> {
    let sized = |sizes: &[usize]| Vec::from_iter(sizes.iter().enumerate().flat_map(|(at, &size)| vec![at; size]));
    if target == Target::Flex {
        check_attention(&sized(&[2_051]), 1, [2, 1], DType::F32, device)?;
        check_attention(&Random::new(1).slots(400, 2, 0), 3, [17, 20], DType::F32, device)?;
    } else {
        check_attention(&sized(&[3, 1_027]), 1, [3, 1], DType::F32, device)?;
        check_attention(&Random::new(1).slots(400, 2, 0), 3, [64, 20], DType::F32, device)?;
    }
    check_attention(
        &sized(&[3, 1_027]),
        1,
        [2, 1],
        if target == Target::Flex { DType::F64 } else { DType::F32 },
        device,
    )
}

fn attention_takes_huge_scores_and_keeps_nan_to_its_segment(_: Target, device: &Device) -> Result<()> {
    let column = |values: [f64; 5]| floats(values.into(), [5, 1, 1], DType::F32, &device.clone().autodiff());
    let (query, value) = (column([1e4, -1e4, 1e4, 1.0, 1.0]), column([1.0, 2.0, 3.0, 4.0, f64::NAN]).require_grad());
    let out = Segments::from_offsets(&[0, 3, 5], device)?.attend(
        query,
        column([-1e4, -2e4, -3e4, 0.0, 0.0]),
        value.clone(),
    )?;
    assert_eq!(format!("{:?}", read(out.clone())), "[1.0, 3.0, 1.0, NaN, NaN]");
    assert_eq!(read(value.grad(&out.backward()).expect("it is tracked")), [2.0, 0.0, 1.0, 1.0, 1.0]);
    Ok(())
}

/// One head whose rows repeat each of these values. A GPU's kernel takes values of width 4.
fn repeated(values: &[f64], width: usize, device: &Device) -> Tensor<3> {
    let elements = values.iter().flat_map(|&value| vec![value; width]).collect();
    floats(elements, [values.len(), 1, width], DType::F32, &device.clone().autodiff())
}

fn first_column(rows: Tensor<3>) -> Vec<f64> {
    read(rows.narrow(2, 0, 1))
}

/// Products that are not exact, at a size where the rounding of one is beyond the range of the exponential.
fn attention_has_gradients_at_huge_scores(_: Target, device: &Device) -> Result<()> {
    for width in [1, 3, 8] {
        let [query, key] = [[1.1e7, -1.3e7, 1.7e7], [1.9e7, -2.3e7, 0.7e7]].map(|rows| repeated(&rows, width, device));
        let value = repeated(&[1.0, 2.0, 3.0], 4, device).require_grad();
        let out = Segments::from_offsets(&[0, 3], device)?.attend(query, key, value.clone())?;
        let gradient = value.grad(&out.clone().backward()).expect("it is tracked");
        assert_eq!([out, gradient].map(first_column), [[1.0, 2.0, 1.0], [2.0, 1.0, 0.0]], "a width of {width}");
    }
    Ok(())
}

fn attention_shows_scores_that_overflow(_: Target, device: &Device) -> Result<()> {
    let [query, key] = [[1e20; 6], [1e20, 2e20, -1e20, 1.0, 1.0, f64::NAN]].map(|rows| repeated(&rows, 1, device));
    let value = repeated(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 4, device);
    let out = Segments::from_offsets(&[0, 2, 4, 6], device)?.attend(query, key, value)?;
    assert_eq!(format!("{:?}", first_column(out)), "[NaN, NaN, 4.0, 4.0, NaN, NaN]");
    Ok(())
}

/// Each weight after the first is under half of the sum's last digit.
fn attention_keeps_many_small_weights(_: Target, device: &Device) -> Result<()> {
    const ROWS: usize = 4_096;
    let first_alone = |value: f64| Vec::from_iter((0..ROWS).map(|row| if row == 0 { value } else { 0.0 }));
    let (query, key) = (repeated(&[1.0; ROWS], 1, device), repeated(&first_alone(16.75), 1, device));
    let out = Segments::from_offsets(&[0, ROWS], device)?.attend(query, key, repeated(&first_alone(1.0), 4, device))?;
    let expected = 1.0 / (1.0 + (ROWS - 1) as f64 * f64::exp(-16.75));
    approx::assert_abs_diff_eq!(first_column(out)[0], expected, epsilon = 2e-5);
    Ok(())
}

fn padding_goes_there_and_back(_: Target, device: &Device) -> Result<()> {
    let padding = Segments::new(ids(&[2, 0, 2], device), 3)?.padding(Some(3))?;
    let rows = floats(vec![1.0, 2.0, 3.0], [3, 1], DType::F32, &device.clone().autodiff()).require_grad();
    let batch = padding.pad(rows.clone())?;
    assert_eq!(read(batch.clone()), [2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 3.0, 0.0]);
    assert_eq!(read(padding.mask().int()), [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
    let back = padding.unpad(batch * floats((1..10).map(f64::from).collect(), [3, 3, 1], DType::F32, device))?;
    assert_eq!(
        [read(back.clone()), read(rows.grad(&back.backward()).expect("it is tracked"))],
        [[7.0, 2.0, 24.0], [7.0, 1.0, 8.0]]
    );
    let whole: Tensor<2, Int> = ids(&[4, 5, 6], device).unsqueeze_dim(1);
    assert_eq!(read(padding.unpad(padding.pad(whole)?)?), [4.0, 5.0, 6.0]);
    Ok(())
}

fn the_top_k_are_the_highest_and_ties_go_to_the_lowest_row(_: Target, device: &Device) -> Result<()> {
    let segments = Segments::new(ids(&[2, 0, 2, 2, 0, 2, 3, 2], device), 4)?;
    let scores = [-0.0, f64::NEG_INFINITY, 0.0, 7.0, 1.0, -2.0, 5.0, 0.0];
    for (sample, rows, owners) in [
        (Sample::Count(2), &[4, 1, 3, 0, 6][..], &[0, 0, 2, 2, 3][..]),
        (Sample::Ratio(0.5), &[4, 3, 0, 2, 6], &[0, 2, 2, 2, 3]),
        (Sample::Count(9), &[4, 1, 3, 0, 2, 7, 5, 6], &[0, 0, 2, 2, 2, 2, 2, 3]),
    ] {
        let leaf = floats(scores.into(), [8], DType::F32, &device.clone().autodiff()).require_grad();
        let picks = segments.top_k(leaf.clone(), sample)?;
        assert_eq!(
            [read(picks.rows.index()), read(picks.segments.index())],
            [rows, owners].map(|it| read(ids(it, device)))
        );
        assert_eq!(read(picks.scores.clone()), Vec::from_iter(rows.iter().map(|&row| scores[row])));
        let gradient = read(leaf.grad(&picks.scores.backward()).expect("it is tracked"));
        assert_eq!(gradient, Vec::from_iter((0..8).map(|row| f64::from(rows.contains(&row)))));
    }
    Ok(())
}

fn interpolation_follows_its_formula(_: Target, device: &Device) -> Result<()> {
    // No cloud has more than `k` points, so each query takes all of its own.
    let (queries, points, shapes) = ([0, 0, 1, 1], [0, 0, 0, 1, 1], [[4, 2], [5, 2], [5, 3]]);
    for dtype in float_dtypes(device) {
        let ours = with_gradients(&shapes, dtype, device, |it| {
            knn_interpolate((it[0].clone(), queries), (it[1].clone(), points), it[2].clone(), 3)
        })?;
        let expected = with_gradients(&shapes, DType::F64, &Device::flex(), |it| {
            let ways = it[0].clone().unsqueeze_dim::<3>(1) - it[1].clone().unsqueeze_dim(0);
            let together = queries.iter().flat_map(|query| points.map(|point| f64::from(point == *query))).collect();
            let weights = floats(together, [4, 5], DType::F64, &Device::flex())
                * (ways.clone() * ways).sum_dim(2).flatten(1, 2).recip();
            Ok(weights.clone().matmul(it[2].clone()) * weights.sum_dim(1).recip())
        })?;
        assert_near(&ours, &expected, dtype, "interpolation");
    }
    let line = floats(vec![0.0, 1.0, 9.0], [3, 1], DType::F32, &device.clone().autodiff()).require_grad();
    let same = knn_interpolate(line.clone(), line.clone(), line.clone() + 1.0, 2)?;
    assert_near(
        &[read(same.clone()), read(line.grad(&same.backward()).expect("it is tracked"))],
        &[vec![1.0, 2.0, 10.0], vec![1.0; 3]],
        DType::F32,
        "at the points",
    );
    Ok(())
}

fn empty_inputs_give_empty_outputs(_: Target, device: &Device) -> Result<()> {
    let (none, rows) = (Segments::from_offsets(&[0, 0], device)?, Tensor::<3>::zeros([0, 2, 3], device));
    assert_eq!(none.attend(rows.clone(), rows.clone(), rows)?.dims(), [0, 2, 3]);
    let (padding, rows) = (none.padding(None)?, Tensor::<2>::zeros([0, 2], device));
    assert_eq!(
        (padding.pad(rows.clone())?.dims(), padding.unpad(padding.pad(rows.clone())?)?.dims()),
        ([1, 0, 2], [0, 2])
    );
    assert_eq!(none.top_k(Tensor::zeros([0], device), 2)?.scores.dims(), [0]);
    assert_eq!(
        knn_interpolate(rows, Tensor::<2>::ones([1, 2], device), Tensor::ones([1, 4], device), 3)?.dims(),
        [0, 4]
    );
    Ok(())
}

fn misfits_are_refused(_: Target, device: &Device) -> Result<()> {
    let (pair, rows) = (Segments::from_offsets(&[0, 2], device)?, |count| Tensor::<3>::ones([count, 1, 2], device));
    refuses(pair.attend(rows(3), rows(2), rows(2)), "`query` has shape [3, 1, 2]");
    refuses(pair.attend(rows(2), rows(2).narrow(2, 0, 1), rows(2)), "`key` has shape [2, 1, 1]");
    refuses(pair.padding(Some(1)), "`length` is 1; expected at least 2");
    refuses(pair.padding(Some(usize::MAX)), "the padded batch");
    refuses(pair.padding(None)?.unpad(rows(2)), "`batch` has shape [2, 1, 2]");
    refuses(pair.top_k(Tensor::from_data([0.0, f32::NAN], device), 1), "`scores` is NaN in row 1");
    refuses(pair.top_k(Tensor::ones([2], device), Sample::Ratio(2.0)), "a ratio from 0 to 1");
    let points = || Tensor::<2>::ones([2, 2], device);
    refuses(knn_interpolate(points(), points(), points(), 0), "`k` is 0");
    refuses(knn_interpolate(points(), points(), points().narrow(0, 0, 1), 1), "`features` has shape [1, 2]");
    Ok(())
}
