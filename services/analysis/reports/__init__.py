"""For the lead: the overview, the saved report and downloads. None of it needs a model."""
