"""How characters sound and look, and the words that they form."""
