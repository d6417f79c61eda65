//! Operations on one labelled element in each row.

use burn_scatter_core::{INVALID_LABEL, MASKED_LABEL};

use crate::number::{Element, Holds, Number};
use crate::parallel;
use crate::values::{Values, ValuesMut, with_type};

/// Turns labels of any integer type into classes, [`MASKED_LABEL`] or [`INVALID_LABEL`].
pub fn normalize_labels(labels: Values, classes: usize, out: &mut [i32]) {
    with_type!(integer I = labels.dtype => {
        let labels = labels.cast::<I>();
        parallel::for_rows(out, 1, 1, &|first, out| {
            for (out, &label) in out.iter_mut().zip(&labels[first..]) {
                *out = if label == !0 {
                    MASKED_LABEL
                } else if (0..classes as i128).contains(&label.into()) {
                    i128::from(label) as i32
                } else {
                    INVALID_LABEL
                };
            }
        })
    })
}

fn nan<T: Element>() -> T {
    T::Number::from_f64(f64::NAN).store()
}

/// Calls `update(row number, labelled element)`, and fills rows with an invalid label with NaN.
fn update_rows<T: Element>(rows: &mut [T], labels: &[i32], update: impl Fn(usize, &mut T) + Sync) {
    let classes = rows.len() / labels.len().max(1);
    parallel::for_rows(rows, classes, 1, &|first, rows| {
        for (number, row) in (first..).zip(rows.chunks_exact_mut(classes)) {
            match labels[number] {
                MASKED_LABEL => {}
                ..0 => row.fill(nan()),
                class => update(number, &mut row[class as usize]),
            }
        }
    });
}

/// Subtracts 1 from the labelled element of each row of `x`.
pub fn update_in_rows(x: ValuesMut, labels: &[i32]) {
    with_type!(float T = x.dtype => update_rows::<T>(x.cast(), labels, |_, value| {
        *value = <<T as Element>::Number as Holds<T>>::load(*value).plus(-1.0).store();
    }))
}

/// Writes each of `values` at the label of its row of `zeros`.
pub fn place_in_rows(values: Values, labels: &[i32], zeros: ValuesMut) {
    with_type!(float T = values.dtype => {
        let values = values.cast::<T>();
        update_rows(zeros.cast(), labels, |row, value| *value = values[row])
    })
}

/// Reads the labelled element of each row of `x`.
pub fn select_from_rows(x: Values, labels: &[i32], out: ValuesMut) {
    with_type!(float T = x.dtype => {
        let x = x.cast::<T>();
        let classes = x.len() / labels.len().max(1);
        parallel::for_rows(out.cast::<T>(), 1, 1, &|first, out| {
            for (row, out) in (first..).zip(out) {
                *out = match labels[row] {
                    MASKED_LABEL => T::default(),
                    ..0 => nan(),
                    class => x[row * classes + class as usize],
                };
            }
        })
    })
}
