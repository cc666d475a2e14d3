"""What the commands in scripts/ share. Needs only Python's standard library."""
