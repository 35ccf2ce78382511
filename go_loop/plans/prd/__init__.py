"""Reading a PRD in whichever shape it comes, and editing its done flags."""
