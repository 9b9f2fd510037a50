"""What the public pages and the API show, as plain values.

Each function makes a fixed number of queries, each of them through an index and with a limit, so that a
page is as quick with all of Swiss-Prot stored as with one family.
"""
