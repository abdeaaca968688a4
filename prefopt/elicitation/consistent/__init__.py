"""Methods for a respondent whose answers never vary."""
