"""Where in the cell a protein is: the SVM predictors of Wan and Mak (2015, chapter 4), and an ensemble.

`settings` and `results` are the plain values that go in and come out.
"""
