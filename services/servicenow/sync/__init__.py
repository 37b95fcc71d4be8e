"""The local copy of the incidents, and how it is kept in step with the instance."""
