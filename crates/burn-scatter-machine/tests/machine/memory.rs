use burn_scatter_core::Spec;
use burn_scatter_machine::{Dtype, Error, Geometry, Mapping};

use crate::support::machine;

#[test]
fn an_overflow_names_the_tile_the_bytes_and_the_largest_tensors() {
    let machine = machine(4, 1);
    let on_tile_2 = |name, len| {
        machine.zeros(name, &[len], Dtype::F32, Some(&Mapping::explicit(len, [(0..len, 2)], machine.spec()).unwrap()))
    };
    let (small, _large) = (on_tile_2("small", 50).unwrap(), on_tile_2("large", 150).unwrap());
    let error = on_tile_2("third", 100).unwrap_err();
    assert_eq!(
        error.to_string(),
        "tile 2 is out of memory: 400 bytes are needed for third f32[100], and 224 of 1024 are available; \
         the largest tensors there are large f32[150] (600 bytes), small f32[50] (200 bytes)"
    );
    let report = machine.report();
    assert_eq!((&report.peak_bytes[..], report.imbalance), (&[0, 0, 1200, 0][..], 4.0));
    assert!(report.to_html("").contains(&error.to_string()) && report.to_html("").contains("class=over>"));

    drop(small);
    on_tile_2("third", 100).unwrap();
}

#[test]
fn received_data_takes_memory() {
    let machine = machine(2, 1);
    let on = |tile, dtype| {
        machine.zeros("x", &[100], dtype, Some(&Mapping::explicit(100, [(0..100, tile)], machine.spec()).unwrap()))
    };
    let (gradient, counts) = (on(0, Dtype::F32).unwrap(), on(1, Dtype::I32).unwrap());
    let Err(Error::Overflow(overflow)) = machine.start("share", &[]).share(&gradient, &counts) else { panic!() };
    assert_eq!((overflow.tile, overflow.needed, overflow.available), (0, 400, 224));
    assert_eq!(overflow.request, "the working buffers of share");
}

#[test]
fn a_huge_tensor_is_refused_before_the_host_allocates_it() {
    let zeros = |shape: &[usize]| machine(1472, 624).zeros("huge", shape, Dtype::F32, None).unwrap_err();
    assert!(matches!(zeros(&[1 << 25, 1 << 25]), Error::Overflow(_)));
    assert!(matches!(zeros(&[1 << 40, 1 << 40]), Error::Argument(_)));
}

#[test]
fn an_update_copies_only_what_is_shared() {
    let machine = machine(1, 1);
    let labels = machine.upload("labels", &[1], Dtype::I32, &[0]).unwrap();
    let update = |x| machine.start("update", &[]).update_in_rows(x, &labels);
    assert_eq!(update(machine.zeros("x", &[200], Dtype::F32, None).unwrap()).unwrap().read::<f32>()[0], -1.0);
    let x = machine.zeros("x", &[100], Dtype::F32, None).unwrap();
    assert_eq!((update(x.clone()).unwrap().read::<f32>()[0], x.read::<f32>()[0]), (-1.0, 0.0));
}

#[test]
fn lookups_that_do_not_fit_at_once_take_several_passes() {
    let (machine, rows) = (machine(4, 16), 5000);
    let src = machine.upload("src", &[rows], Dtype::F32, &vec![1f32; rows]).unwrap();
    let index: Vec<_> = (0..rows as i32).map(|row| row % 5).collect();
    let slots = machine.upload("index", &[rows], Dtype::I32, &index).unwrap();
    let geometry = Geometry { planes: 1, rows, slots: 5, width: 1 };
    let (sums, _) = machine.start("sum", &[]).scatter(Spec::sum(geometry), &src, &slots, None).unwrap();
    assert_eq!(sums.read::<f32>(), [1000.0; 5]);
    let report = machine.report();
    assert!(report.operations[0].plan.contains("passes") && report.overflow.is_none(), "{report:?}");
}
