use super::opcode::*;
use super::writer::{csr, int_array};
use super::*;
use crate::SparseRows;

fn framed(body: &[u8]) -> Vec<u8> {
    [&[PROTO, 2], body, &[STOP]].concat()
}

fn read_csr(bytes: &[u8]) -> Result<(SparseRows, usize), String> {
    Pickle::parse(bytes).and_then(|pickle| pickle.csr_matrix(pickle.root))
}

fn read_table(bytes: &[u8]) -> Result<(Vec<i32>, [usize; 2]), String> {
    Pickle::parse(bytes).and_then(|pickle| pickle.array(pickle.root, I32))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, String>, expected: &str) {
    let cause = result.err().unwrap_or_default();
    assert!(cause.contains(expected), "{expected:?} is not in {cause:?}");
}

#[test]
fn other_formats_are_named() {
    assert_refused(Pickle::parse(b""), "empty");
    assert_refused(Pickle::parse(b"<!DOCTYPE html>"), "starts with `<!DOCTYPE");
    assert_refused(Pickle::parse(&[PROTO, 4, NONE, STOP]), "protocol 4");
}

#[test]
fn unknown_globals_are_refused_by_name() {
    let file = framed(b"cfractions\nFraction\n)R");
    assert_refused(Pickle::parse(&file), "at byte 2, the global `fractions.Fraction`");
}

#[test]
fn malformed_programs_are_refused() {
    let cases: &[(&[u8], &str)] = &[
        (&[0xff], "opcode 0xff"),
        (&[BINSTRING, 255, 255, 255, 255], "4294967295 bytes"),
        (&[BINGET, 7], "slot 7 is empty"),
        (&[TUPLE1], "lacks its operands"),
        (&[NONE, MARK, TUPLE1], "lacks its operands"),
        (&[TUPLE], "lacks its mark"),
        (&[EMPTY_DICT, MARK, NONE, SETITEMS], "key has no value"),
        (&[NONE, NONE, APPEND], "other than a list"),
        (&[NONE, NONE, NONE, SETITEM], "other than a dict"),
        (&[NONE, NONE, REDUCE], "other than a global"),
        (&[NONE, NONE, BUILD], "other than an instance"),
        (&[NONE, NONE], "unfinished"),
        (&[NONE, STOP], "before the end"),
        (&[EMPTY_LIST, BINPUT, 1, BINGET, 1, APPEND], "used twice"),
    ];
    for (body, expected) in cases {
        assert_refused(Pickle::parse(&framed(body)), expected);
    }
}

#[test]
fn floods_are_stopped() {
    assert_refused(Pickle::parse(&framed(&[MARK; 100_000])), "stack grows");
    assert_refused(Pickle::parse(&framed(&[NONE; 100_000])), "stack grows");
    let nested = [&[NONE][..], &[TUPLE1; 100_000]].concat();
    assert_refused(Pickle::parse(&framed(&nested)), "too many objects");
}

#[test]
fn a_huge_memo_slot_is_harmless() {
    let file = framed(&[BININT1, 9, LONG_BINPUT, 255, 255, 255, 255]);
    assert_eq!(Pickle::parse(&file).unwrap().root, Value::Int(9));
}

#[test]
fn deep_shared_tuples_are_neither_copied_nor_walked() {
    let doubling = [BINPUT, 1, BINGET, 1, TUPLE2].repeat(200_000);
    let file = framed(&[&[NONE], &doubling[..]].concat());
    assert_refused(read_csr(&file), "not a SciPy CSR matrix");
}

#[test]
fn an_array_that_is_its_own_state_is_refused() {
    let call = b"cnumpy.core.multiarray\n_reconstruct\n)R";
    let file = framed(&[&call[..], &[BINPUT, 1, BINGET, 1, BUILD]].concat());
    assert_refused(read_table(&file), "state is not a tuple");
}

#[test]
fn arrays_must_match_their_shape() {
    let array = read_table(&int_array(&[1, 2], &[-3, 70_000])).unwrap();
    assert_eq!(array, (vec![-3, 70_000], [1, 2]));
    assert_refused(read_table(&int_array(&[i32::MAX; 2], &[1])), "match 4 bytes");
    assert_refused(read_table(&int_array(&[-1, 1], &[1])), "negative (-1)");
    assert_refused(read_table(&int_array(&[1, 1, 1], &[1])), "3 items, not 2");
}

#[test]
fn other_array_layouts_are_refused() {
    let with = |old, new| {
        let mut file = int_array(&[1, 1], &[1]);
        *file.iter_mut().rfind(|byte| **byte == old).unwrap() = new;
        read_table(&file)
    };
    assert_refused(with(b'<', b'>'), "`>i4`, not `<i4`");
    assert_refused(with(b'4', b'8'), "`<i8`, not `<i4`");
    assert_refused(with(NEWFALSE, NEWTRUE), "not row-major");
}

#[test]
fn csr_columns_are_sorted() {
    let (matrix, _) = read_csr(&csr([3, 3], &[0, 2, 2, 3], &[2, 0, 1], &[1.0, 2.0, 3.0])).unwrap();
    assert_eq!(matrix.offsets, [0, 2, 2, 3]);
    assert_eq!(matrix.columns, [0, 2, 1]);
    assert_eq!(matrix.values, [2.0, 1.0, 3.0]);
}

#[test]
fn inconsistent_csr_matrices_are_refused() {
    let cases = [
        (csr([i32::MAX, 2], &[0, 1], &[0], &[1.0]), "2147483647 rows"),
        (csr([0, 2], &[], &[], &[]), "0 items for 0 rows"),
        (csr([1, 2], &[0, 1], &[0, 1], &[1.0]), "`data` has 1"),
        (csr([1, 2], &[-1, 1], &[0], &[1.0]), "rise from 0 to 1"),
        (csr([1, 2], &[0, 2], &[0], &[1.0]), "rise from 0 to 1"),
        (csr([2, 2], &[0, 9, 1], &[0], &[1.0]), "rise from 0 to 1"),
        (csr([1, 2], &[0, 1], &[2], &[1.0]), "uses column 2"),
        (csr([1, 2], &[0, 1], &[-1], &[1.0]), "uses column -1"),
        (csr([1, 2], &[0, 2], &[1, 1], &[1.0; 2]), "column 1 twice"),
        (csr([1, 2], &[0, 1], &[0], &[f32::NAN]), "is NaN"),
        (csr([1, 2], &[0, 1], &[0], &[f32::INFINITY]), "is inf"),
    ];
    for (file, expected) in cases {
        assert_refused(read_csr(&file), expected);
    }
}
