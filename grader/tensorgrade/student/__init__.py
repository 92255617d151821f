"""The student's side: the kit, and checks from the terminal, a notebook and pytest."""
