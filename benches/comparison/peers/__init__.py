"""The peers' side of each row."""
