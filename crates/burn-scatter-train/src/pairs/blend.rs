//! How a network's score of a link is combined with what the baselines know.

use serde::{Deserialize, Serialize};

/// The terms of a pair's score: the network's, `ln(1 + overlap)`, and the logarithm of the product of the degrees.
pub type Terms = [f32; 3];

const NEWTON_STEPS: usize = 25;

/// The weights of the terms. A model's file holds them under these names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blend {
    pub network: f32,
    /// It is not negative, so the best targets are among the network's best and those with an overlap.
    pub overlap: f32,
    pub degrees: f32,
    pub offset: f32,
}

/// The network alone.
impl Default for Blend {
    fn default() -> Self {
        Self { network: 1.0, ..Self::NOTHING }
    }
}

impl Blend {
    pub const NOTHING: Self = Self { network: 0.0, overlap: 0.0, degrees: 0.0, offset: 0.0 };

    pub fn score(&self, [network, overlap, degrees]: Terms) -> f32 {
        self.network * network + self.overlap * overlap + self.degrees * degrees + self.offset
    }

    /// The weights under which the first of each group of pairs is likeliest to be chosen by a softmax. A standard normal
    /// prior around the network alone decides where the groups are few.
    pub fn fit(groups: &[Vec<Terms>]) -> Self {
        let mut weights = PRIOR;
        for _ in 0..NEWTON_STEPS {
            let Fit { loss, mut slope, mut curvature } = Fit::at(weights, groups);
            // A weight that is held at 0 takes no part in the step.
            for held in (0..2).filter(|&at| weights[at] == 0.0 && slope[at] > 0.0).collect::<Vec<_>>() {
                (0..3).for_each(|other| (curvature[held][other], curvature[other][held]) = (0.0, 0.0));
                (slope[held], curvature[held][held]) = (0.0, 1.0);
            }
            let step = solve(curvature, slope);
            let moved = |halvings: i32| {
                let [a, b, c] = [0, 1, 2].map(|at| weights[at] - step[at] * 0.5f64.powi(halvings));
                [a.max(0.0), b.max(0.0), c]
            };
            let is_worth_it = (0..3).map(|at| step[at] * slope[at]).sum::<f64>() > 1e-6;
            match (0..12).take_while(|_| is_worth_it).map(moved).find(|&next| Fit::at(next, groups).loss < loss) {
                Some(next) => weights = next,
                None => break,
            }
        }
        let [network, overlap, degrees] = weights.map(|weight| weight as f32);
        Self { network, overlap, degrees, offset: 0.0 }
    }

    /// Blends that lean more on the overlap. Random rivals are seldom among a source's best, so [`fit`](Self::fit) may
    /// favour hubs there.
    pub fn leanings(self) -> impl Iterator<Item = Self> {
        [(1.0, 0.0), (0.25, 0.25), (0.25, 0.0)].into_iter().filter(move |_| self.overlap > 0.0).map(
            move |(network, degrees)| Self { network: self.network * network, degrees: self.degrees * degrees, ..self },
        )
    }

    /// With the same order of pairs, at the scale that [`fit`](Self::fit) finds for its scores.
    pub fn rescaled(self, groups: &[Vec<Terms>]) -> Self {
        let scores = |group: &Vec<Terms>| group.iter().map(|&terms| [self.score(terms), 0.0, 0.0]).collect();
        let scale = Some(Self::fit(&Vec::from_iter(groups.iter().map(scores))).network).filter(|&scale| scale > 0.0);
        let [network, overlap, degrees] =
            [self.network, self.overlap, self.degrees].map(|it| it * scale.unwrap_or(1.0));
        Self { network, overlap, degrees, ..self }
    }

    /// With the offset that makes the score a logit for pairs of which half are edges.
    pub fn calibrated(self, positives: &[Terms], negatives: &[Terms]) -> Self {
        let mean = |pairs: &[Terms], offset: f32| {
            pairs.iter().map(|&terms| 1.0 / (1.0 + f64::from(-self.score(terms) - offset).exp())).sum::<f64>()
                / pairs.len() as f64
        };
        let scores = || positives.iter().chain(negatives).map(|&terms| -self.score(terms));
        let mut bounds = [scores().fold(f32::MAX, f32::min), scores().fold(f32::MIN, f32::max)];
        for _ in 0..32 {
            let middle = bounds[0].midpoint(bounds[1]);
            bounds[usize::from(mean(positives, middle) + mean(negatives, middle) > 1.0)] = middle;
        }
        Self { offset: self.offset + bounds[0], ..self }
    }
}

