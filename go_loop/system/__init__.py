"""All that touches the machine: git, child processes, worktrees and the network."""
