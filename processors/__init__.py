"""The pure logic: no clock, randomness, network or files."""
