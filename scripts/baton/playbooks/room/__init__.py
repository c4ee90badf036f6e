"""The war room: waves of specialists under CHAOS, with the rules kept by code."""
