"""Docker's images, containers, volumes and build cache."""
