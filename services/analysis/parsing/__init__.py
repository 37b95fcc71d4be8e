"""From a question to a plan, where no large model is at hand. `reader` has the steps in order."""
