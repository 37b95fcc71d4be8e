"""One module for each screen. They only wire components to services."""
