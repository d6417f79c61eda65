//! Exact, fast and differentiable scatter operations for Burn
