//! Trains graph neural networks with burn-scatter
