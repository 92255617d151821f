"""Plain data that crosses the borders between compiler, judge, worker and outputs."""
