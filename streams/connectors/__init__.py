"""The chat platforms. `base.py` is the contract, `registry.py` finds connectors, and `supervisor.py` runs one."""
