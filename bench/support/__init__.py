"""What the benchmarks and the Python tests share. The commands are one folder up."""
