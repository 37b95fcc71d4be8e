"""Models that run in this process, on OpenVINO."""
