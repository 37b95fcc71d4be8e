"""Jobs whose steps are code: one file each, listed in `registry.py`."""
