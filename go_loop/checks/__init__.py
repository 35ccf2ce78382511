"""What go-loop observes for itself."""
