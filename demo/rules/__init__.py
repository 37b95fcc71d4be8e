"""What the instance does to a write before it is stored."""
