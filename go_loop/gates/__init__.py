"""What a claim has to get past. Each gate is one file, and `registry` has their order."""
