"""The running process: its wiring, its signals and the dry run."""
