"""The imported data: how it is written, and how it is read back as plain values.

`entries` stores and loads proteins. An import turns its files into checked `batches` (see `checking`), which
the `journal` then writes. `snapshots` freezes proteins for a run. `reference` holds the sequences and GO
annotations that serve only as homologs, `taxa` resolves organisms, and `counts` says how much there is.
"""
