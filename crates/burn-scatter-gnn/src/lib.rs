//! Graph neural network layers for Burn, built on burn-scatter
