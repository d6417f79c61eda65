//! Time and peak memory, at sizes past those of `benches/compare`.

mod huge_scatter;
mod memory;
mod propagate;
mod random;
mod sampled;
mod wgpu;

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
    /// The 16 nearest of 100,000 uniform points in 3-D for as many queries. It and the next cases need the feature wgpu
    KnnWgpu,
    /// The same with ten times the points and queries
    #[value(name = "knn_wgpu_10x")]
    KnnWgpu10x,
    /// The 16 nearest of 250,000 points of 128 coordinates, for 256 queries
    KnnWideWgpu,
    /// 1,024 farthest points of 100,000 in 3-D
    FarthestWgpu,
    /// Forward and backward of a GATv2 layer with 4 heads of 64, along 100,000 edges among 5,000 nodes
    Gatv2Wgpu,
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
            Self::KnnWgpu => wgpu::knn([100_000, 100_000, 3]),
            Self::KnnWgpu10x => wgpu::knn([1_000_000, 1_000_000, 3]),
            Self::KnnWideWgpu => wgpu::knn([256, 250_000, 128]),
            Self::FarthestWgpu => wgpu::farthest(1_024, 100_000),
            Self::Gatv2Wgpu => wgpu::gatv2(5_000, 100_000),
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
            .filter(|case| case.name().is_ok_and(|name| !name.contains("wgpu")))
            .try_for_each(|case| case.run_apart()),
        cases => cases.iter().try_for_each(|case| case.run_apart()),
    }
}
