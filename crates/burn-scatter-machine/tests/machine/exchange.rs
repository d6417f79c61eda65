//! Exchanges that are counted by hand.

use burn_scatter_machine::internal::{Axes, Split};
use burn_scatter_machine::{Dtype, Geometry, Mapping, Operation};

use crate::support::machine;

/// A table of 8 × 16 f32 on four tiles, two rows each, and 8 lookups on tile 0.
fn gather(parts: Axes<usize>, index: [i32; 8]) -> Operation {
    let machine = machine(4, 64).with_split(Split { parts, passes: 1 });
    let values: Vec<_> = (0..128).map(|at| at as f32).collect();
    let table = machine.upload("table", &[8, 16], Dtype::F32, &values).unwrap();
    let slots = machine.upload("index", &[8], Dtype::I32, &index).unwrap();
    let geometry = Geometry { planes: 1, rows: 8, slots: 8, width: 16 };
    let rows = machine.start("gather", &[]).gather(geometry, &table, &slots).unwrap();
    assert_eq!(rows.read::<f32>(), index.map(|row| &values[row as usize * 16..][..16]).concat());
    machine.report().operations.remove(0)
}

const WHOLE: Axes<usize> = Axes { groups: 1, lookups: 1, sources: 1, targets: 1, columns: 1 };

#[test]
fn splitting_the_lookups_copies_the_table() {
    let counted = gather(Axes { lookups: 4, ..WHOLE }, [7, 0, 3, 3, 1, 6, 2, 5]);
    // Each tile lacks 6 rows of 64 bytes, and three lack their 2 lookups. The rows are then at home.
    assert_eq!(counted.exchanged_bytes, 4 * 6 * 64 + 3 * 2 * 4);
    assert_eq!((counted.steps, counted.cycles.sync), (2, 300));
    assert_eq!(counted.cycles.exchange, (6 * 64 + 2 * 4) / 4);
}

#[test]
fn splitting_the_rows_merges_candidates_whatever_the_index() {
    for index in [[7, 0, 3, 3, 1, 6, 2, 5], [0; 8]] {
        let counted = gather(Axes { sources: 4, ..WHOLE }, index);
        // Three tiles get the 8 lookups. Then each gets three others' candidates for its 2 rows.
        assert_eq!(counted.exchanged_bytes, 3 * 8 * 4 + 4 * 3 * 2 * 64);
        assert_eq!((counted.steps, counted.cycles.exchange), (3, 8 + 3 * 2 * 64 / 4));
    }
}

#[test]
fn a_map_exchanges_only_what_lies_elsewhere() {
    let machine = machine(2, 64);
    let on = |intervals: [_; 2], dtype| {
        machine.zeros("x", &[10], dtype, Some(&Mapping::explicit(10, intervals, machine.spec()).unwrap())).unwrap()
    };
    let gradient = on([(0..4, 0), (4..10, 1)], Dtype::F64);
    machine.start("aligned", &[]).share(&gradient, &on([(0..4, 0), (4..10, 1)], Dtype::I32)).unwrap();
    machine.start("shifted", &[]).share(&gradient, &on([(0..7, 0), (7..10, 1)], Dtype::I32)).unwrap();
    let bytes: Vec<_> = machine.report().operations.iter().map(|operation| operation.exchanged_bytes).collect();
    assert_eq!(bytes, [0, 3 * 4]);
}

#[test]
fn nothing_is_read_from_another_machine() {
    let x = machine(2, 64).zeros("x", &[4], Dtype::F64, None).unwrap();
    let error = machine(2, 64).start("log", &[]).logarithm(&x).unwrap_err();
    assert_eq!(error.to_string(), "log: f64[4] is on another machine");
}
