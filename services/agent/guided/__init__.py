"""How a weak model is led: it picks a route, and code takes the steps."""
