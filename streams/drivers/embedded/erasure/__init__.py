"""Takes erased words out of the store.

`writing` is the way in: it applies an erasure in the transaction that brings it, to the `events` and the `others`, and
checks later records against the `index`. `scrub` then removes the old bytes from the files.
"""
