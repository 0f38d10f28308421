"""anetpy beside ENet, KCP and aioquic. Run `python -m benchmarks --help`."""
