//! The CPU kernels of burn-scatter
