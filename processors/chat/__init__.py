"""What every layer relies on: a chat's settings, its clock, its history, and the working copy of its state."""
