"""Search quality: how many trials n4m needs to match what a peer finds."""
