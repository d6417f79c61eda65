//! The CubeCL kernels of burn-scatter
