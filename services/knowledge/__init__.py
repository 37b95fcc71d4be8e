"""Ask: load the articles (`reading`), read the `request`, `retrieve`, `answer` and `verify`."""
