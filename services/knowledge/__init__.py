"""Ask, in four stages: load (`reading`), `retrieve`, `answer` and `verify`."""
