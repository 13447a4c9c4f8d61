"""The code behind the benchmark commands. README.md describes the method."""