const PRIOR: [f64; 3] = [1.0, 0.0, 0.0];

/// The loss with its first and second derivatives.
struct Fit {
    loss: f64,
    slope: [f64; 3],
    curvature: [[f64; 3]; 3],
}

impl Fit {
    fn at(weights: [f64; 3], groups: &[Vec<Terms>]) -> Self {
        let slope = [0, 1, 2].map(|at| weights[at] - PRIOR[at]);
        let curvature = [0, 1, 2].map(|row| [0, 1, 2].map(|column| f64::from(row == column)));
        let mut fit = Self { loss: slope.iter().map(|away| away * away / 2.0).sum(), slope, curvature };
        for group in groups {
            // Measured from the first, whose own score is then 0.
            let terms = group.iter().map(|terms| [0, 1, 2].map(|at| f64::from(terms[at] - group[0][at])));
            let scored: Vec<_> =
                terms.map(|it| (it, it[0] * weights[0] + it[1] * weights[1] + it[2] * weights[2])).collect();
            let largest = scored.iter().fold(0.0, |largest, it| it.1.max(largest));
            let (mut total, mut sums, mut squares) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
            for (terms, score) in scored {
                let power = (score - largest).exp();
                total += power;
                for row in 0..3 {
                    sums[row] += power * terms[row];
                    squares[row].iter_mut().zip(terms).for_each(|(square, term)| *square += power * terms[row] * term);
                }
            }
            fit.loss += largest + total.ln();
            for row in 0..3 {
                fit.slope[row] += sums[row] / total;
                (0..3)
                    .for_each(|at| fit.curvature[row][at] += (squares[row][at] - sums[row] * sums[at] / total) / total);
            }
        }
        fit
    }
}

/// By Cramer's rule.
fn solve(matrix: [[f64; 3]; 3], right: [f64; 3]) -> [f64; 3] {
    let determinant = |[a, b, c]: [[f64; 3]; 3]| -> f64 {
        (0..3).map(|at| a[at] * (b[(at + 1) % 3] * c[(at + 2) % 3] - b[(at + 2) % 3] * c[(at + 1) % 3])).sum()
    };
    // The matrix is symmetric, so its rows serve as its columns.
    [0, 1, 2]
        .map(|at| determinant([0, 1, 2].map(|row| if row == at { right } else { matrix[row] })) / determinant(matrix))
}

#[cfg(test)]
mod tests {
    use burn_scatter_graph::internal::Random;

    use super::*;

    /// Groups whose first is chosen by a softmax with these weights, which is to take the best after Gumbel's noise.
    fn chosen_by(truth: Blend) -> Vec<Vec<Terms>> {
        let mut random = Random::new(0);
        let group = |_| {
            let mut draw = |_| {
                let terms = [(); 3].map(|()| random.exponential() as f32);
                (truth.score(terms) - random.exponential().ln() as f32, terms)
            };
            let mut scored: Vec<_> = (0..5).map(&mut draw).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.into_iter().map(|it| it.1).collect()
        };
        (0..3000).map(group).collect()
    }

    #[test]
    fn the_weights_that_chose_are_found_and_that_of_the_overlap_is_not_negative() {
        let found = Blend::fit(&chosen_by(Blend { network: 0.5, overlap: 2.0, degrees: -1.0, offset: 0.0 }));
        assert!(
            [found.network - 0.5, found.overlap - 2.0, found.degrees + 1.0].iter().all(|it| it.abs() < 0.12),
            "{found:?}"
        );
        let found = Blend::fit(&chosen_by(Blend { network: 1.0, overlap: -1.0, degrees: 1.0, offset: 0.0 }));
        assert!(found.overlap == 0.0 && found.degrees > 0.7, "{found:?}");
    }

    #[test]
    fn a_blend_of_the_wrong_scale_is_rescaled() {
        let truth = Blend { network: 0.5, overlap: 2.0, degrees: -1.0, offset: 0.0 };
        let found = Blend { network: 0.125, overlap: 0.5, degrees: -0.25, offset: 0.0 }.rescaled(&chosen_by(truth));
        assert!((found.overlap - 2.0).abs() < 0.12 && found.overlap == 4.0 * found.network, "{found:?}");
    }

    #[test]
    fn the_offset_puts_the_even_chance_between_the_classes() {
        let blend = Blend::default().calibrated(&[[12.0, 0.0, 0.0]], &[[8.0, 0.0, 0.0]; 3]);
        assert!((blend.offset + 10.0).abs() < 1e-4, "{blend:?}");
    }
}
