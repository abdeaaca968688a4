"""Files in and out. Every reader names the file, the row and a remedy when it refuses."""
