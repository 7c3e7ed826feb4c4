"""The real stages on the real embedded store, in virtual time. A seed decides all that is left to chance.

`script` makes the talk, `world` runs it under faults, `checks` judges the result, and `virtual_time` is the event loop.
"""
