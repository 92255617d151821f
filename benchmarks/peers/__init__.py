"""The same assignment and the same class, graded by tensorgrade and by its peers."""
