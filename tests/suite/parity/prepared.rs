//! `Segments` and `Edges` as values.

use anyhow::Result;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::internal::portable_calls;
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::support::{floats, ids, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        give_their_index_and_counts,
        offsets_make_segments,
        offsets_make_edges,
        concatenated_edges_equal_edges_made_whole,
        move_between_devices_and_threads,
        only_the_portable_target_takes_the_portable_path,
    );
}

fn give_their_index_and_counts(_: Target, device: &Device) -> Result<()> {
    let segments = Segments::new(ids(&[3, 0, 3], &device.clone().autodiff()), 5)?;
    assert_eq!((segments.len(), segments.num_slots(), segments.is_empty()), (3, 5, false));
    assert_eq!(read(segments.index()), [3.0, 0.0, 3.0]);
    assert_eq!(read(segments.counts()), [1.0, 0.0, 0.0, 2.0, 0.0]);
    for tensor in [segments.index(), segments.counts()] {
        assert_eq!((tensor.dtype(), tensor.device()), (device.settings().int_dtype.into(), device.clone()));
    }
    assert!(!segments.reduce(Tensor::<1>::ones([3], device), 0, Reduce::Sum)?.is_autodiff());
    assert_eq!(Segments::new(ids(&[], device), 0)?.counts().dims(), [0]);
    Ok(())
}

fn offsets_make_edges(_: Target, device: &Device) -> Result<()> {
    let edges = Edges::from_offsets(&[0, 3, 3, 4], &[3, 0, 3, 1], 5, device)?;
    let x = Tensor::<2>::from_data([[1.0], [2.0], [4.0], [8.0], [16.0]], &device.clone().autodiff()).require_grad();
    let sums =
        edges.propagate_weighted(x.clone(), Tensor::<1>::from_data([1.0, 2.0, 3.0, 5.0], device), Reduce::Sum)?;
    assert_eq!(read(x.grad(&sums.clone().sum().backward()).unwrap()), [2.0, 5.0, 0.0, 4.0, 0.0]);
    assert_eq!((read(sums), read(edges.receivers().index())), (vec![34.0, 0.0, 10.0], vec![0.0, 0.0, 0.0, 2.0]));
    assert_eq!(read(Edges::from_offsets(&[0, 0], &[], 5, device)?.propagate(x, Reduce::Max)?), [0.0]);
    for (offsets, senders, expected) in [
        (&[1, 1][..], &[0][..], "`offsets` is a list that starts [1]"),
        (&[0, 2], &[0], "`senders` has shape [1]"),
        (&[0, 2], &[0, 5], "`senders` holds 5 at position 1"),
    ] {
        let message = Edges::from_offsets(offsets, senders, 5, device).unwrap_err().to_string();
        assert!(message.starts_with(&format!("Edges::from_offsets: {expected}")), "{message}");
    }
    Ok(())
}

fn offsets_make_segments(_: Target, device: &Device) -> Result<()> {
    let segments = Segments::from_offsets(&[0, 0, 2, 3, 3], device)?;
    assert_eq!(read(segments.index()), [1.0, 1.0, 2.0]);
    assert_eq!(
        read(segments.reduce(Tensor::<1>::from_data([1.0, 2.0, 4.0], device), 0, Reduce::Sum)?),
        [0.0, 3.0, 4.0, 0.0]
    );
    assert_eq!(Segments::from_offsets(&[0], device)?.num_slots(), 0);
    Ok(())
}

fn concatenated_edges_equal_edges_made_whole(_: Target, device: &Device) -> Result<()> {
    let mut random = Random::new(10);
    let (mut parts, mut whole, mut nodes) = (Vec::new(), [Vec::new(), Vec::new()], [0, 0]);
    for (counts, edges) in [([3, 4], 9), ([2, 1], 0), ([0, 0], 0), ([5, 2], 7)] {
        let ends = counts.map(|count| random.slots(edges, count, 0));
        parts.push(Edges::bipartite(ids(&ends[0], device), ids(&ends[1], device), counts[0], counts[1])?);
        for end in 0..2 {
            whole[end].extend(ends[end].iter().map(|node| node + nodes[end]));
            nodes[end] += counts[end];
        }
    }
    let (x, weight) = (random.multiples(20, 8, 0.25), random.multiples(16, 8, 0.25));
    let results = |edges: Edges| -> Result<_> {
        let x = floats(x.clone(), [10, 2], DType::F32, &device.clone().autodiff()).require_grad();
        let out = edges.propagate_weighted(x.clone(), floats(weight.clone(), [16], DType::F32, device), Reduce::Sum)?;
        let gradient = x.grad(&out.clone().sum().backward()).unwrap();
        Ok([read(out), read(gradient), read(edges.senders().index()), read(edges.receivers().counts())])
    };
    let whole = Edges::bipartite(ids(&whole[0], device), ids(&whole[1], device), nodes[0], nodes[1])?;
    assert_eq!(results(Edges::concat(&parts)?)?, results(whole)?);
    assert!(Edges::concat(&parts[2..3])?.is_empty());
    Ok(())
}

fn move_between_devices_and_threads(_: Target, device: &Device) -> Result<()> {
    let flex = Device::flex();
    let there = Edges::new(ids(&[0, 1], &flex), ids(&[1, 1], &flex), 2)?.to_device(device)?;
    for (edges, device) in [(there.to_device(&flex)?, &flex), (there, device)] {
        let sums = || edges.propagate(Tensor::<2>::from_data([[1.0], [2.0]], device), Reduce::Sum).map(read);
        assert_eq!(std::thread::scope(|scope| scope.spawn(sums).join().unwrap())?, [0.0, 3.0]);
    }
    Ok(())
}

fn only_the_portable_target_takes_the_portable_path(target: Target, device: &Device) -> Result<()> {
    let before = portable_calls();
    let out = scatter_reduce(Tensor::<1>::ones([2], device), 0, ids(&[0, 0], device), 1, Reduce::Sum)?;
    assert_eq!((out.device(), read(out)), (device.clone(), vec![2.0]));
    assert_eq!(portable_calls() > before, target == Target::Portable);
    Ok(())
}
