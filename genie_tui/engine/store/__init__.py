"""genie's own files: manifests, scan summaries and the keep list."""
