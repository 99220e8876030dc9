"""Messages between aircraft and ground."""
