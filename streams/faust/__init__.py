"""The public Faust app, with its tables of each chat's state, markers and share. It only follows the fold."""
