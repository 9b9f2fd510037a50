"""`learning.localization` on an installation's data.

`inputs` turns users' files and imported entries into queries, `searches` keeps their homologs from one run to
the next, `published` applies the model in use, and `tables` lays out results.
"""
