"""The one verdict on a path, and the view of the machine that it is based on."""
