"""Work on the tables of a stopped deployment, in either driver."""
