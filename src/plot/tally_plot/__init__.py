"""Pictures of tally's result files and output arrays."""
