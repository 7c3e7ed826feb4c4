"""All I/O: drivers, workers, connectors, log readers and metrics."""
