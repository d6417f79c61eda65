//! Features.

use burn_scatter_graph::{SparseRows, Table};

use crate::assert_error;

fn sparse(rows: &[&[(u32, f32)]], width: usize) -> Result<Table, burn_scatter_graph::Error> {
    let mut entries = SparseRows::default();
    rows.iter().for_each(|row| entries.push(row.iter().copied()));
    Table::sparse(entries, width)
}

#[test]
fn normalized_rows_sum_to_one_unless_they_sum_to_zero() {
    let table = sparse(&[&[(0, 1.0), (1, 3.0)], &[(0, f32::MAX), (1, f32::MAX)], &[], &[(0, 2.0), (1, -2.0)]], 2);
    for table in [table.clone().unwrap(), table.unwrap().densified()] {
        assert_eq!(table.normalize_rows().to_dense(), [0.25, 0.75, 0.5, 0.5, 0.0, 0.0, 2.0, -2.0]);
    }
}

#[test]
fn a_table_is_cheaper_sparse_below_an_eighth() {
    for (width, is_sparse) in [(8, false), (9, true)] {
        let table = sparse(&[&[(3, 1.0)]], width).unwrap();
        for cheaper in [table.clone().in_cheaper_form(), table.clone().densified().in_cheaper_form()] {
            assert_eq!((cheaper.as_sparse().is_some(), cheaper.to_dense()), (is_sparse, table.to_dense()));
        }
    }
}

#[test]
fn sparse_rows_are_gathered_and_stay_sparse() {
    let table = sparse(&[&[(1, 1.0), (0, 2.0)], &[], &[(1, 3.0), (1, 4.0)], &[]], 2).unwrap();
    let gathered = table.gather(&[2, 3, 0, 2]).unwrap();
    assert_eq!(gathered.as_sparse().unwrap().offsets, [0, 1, 1, 3, 4]);
    assert_eq!(gathered.into_dense(), [0.0, 7.0, 0.0, 0.0, 2.0, 1.0, 0.0, 7.0]);
    assert_error(table.gather(&[4]), "`rows` holds 4");
    assert_error(sparse(&[&[(1, 1.0)]], 1), "`columns` holds 1");
    let mut entries = SparseRows::default();
    entries.offsets.push(1);
    assert_error(Table::sparse(entries.clone(), 1), "does not ascend from 0 to 0");
    (entries.offsets[1], entries.columns, entries.values) = (2, vec![0, 0], vec![1.0; 2]);
    assert_error(Table::sparse(entries, 1), "do not ascend");
    assert_error(Table::dense(vec![1.0; 3], 2), "cannot be divided into rows of width 2");
}

#[test]
fn dense_rows_of_any_width_are_gathered() {
    for width in [1, 3, 4, 17, 100] {
        let table = Table::dense((0..5 * width).map(|at| at as f32).collect(), width).unwrap();
        let expected = [4, 0, 4].into_iter().flat_map(|row| (row * width..(row + 1) * width).map(|at| at as f32));
        assert_eq!(table.gather(&[4, 0, 4]).unwrap().into_dense(), Vec::from_iter(expected));
        assert_eq!(table.gather(&[]).unwrap().rows(), 0);
    }
}

#[cfg(feature = "npy")]
#[test]
#[expect(unsafe_code)]
fn a_matrix_of_f32_is_mapped_and_other_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let map = |name: &str, dtype: &str, is_fortran: &str, shape: &str| {
        let header = format!(
            "{:<117}\n",
            format!("{{'descr': '{dtype}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}")
        );
        let (path, values) = (folder.path().join(name), [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_le_bytes));
        std::fs::write(&path, [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), values.as_flattened()].concat())
            .unwrap();
        // SAFETY: each file is written once, before it is mapped.
        unsafe { Table::map_npy(&path) }
    };
    let table = map("a", "<f4", "False", "3, 2").unwrap();
    assert_eq!((table.rows(), table.gather(&[2, 0]).unwrap().into_dense()), (3, vec![5.0, 6.0, 1.0, 2.0]));
    #[cfg(target_os = "linux")]
    {
        // For each mapping of the file: whether the system is told that reads are random, and whether any were made.
        let (mappings, name) = (std::fs::read_to_string("/proc/self/smaps").unwrap(), folder.path().join("a"));
        let own = mappings.split(name.to_str().unwrap()).skip(1).map(|text| {
            let field = |name| text.lines().find(|line| line.starts_with(name)).unwrap();
            (field("VmFlags").contains(" rr"), !field("Rss").ends_with(" 0 kB"))
        });
        assert_eq!(std::collections::BTreeSet::from_iter(own), [(false, false), (true, true)].into());
    }
    assert_error(map("b", "<f8", "False", "3, 1"), "it holds '<f8'");
    assert_error(map("c", "<f4", "True", "3, 2"), "Fortran order");
    assert_error(map("d", "<f4", "False", "6,"), "Save a two-dimensional array");
    assert_error(map("e", "<f4", "False", "4, 2"), "cut short");
}
