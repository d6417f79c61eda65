//! The layouts on which poplibs tests its label operations.

use std::ops::Range;

use burn_scatter_machine::{Dtype, Mapping};

use crate::support::machine;

type Intervals = Vec<(Range<usize>, usize)>;

/// Three rows, cut into blocks of these widths, each on its tile.
fn column_blocks(blocks: &[(usize, usize)]) -> Intervals {
    let mut start = 0;
    let interval = |&(width, tile): &(usize, usize)| {
        start += width;
        (start - width..start, tile)
    };
    blocks.iter().cycle().take(3 * blocks.len()).map(interval).collect()
}

fn with_strays_on_tile_2(intervals: Intervals, strays: [usize; 2]) -> Intervals {
    let elements = intervals.into_iter().flat_map(|(interval, tile)| interval.map(move |at| (at, tile)));
    elements.map(|(at, tile)| (at..at + 1, if strays.contains(&at) { 2 } else { tile })).collect()
}

fn check(classes: usize, labels: [i32; 3], intervals: Intervals) {
    let machine = machine(4, 64);
    let mapping = Mapping::explicit(3 * classes, intervals, machine.spec()).unwrap();
    let mut values: Vec<_> = (0..3 * classes).map(|at| at as f32).collect();
    let mut x = machine.zeros("x", &[3, classes], Dtype::F32, Some(&mapping)).unwrap();
    x.write(&values).unwrap();
    let on_tiles = machine.upload("labels", &[3], Dtype::I32, &labels).unwrap();
    let labelled = [0, 1, 2].map(|row| row * classes + labels[row] as usize);

    let selected = machine.start("select", &[]).select_from_rows(&x, &on_tiles).unwrap();
    assert_eq!(selected.read::<f32>(), labelled.map(|at| values[at]));

    let updated = machine.start("update", &[]).update_in_rows(x, &on_tiles).unwrap();
    labelled.into_iter().for_each(|at| values[at] -= 1.0);
    assert_eq!((updated.read::<f32>(), updated.mapping()), (values, &mapping));
    // At most the three labels reach each of the three other tiles.
    assert!(machine.report().operations[1].exchanged_bytes <= 3 * 3 * 4);
}

#[test]
fn two_elements_on_another_tile() {
    check(3, [2, 1, 0], with_strays_on_tile_2(vec![(0..9, 0)], [0, 2]));
}

#[test]
fn narrow_column_blocks() {
    check(4, [2, 3, 1], column_blocks(&[(1, 0), (2, 1), (1, 2)]));
}

#[test]
fn column_blocks_with_strays() {
    check(100, [20, 50, 15], with_strays_on_tile_2(column_blocks(&[(25, 0), (45, 1), (30, 3)]), [20, 151]));
}

#[test]
fn many_regions() {
    let regions: [&[usize]; 13] = [
        &[50, 100],
        &[10],
        &[70, 60],
        &[60, 10, 20],
        &[10, 20],
        &[50, 40, 10],
        &[10, 20, 50, 50],
        &[10, 20, 30],
        &[20, 30, 40],
        &[30],
        &[40, 30],
        &[10, 20, 30],
        &[20, 20, 10],
    ];
    // Neighbours on one tile are one piece here, so the regions are also dealt out to all four.
    for tiles in [1, 4] {
        let blocks =
            regions.iter().enumerate().flat_map(|(at, widths)| widths.iter().map(move |&width| (width, at % tiles)));
        check(1000, [200, 500, 100], column_blocks(&blocks.collect::<Vec<_>>()));
    }
}
