//! The sparse embedding table.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::module::{Initializer, Module, Param};
use burn::optim::{GradientsParams, SgdConfig};
use burn::store::ModuleRecord;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::optim::*;
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;

use crate::support::{floats, ids, lock_generators, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        lookups_of_one_step_are_summed,
        padding_is_zero_uncounted_and_untrained,
        the_table_goes_with_its_model,
        a_refused_step_changes_nothing,
        empty_dims_keep_their_shape,
        a_grown_table_trains_as_if_its_rows_had_been_there,
        ids_in_main_memory_are_looked_up_alike,
    );
}

/// Row `r` holds `r + 1` and `-(r + 1)`.
fn table(padding: Option<usize>, device: &Device) -> Result<SparseEmbedding> {
    let mut table = SparseEmbeddingConfig::new(4, 2).with_padding(padding).init(device)?;
    let values = (1..=4).flat_map(|row| [row, -row]).map(f64::from).collect();
    table.weight = Param::initialized(table.weight.id, floats(values, [4, 2], DType::F32, device));
    Ok(table)
}

/// With this epsilon, the first step moves an element by `g / (|g| + 1)`.
fn adagrad() -> Result<SparseOptimizer> {
    Ok(SparseAdagradConfig::new().with_epsilon(1.0).init()?)
}

fn first_column(table: &SparseEmbedding) -> Vec<f64> {
    read(table.weight.val()).into_iter().step_by(2).collect()
}

