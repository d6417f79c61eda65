//! Benchmarks of burn-scatter
