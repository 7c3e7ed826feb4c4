"""What an owner does to a deployment from outside: checks, imports, dead letters, rebuilds and moves."""
