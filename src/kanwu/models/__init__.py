"""Model folders and the runtime that serves them."""
