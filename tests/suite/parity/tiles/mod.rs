//! What only the tiles have: explicit mappings, limits of memory, a handle, and programs for Burn's operations.

macro_rules! named {
    ($($test:ident),*) => {
        [$(trial(concat!(module_path!(), "::", stringify!($test)).trim_start_matches("parity::"), Box::new($test))),*]
    };
}

mod burn_ops;
mod steps;

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use burn::backend::ops::{FloatTensorOps, IntTensorOps};
use burn::backend::{Autodiff, AutodiffBackend, Backend, TensorData, read_sync};
use burn::tensor::{Device, Tensor};
use burn_scatter::ops::LabelOps;
use burn_scatter::prelude::*;
use burn_scatter_tests::reference::Random;
use burn_scatter_tests::{Outcome, Target, check_stayed_on_tiles};
use burn_scatter_tile::{Error, Machine, MachineSpec, Mapping, TileBackend, TileServer, Tiles};
use libtest_mimic::Trial;

use crate::suite::Check;
use crate::support::{ids, read};

fn trial(name: &str, body: Box<dyn FnOnce() -> Result<()> + Send>) -> Trial {
    Trial::test(format!("tile::{name}"), || body().map_err(|error| format!("{error:#}").into()))
}

/// A case under random mappings.
pub fn scrambled(check: &Check) -> Trial {
    let body = check.body.clone();
    let run = move || {
        with_random_mappings(|device| {
            assert_eq!(body(Target::Tile, device)?, Outcome::Passed, "the tiles have every dtype");
            Ok(())
        })
    };
    trial(&format!("random_mappings::{}", check.name), Box::new(run))
}

pub fn trials() -> Vec<Trial> {
    let own = named![
        mappings_are_read_and_set,
        an_overflow_reaches_the_next_sync_or_read,
        a_huge_result_is_an_overflow,
        state_is_updated_in_place,
        machines_live_side_by_side_until_dropped,
        the_backend_differentiates_without_a_server
    ];
    own.into_iter().chain(burn_ops::trials()).chain(steps::trials()).collect()
}

/// Seven tiles, where every tensor is cut at random and its pieces lie anywhere.
fn randomly_mapped() -> TileServer {
    let (spec, seeds) = (MachineSpec::custom(7, 624).unwrap(), AtomicU64::new(1));
    let machine = Machine::new(spec).with_mapper(move |len, _| {
        let mut random = Random::new(seeds.fetch_add(1, Ordering::Relaxed));
        let mut cuts = [random.slots(9, len + 1, 0), vec![0, len]].concat();
        cuts.sort_unstable();
        Mapping::explicit(len, cuts.windows(2).map(|cut| cut[0]..cut[1]).zip(random.slots(10, 7, 0)), &spec).unwrap()
    });
    TileServer::start(machine).unwrap()
}

