"""How a small model calls tools. `reader.py` is the place to start."""
