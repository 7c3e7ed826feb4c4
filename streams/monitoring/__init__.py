"""What an operator sees: metrics, health routes and log lines."""
