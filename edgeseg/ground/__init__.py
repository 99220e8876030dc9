"""The ground station: one web page for any number of aircraft, and its own copy of what they found."""
