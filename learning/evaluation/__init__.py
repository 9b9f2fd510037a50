"""How good the site predictor is, measured on proteins that it has not seen.

`scoring` turns any batch of a cross-validation's proteins into a `tally` of whole numbers. Tallies add up, in any
order, and `report` turns their sum into a `summary`; `report.evaluate` does all of that at once. `agreement`
compares sites one by one, with the curated ones or with another run's. docs/evaluation.md has the definitions.
"""
