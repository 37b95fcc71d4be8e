"""A short suite that shows how well the three modes work with the configured model."""
