"""The one path from a decision to answer to the text that is posted. Start at `replier.py`."""
