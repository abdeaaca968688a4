"""Methods for Bradley-Terry answers, and the statistics behind their guarantees."""