fn with_random_mappings(test: impl FnOnce(&Device) -> Result<()>) -> Result<()> {
    // Never dropped, since a thread that is ending cannot wait for others.
    thread_local!(static TILES: &'static TileServer = Box::leak(Box::new(randomly_mapped())));
    let tiles = TILES.with(|tiles| *tiles);
    Target::Tile.run_on(&tiles.device(), test)?;
    check_stayed_on_tiles(&tiles.report())
}

fn small_machine() -> Result<TileServer> {
    Ok(TileServer::start(MachineSpec::custom(4, 64)?)?)
}

fn mappings_are_read_and_set() -> Result<()> {
    let tiles = small_machine()?;
    let device = tiles.device().autodiff();
    let x = Tensor::<2>::ones([4, 25], &device).require_grad();
    assert_eq!(tiles.mapping(&x)?.intervals().collect::<Vec<_>>(), [(0..32, 0), (32..66, 1), (66..100, 2)]);

    let mapping = Mapping::explicit(100, [(0..30, 3), (30..31, 0), (31..100, 3)], tiles.spec())?;
    let labels = ids(&[0, 5, 24, 1], &device);
    tiles.set_mapping(&x, &mapping)?;
    tiles.set_mapping(&labels, &Mapping::explicit(4, [(0..4, 2)], tiles.spec())?)?;
    assert_eq!(tiles.mapping(&x.clone().reshape([100]))?, mapping);
    assert_eq!(tiles.mapping(&update_scalar_in_rows(x.clone(), labels.clone())?)?, mapping);
    assert_eq!(tiles.mapping(&x.clone().lower_elem(0.0))?.elements(), 100);

    let gradient = x.grad(&select_scalar_from_rows(x.clone(), labels.clone())?.sum().backward()).unwrap();
    assert_eq!(read(gradient), (0..100).map(|at| f64::from([0, 30, 74, 76].contains(&at))).collect::<Vec<_>>());

    assert!(tiles.set_mapping(&labels, &mapping).unwrap_err().to_string().contains("the tensor has 4"));
    for other in [small_machine()?.device(), Device::flex()] {
        assert!(matches!(tiles.mapping(&Tensor::<1>::ones([1], &other)), Err(Error::OtherDevice)));
    }
    Ok(())
}

fn an_overflow_reaches_the_next_sync_or_read() -> Result<()> {
    const MESSAGE: &str = "tile 0 is out of memory: 40000 bytes are needed for burn::AddScalar f32[40000], and 25536 \
                           of 65536 are available; the largest tensors there are burn::Ones f32[40000] (40000 bytes)";
    let tiles = small_machine()?;
    let device = tiles.device();
    let x = Tensor::<1>::ones([40_000], &device);
    let lost = x.clone() + 1.0;
    assert_eq!(tiles.report().overflow.unwrap().to_string(), MESSAGE);
    assert!(device.sync().unwrap_err().to_string().ends_with(MESSAGE));
    device.sync()?;
    assert!(lost.sum().try_into_data().unwrap_err().to_string().ends_with(MESSAGE));

    let _also_lost = x.clone() + 1.0;
    // Fusion would hold the addition back, since the read does not need it.
    device.flush()?;
    assert!(x.clone().try_into_data().unwrap_err().to_string().ends_with(MESSAGE));
    assert_eq!(read(x.sum()), [40_000.0]);
    Ok(())
}

fn a_huge_result_is_an_overflow() -> Result<()> {
    let tiles = TileServer::start(MachineSpec::GC200)?;
    let device = tiles.device();
    let sums = scatter_reduce(Tensor::<2>::ones([1, 1 << 16], &device), 0, ids(&[0], &device), 1 << 30, Reduce::Sum)?;
    assert!(sums.try_into_data().unwrap_err().to_string().contains("are needed for Reduce Sum f32[1073741824, 65536]"));
    Ok(())
}

fn state_is_updated_in_place() -> Result<()> {
    let tiles = small_machine()?;
    let device = tiles.device();
    let mut state = Tensor::<2>::zeros([5_000, 8], &device);
    sparse_accumulate(&mut state, 0, ids(&[7, 4_999, 7], &device), Tensor::<2>::ones([3, 8], &device), 2.0)?;
    accumulator_scale(&mut state, 0.5)?;
    assert_eq!(read(state.sum()), [24.0]);
    Ok(())
}

fn machines_live_side_by_side_until_dropped() -> Result<()> {
    let [first, second] = [small_machine()?, small_machine()?];
    let x = Tensor::<1>::from_data([1.0, 2.0], &first.device());
    assert_eq!(second.report().peak_bytes, [0; 4]);
    let y = x.clone().to_device(&second.device()) * 2.0;
    assert_eq!(read(y.clone()), [2.0, 4.0]);
    let device = first.device();
    drop(first);
    assert!(x.try_into_data().is_err() && device.sync().is_err());
    assert_eq!(read(y), [2.0, 4.0]);
    Ok(())
}

fn the_backend_differentiates_without_a_server() -> Result<()> {
    type Tracked = Autodiff<TileBackend>;

    let [tiles, other] = [MachineSpec::GC2; 2].map(Tiles::new);
    let device = tiles.device();
    let x = TileBackend::float_from_data(TensorData::from([[1.0f32, 2.0], [3.0, 4.0]]), &other.device());
    let x = TileBackend::float_to_device(x, &device);
    tiles.set_mapping(&x, &Mapping::explicit(4, [(0..3, 1215), (3..4, 9)], tiles.spec())?)?;
    assert!(matches!(other.mapping(&x), Err(Error::OtherDevice)));

    let x = Tracked::float_set_require_grad(Tracked::from_inner(x), true);
    let labels = Tracked::int_from_data(TensorData::from([1, 0]), &device);
    let picked = <Tracked as LabelOps>::select_scalar_from_rows(x.clone(), labels);
    let gradients = Tracked::backward(Tracked::float_sum(Tracked::float_mul(picked.clone(), picked)));
    let gradient = Tracked::grad(&x, &gradients).unwrap();
    assert_eq!(
        read_sync(TileBackend::float_into_data(gradient.clone()))?,
        TensorData::from([[0.0f32, 4.0], [6.0, 0.0]])
    );

    drop(tiles);
    assert!(read_sync(TileBackend::float_into_data(gradient)).unwrap_err().to_string().contains("not running"));
    assert!(TileBackend::sync(&device).is_err());
    Ok(())
}
