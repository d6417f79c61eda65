use burn_scatter_machine::{Dtype, Error, MachineSpec, Mapping};
use proptest::prelude::*;

use crate::support::machine;

fn tiles(count: usize) -> MachineSpec {
    MachineSpec::custom(count, 64).unwrap()
}

#[test]
fn linear_mappings_are_those_of_poplibs() {
    for (len, dtype, count, bounds) in [
        (9, Dtype::F32, 4, &[0, 9][..]),
        (63, Dtype::F32, 4, &[0, 32, 63]),
        (100, Dtype::F32, 4, &[0, 32, 66, 100]),
        (250, Dtype::F16, 8, &[0, 84, 168, 250]),
        (300, Dtype::F16, 4, &[0, 72, 148, 224, 300]),
        (0, Dtype::F32, 4, &[]),
    ] {
        let expected: Vec<_> = bounds.windows(2).map(|pair| pair[0]..pair[1]).zip(0..).collect();
        assert_eq!(Mapping::linear(len, dtype, &tiles(count)).intervals().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn an_offset_rotates_the_tiles() {
    let mapping = Mapping::linear_from(7, 100, Dtype::F32, &tiles(4));
    assert_eq!(mapping.intervals().collect::<Vec<_>>(), [(0..32, 3), (32..66, 0), (66..100, 1)]);
}

proptest! {
    #[test]
    fn a_linear_mapping_is_a_valid_explicit_one(len in 0..1_000_000usize, count in 1..2000usize, offset: usize) {
        let mapping = Mapping::linear_from(offset, len, Dtype::F16, &tiles(count));
        prop_assert_eq!(Mapping::explicit(len, mapping.intervals(), &tiles(count)).unwrap(), mapping);
    }
}

#[test]
fn faulty_mappings_are_refused() {
    for (intervals, message) in [
        (vec![(0..4, 0), (5..10, 1)], "a gap at elements 4..5"),
        (vec![(0..9, 0)], "a gap at elements 9..10"),
        (vec![(4..10, 1), (0..6, 0)], "an overlap at elements 4..6"),
        (vec![(0..10, 4)], "unknown tile 4"),
        (vec![(0..11, 0)], "0..11 is not an interval of 0..10"),
    ] {
        let error = Mapping::explicit(10, intervals, &tiles(4)).unwrap_err();
        assert!(matches!(error, Error::Mapping(_)) && error.to_string().contains(message), "{error}");
    }
    let on_eight = Mapping::explicit(10, [(0..10, 7)], &tiles(8)).unwrap();
    let refusal = |len| machine(4, 64).zeros("x", &[len], Dtype::F32, Some(&on_eight)).unwrap_err().to_string();
    assert!(refusal(10).contains("unknown tile 7") && refusal(9).contains("the tensor has 9"));
}

#[test]
fn reshaping_keeps_the_mapping_and_remapping_keeps_the_values() {
    let machine = machine(4, 64);
    let mapping = Mapping::explicit(6, [(0..1, 3), (1..4, 0), (4..6, 3)], machine.spec()).unwrap();
    let x = machine.upload("x", &[2, 3], Dtype::I32, &[1, 2, 3, 4, 5, 6]).unwrap();
    let x = machine.start("remap", &[&x]).remap(&x, &mapping).unwrap().reshape(&[3, 2]).unwrap();
    assert_eq!((x.shape(), x.mapping(), x.read::<i32>()), (&[3, 2][..], &mapping, vec![1, 2, 3, 4, 5, 6]));
    assert!(x.reshape(&[7]).is_err());
}

#[test]
fn machines_are_named_or_sized() {
    let size = |text: &str| text.parse::<MachineSpec>().map(|spec| (spec.tiles(), spec.tile_bytes() / 1024)).ok();
    let expected = [(1216, 256), (1472, 624), (1472, 624), (4, 64)].map(Some);
    assert_eq!(["gc2", "GC200", "bow", "4x64"].map(size), expected);
    assert_eq!(["", "4", "0x64", "4x0", "-1x4", "4x64x2", "70000x1"].map(size), [None; 7]);
}
