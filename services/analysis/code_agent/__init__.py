"""The pandas dataframe agent: the model writes code, and the sandbox runs it."""
