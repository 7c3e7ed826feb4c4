"""The driver for many workers, with Kafka as the log. `driver` loads Faust, and `log` does not."""
