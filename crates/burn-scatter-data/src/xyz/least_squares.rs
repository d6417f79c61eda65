//! Least squares with many equations and few unknowns.
//!
//! Everything is done by rotating pairs of equations. The normal equations would square the condition number, and
//! lose an element that only one small frame among many large ones tells apart.

/// Singular values below this share of the matrix's norm are rounding errors.
const RANK_TOLERANCE: f64 = 1e-11;
/// Jacobi's method converges quadratically, in about ten sweeps.
const MAX_SWEEPS: usize = 60;

/// The solution of least norm among those of least squared error. An equation is its coefficients and then its value.
pub(super) fn solve(unknowns: usize, equations: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    // Givens rotations fold each equation into a triangle.
    let mut rows = vec![vec![0.0_f64; unknowns + 1]; unknowns];
    for mut equation in equations {
        for (at, row) in rows.iter_mut().enumerate() {
            if equation[at] != 0.0 {
                let length = row[at].hypot(equation[at]);
                let (sin, cos) = (equation[at] / length, row[at] / length);
                rotate(&mut row[at..], &mut equation[at..], (sin, cos));
            }
        }
    }

    // Jacobi rotations make its rows orthogonal. Their lengths are then the singular values.
    let dot = |a: &[f64], b: &[f64]| a[..unknowns].iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let negligible = RANK_TOLERANCE.powi(2) * rows.iter().map(|row| dot(row, row)).sum::<f64>();
    for _ in 0..MAX_SWEEPS {
        let mut is_orthogonal = true;
        for pair in (0..unknowns).flat_map(|a| (0..a).map(move |b| [a, b])) {
            let [a, b] = rows.get_disjoint_mut(pair).expect("the rows differ");
            let (aa, bb, ab) = (dot(a, a), dot(b, b), dot(a, b));
            if aa.min(bb) > negligible && ab.abs() > 1e-15 * (aa * bb).sqrt() {
                rotate(a, b, (0.5 * (2.0 * ab / (aa - bb)).atan()).sin_cos());
                is_orthogonal = false;
            }
        }
        if is_orthogonal {
            break;
        }
    }

    rows.retain(|row| dot(row, row) > negligible);
    (0..unknowns).map(|at| rows.iter().map(|row| row[at] * row[unknowns] / dot(row, row)).sum()).collect()
}

fn rotate(a: &mut [f64], b: &mut [f64], (sin, cos): (f64, f64)) {
    a.iter_mut().zip(b).for_each(|(a, b)| (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
}
