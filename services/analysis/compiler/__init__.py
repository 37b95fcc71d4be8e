"""Turns a checked plan into the pandas and Plotly code that runs."""
