"""From a request and its passages to sentences that were checked and cited."""
