"""The stage that sends each response once."""
