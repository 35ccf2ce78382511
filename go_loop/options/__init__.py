"""What the person asks for, by flags, by the text after /go and in config files."""
