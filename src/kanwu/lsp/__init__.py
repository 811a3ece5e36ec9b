"""A language server: findings as diagnostics, with quick fixes."""
