//! Time and peak memory, at sizes past those of `benches/compare`.

mod huge_scatter;
mod knn;
mod memory;
mod propagate;
mod random;
mod sampled;

use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use burn_scatter::Reduce;
use clap::{Parser, ValueEnum};

/// Measures time and peak memory at large sizes, with a fresh process for each case. Memory is known only on Linux.
#[derive(Parser)]
struct Arguments {
    /// The cases to run [default: all that run on Flex]
    cases: Vec<Case>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Case {
    /// Forward and backward along 1,000,000 edges among 100,000 nodes, with 64 features
    PropagateSum,
    /// The same with ten times the edges and nodes
    #[value(name = "propagate_sum_10x")]
    PropagateSum10x,
    /// As propagate_sum, with the maximum
    PropagateMax,
    /// The same with ten times the edges and nodes
    #[value(name = "propagate_max_10x")]
    PropagateMax10x,
    /// One sum of more than 2³¹ elements in f16, which needs 5 GB
    HugeScatter,
    /// Sampled training and whole inference on 240,000 nodes and 6,200,000 edges, with 100 features
    Sampled,
    /// The same with ten times the edges and nodes
    #[value(name = "sampled_10x")]
    Sampled10x,
    /// The 16 nearest of 100,000 uniform points in 3-D for as many queries, which needs the feature wgpu
    KnnWgpu,
    /// The same with ten times the points and queries
    #[value(name = "knn_wgpu_10x")]
    KnnWgpu10x,
}

impl Case {
    fn name(self) -> Result<String> {
        Ok(self.to_possible_value().context("the case has no name")?.get_name().to_owned())
    }

    fn run_here(self) -> Result<()> {
        println!("{}", self.name()?);
        match self {
            Self::PropagateSum => propagate::measure(Reduce::Sum, 1),
            Self::PropagateSum10x => propagate::measure(Reduce::Sum, 10),
            Self::PropagateMax => propagate::measure(Reduce::Max, 1),
            Self::PropagateMax10x => propagate::measure(Reduce::Max, 10),
            Self::HugeScatter => huge_scatter::measure(),
            Self::Sampled => sampled::measure(1),
            Self::Sampled10x => sampled::measure(10),
            Self::KnnWgpu => knn::measure(1),
            Self::KnnWgpu10x => knn::measure(10),
        }
    }

    /// A process has one peak, so each case needs its own.
    fn run_apart(self) -> Result<()> {
        let status = Command::new(env::current_exe()?).arg(self.name()?).status()?;
        ensure!(status.success(), "{} failed ({status})", self.name()?);
        Ok(())
    }
}

fn main() -> Result<()> {
    match Arguments::parse().cases.as_slice() {
        [case] => case.run_here(),
        [] => Case::value_variants()
            .iter()
            .filter(|case| !matches!(case, Case::KnnWgpu | Case::KnnWgpu10x))
            .try_for_each(|case| case.run_apart()),
        cases => cases.iter().try_for_each(|case| case.run_apart()),
    }
}
