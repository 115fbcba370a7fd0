"""One small module per workflow rule: files in, one library call, files out."""
