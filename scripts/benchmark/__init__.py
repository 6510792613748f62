"""The benchmark that scripts/bench starts."""