fn lookups_of_one_step_are_summed(_: Target, device: &Device) -> Result<()> {
    for device in [device.clone().autodiff(), device.clone().autodiff().gradient_checkpointing()] {
        let (mut table, mut optimizer) = (table(None, &device)?, adagrad()?);
        let earlier = table.valid();
        let (grid, first): (Tensor<3>, _) = table.lookup(Tensor::<2, Int>::from_data([[3], [0]], &device))?;
        let (list, second): (Tensor<2>, _) = table.lookup(ids(&[3, 3], &device))?;
        let (_, unused): (Tensor<2>, _) = table.lookup(ids(&[1], &device))?;
        let (none, empty): (Tensor<2>, _) = table.lookup(ids(&[], &device))?;
        assert_eq!((grid.dims(), read(grid.clone())), ([2, 1, 2], vec![4.0, -4.0, 1.0, -1.0]));
        let (one_pass, another) = (grid.sum().backward(), (list.sum() + none.sum()).backward());
        refuses(unused.gradient(&one_pass), "without this lookup");
        optimizer.step(
            1.0,
            &mut table,
            [first.gradient(&one_pass)?, empty.gradient(&another)?, second.gradient(&another)?],
        )?;
        assert_abs_diff_eq!(first_column(&table)[..], [0.5, 2.0, 3.0, 3.25][..], epsilon = 1e-6);
        assert_eq!(first_column(&earlier), [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(table.weight.gradient_checkpointing_strategy(), device.gradient_checkpointing_strategy());
    }
    Ok(())
}

fn padding_is_zero_uncounted_and_untrained(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let (mut table, members) = (table(Some(1), &device)?, ids(&[0, 1, 2, 1], &device));
    let bags = Segments::from_offsets(&[0, 3, 3, 4], &device)?;
    assert_eq!(read(table.lookup::<1, 2>(ids(&[1], &device))?.0), [0.0, 0.0]);
    assert_eq!(read(table.bags(members.clone(), &bags, Reduce::Sum)?.0), [4.0, -4.0, 0.0, 0.0, 0.0, 0.0]);
    let (means, lookup) = table.bags(members, &bags, Reduce::Mean)?;
    assert_eq!(read(means.clone()), [2.0, -2.0, 0.0, 0.0, 0.0, 0.0]);
    adagrad()?.step(3.0, &mut table, [lookup.gradient(&means.sum().backward())?])?;
    assert_abs_diff_eq!(first_column(&table)[..], [0.0, 2.0, 2.0, 4.0][..], epsilon = 1e-6);
    Ok(())
}

#[derive(Module, Debug)]
struct Model {
    table: SparseEmbedding,
    scale: Param<Tensor<2>>,
}

fn the_table_goes_with_its_model(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    let new = |device: Device| -> Result<Model> {
        let table = SparseEmbeddingConfig::new(4, 2).init(&device)?;
        Ok(Model { table, scale: Param::from_tensor(Tensor::ones([1, 1], &device)) })
    };
    let step = |mut model: Model, optimizer: &mut SparseOptimizer| -> Result<Model> {
        let (vectors, lookup) = model.table.lookup::<1, 2>(ids(&[2], &model.scale.device()))?;
        let gradients = (vectors * model.scale.val()).sum().backward();
        optimizer.step(0.5, &mut model.table, [lookup.gradient(&gradients)?])?;
        let dense = GradientsParams::from_grads(gradients, &model);
        assert_eq!(dense.len(), 1);
        Ok(SgdConfig::new().init().step(0.5, model, dense))
    };
    let mut optimizer = SparseAdamConfig::new().init()?;
    let trained = step(new(Device::flex().autodiff())?, &mut optimizer)?;
    let expected = read(step(trained.clone(), &mut optimizer.clone())?.table.weight.val());

    let record = ModuleRecord::from_bytes(trained.clone().into_record().into_bytes()?)?;
    for model in [new(device.clone().autodiff())?.load_record(record), trained.fork(&device.clone().autodiff())] {
        assert_eq!(model.table.weight.device(), *device);
        let model = step(model.unfreeze(), &mut optimizer.clone())?;
        assert_abs_diff_eq!(read(model.table.weight.val())[..], expected[..], epsilon = 1e-6);
    }
    Ok(())
}

fn a_refused_step_changes_nothing(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let (other, mut table, mut optimizer) = (table(None, &device)?, table(None, &device)?, adagrad()?);
    let lookup = |table: &SparseEmbedding| table.lookup::<1, 2>(ids(&[0], &device));
    refuses(table.lookup::<1, 2>(ids(&[0, 4], &device)), "`ids` holds 4 at position 1");
    refuses(table.lookup::<1, 3>(ids(&[0], &device)), "rank 3");
    let bags = Segments::from_offsets(&[0, 2], &device)?;
    refuses(table.bags(ids(&[0], &device), &bags, Reduce::Sum), "`ids` has shape [1]");
    refuses(table.bags(ids(&[0, 0], &device), &bags, Reduce::Max), "Sum or Mean");

    let huge = Tensor::<2, Int>::zeros([1, 1], &Device::flex()).expand([1 << 20, 1 << 20]);
    refuses(table.lookup::<2, 3>(huge), "past the limit");

    let gradient = |(vectors, lookup): (Tensor<2>, Lookup)| lookup.gradient(&vectors.sum().backward());
    let (mixed, fresh) = ([gradient(lookup(&table)?)?, gradient(lookup(&other)?)?], optimizer.to_bytes()?);
    refuses(optimizer.step(1.0, &mut table, mixed), "another table");
    refuses(lookup(&table.valid())?.1.gradient(&lookup(&table)?.0.backward()), "without autodiff");
    refuses(optimizer.step(-1.0, &mut table, []), "`lr` is -1");
    assert_eq!((first_column(&table), &optimizer.to_bytes()?[..]), (vec![1.0, 2.0, 3.0, 4.0], &fresh[..]));
    Ok(())
}

fn empty_dims_keep_their_shape(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    for (shape, width) in [([3, 0], 2), ([0, 0], 4), ([2, 3], 0)] {
        let config = SparseEmbeddingConfig::new(4, width).with_padding(Some(1)).with_initializer(Initializer::Ones);
        let (mut table, ids) = (config.init(&device)?, Tensor::<2, Int>::zeros(shape, &device));
        let (vectors, lookup): (Tensor<3>, _) = table.lookup(ids.clone())?;
        assert_eq!(vectors.dims(), [shape[0], shape[1], width]);
        adagrad()?.step(1.0, &mut table, [lookup.gradient(&vectors.clone().backward())?])?;
        let mut state = table.weight.val();
        sparse_accumulate(&mut state, 0, ids, vectors.detach(), 1)?;
        assert_eq!((state.dims(), read(state)), ([4, width], vec![1.0; 4 * width]));

        let (empty, mut accumulator) =
            (Param::from_tensor(Tensor::<2>::ones([shape[0] * width, 0], &device)), GradientAccumulator::sum());
        accumulator.add(&empty, GradientsParams::from_grads(empty.val().neg().backward(), &empty))?;
        assert_eq!(accumulator.take(&empty)?.get::<2>(empty.id).map(|gradient| gradient.dims()), Some(empty.dims()));
    }
    Ok(())
}

fn a_grown_table_trains_as_if_its_rows_had_been_there(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let step = |table: &mut SparseEmbedding, optimizer: &mut SparseOptimizer, rows: &[usize]| {
        let (vectors, lookup) = table.lookup::<1, 2>(ids(rows, &device))?;
        optimizer.step(0.5, table, [lookup.gradient(&vectors.square().sum().backward())?])
    };
    let (mut whole, mut optimizer) = (table(None, &device)?, SparseAdamConfig::new().init()?);
    let (rows, mut grown, mut follower) = (whole.weight.val(), whole.clone(), optimizer.clone());
    grown.weight = Param::from_tensor(rows.clone().narrow(0, 0, 2));
    step(&mut whole, &mut optimizer, &[1, 0, 1])?;
    step(&mut grown, &mut follower, &[1, 0, 1])?;

    refuses(grown.grow(Tensor::zeros([1, 3], &device)), "with the table's width");
    assert_eq!(grown.grow(Tensor::zeros([0, 2], &device))?, 2..2);
    assert_eq!(grown.grow(rows.narrow(0, 2, 2))?, 2..4);
    refuses(step(&mut grown, &mut follower, &[3]), "`SparseOptimizer::grow`");
    follower.load_bytes(follower.to_bytes()?)?;
    follower.grow(&grown)?;
    step(&mut whole, &mut optimizer, &[3, 1])?;
    step(&mut grown, &mut follower, &[3, 1])?;
    assert_eq!(read(grown.weight.val()), read(whole.weight.val()));

    grown.weight = grown.weight.map(|rows| rows.narrow(0, 0, 3));
    refuses(follower.grow(&grown), "or with more rows");
    Ok(())
}

fn ids_in_main_memory_are_looked_up_alike(_: Target, device: &Device) -> Result<()> {
    let table = table(None, device)?;
    assert_eq!(read(table.lookup_from_host(&[3, 0, 3])?.0), [4.0, -4.0, 1.0, -1.0, 4.0, -4.0]);
    refuses(table.lookup_from_host(&[0, 4]), "`ids` holds 4 at position 1");
    Ok(())
}
