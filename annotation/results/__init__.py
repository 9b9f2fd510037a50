"""What runs of the site predictor leave behind.

`storing` and `accuracy` write it, step by step. `summaries`, `loading` and `comparison` read it back as plain
values, and `current` says which run speaks for an entry. `submissions` are files, and no part of the tables.
"""
