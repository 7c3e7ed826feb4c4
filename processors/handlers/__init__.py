"""What the fold does with each kind of event. A handler calls the layers, and writes no state itself."""
