"""Everything that go-loop keeps on disk."""
