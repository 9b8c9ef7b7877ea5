"""The parallel walk and the size tree."""
