"""The stage that decides: events in, decisions and requests out."""
