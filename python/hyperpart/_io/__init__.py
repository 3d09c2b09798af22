"""Files. `formats` chooses the format, and a module for each does the rest."""
