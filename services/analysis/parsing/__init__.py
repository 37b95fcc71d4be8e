"""Reads a question into a plan: code finds every mention, and the model settles real choices."""
