//! Features.

use burn_scatter_sample::Table;

use crate::assert_error;

#[test]
fn sparse_rows_are_gathered_and_stay_sparse() {
    let table = Table::sparse(&[0, 0, 2, 2], vec![1, 0, 1, 1], vec![1.0, 2.0, 3.0, 4.0], [4, 2]).unwrap();
    let gathered = table.gather(&[2, 3, 0, 2]).unwrap();
    assert_eq!(gathered.as_sparse().unwrap().offsets, [0, 2, 2, 4, 6]);
    assert_eq!(gathered.into_dense(), [0.0, 7.0, 0.0, 0.0, 2.0, 1.0, 0.0, 7.0]);
    assert_error(table.gather(&[4]), "`rows` holds 4");
    assert_error(Table::sparse(&[1, 0], vec![0, 0], vec![1.0; 2], [2, 1]), "not sorted");
    assert_error(Table::dense(vec![1.0; 3], 2), "no whole number of rows");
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
    assert_error(map("b", "<f8", "False", "3, 1"), "it holds '<f8'");
    assert_error(map("c", "<f4", "True", "3, 2"), "Fortran order");
    assert_error(map("d", "<f4", "False", "6,"), "of two axes");
    assert_error(map("e", "<f4", "False", "4, 2"), "cut short");
}
