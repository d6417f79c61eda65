//! Readers for graph data sets
