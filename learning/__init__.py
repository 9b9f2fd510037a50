"""What sitepred learns, as a library: plain values in, named results out, no database.

`proteins` and `annotations` are the values that every layer exchanges. `sites` trains and applies the site
predictor, on the trees of `c45`; `evaluation` scores it. `localization` predicts subcellular location.
"""
