"""The code behind `benches/compare`."""
