"""How good the site predictor is, measured on proteins that it has not seen.

`scoring` makes a `judgement` of each protein in a batch, and files it in a `tally` of whole numbers. Tallies
add up, in any order, and `report` turns their sum into a `summary`; `report.evaluate` does all of that at
once. `agreement` compares sites one by one, with the curated ones or with another run's. The definitions are
in docs/evaluation.md.
"""
