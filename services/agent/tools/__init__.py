"""The tools of the agent: one file each, listed in `registry.py`."""
