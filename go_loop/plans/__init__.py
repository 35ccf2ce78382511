"""What a person hands over (arguments, a PRD, a goal file), read into a Plan."""
