//! Conformance, parity and property tests of burn-scatter
