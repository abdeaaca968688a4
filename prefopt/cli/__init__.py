"""The command line: parse, call, print. The library loads only once a command runs, so `--help` is quick."""
