collect_ignore_glob = ["[0-9]*"]  # or the plugin would take a stored kit for a student's
