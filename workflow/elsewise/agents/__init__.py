"""Find, download, load and train policies."""
