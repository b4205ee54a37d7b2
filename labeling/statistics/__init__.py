"""Statistics over votes, as plain functions."""
