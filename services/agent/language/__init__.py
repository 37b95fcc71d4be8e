"""What code can read from a request, so that a small model need not."""
