"""What keeps the log and feeds the stages: SQLite, Kafka, memory, or a file to replay."""
