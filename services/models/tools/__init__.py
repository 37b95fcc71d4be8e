"""Tool calling for models that do it imperfectly, or not at all."""
