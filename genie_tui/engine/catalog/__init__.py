"""What genie knows about each product, as data, and the one matcher of stores."""
