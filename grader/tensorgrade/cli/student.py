"""Commands for students, and for handing out their kits."""
