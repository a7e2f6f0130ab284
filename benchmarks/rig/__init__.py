"""What the benchmarks and the deployment tests share: processes, a provider, a client, text."""
