"""What is known about the participants of one chat."""
