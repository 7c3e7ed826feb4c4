"""Scenario files: short conversations with the actions that their owner expects."""
