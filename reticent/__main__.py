"""`python -m reticent`, for where the command is not on the path."""

from reticent.cli import main

main()
