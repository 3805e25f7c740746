"""Files to Arrow batches and back."""
