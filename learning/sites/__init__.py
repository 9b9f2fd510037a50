"""The site predictor: rules and templates, joined by a calibrator."""
