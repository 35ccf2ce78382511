"""The agent programs that go-loop can start, one file each."""
