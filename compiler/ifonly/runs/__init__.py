"""Long runs: workers, streams and resuming."""
