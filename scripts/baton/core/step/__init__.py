"""One step of a run: observe the agents, record what they did, send what is ready."""
