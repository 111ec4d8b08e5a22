"""The parts of `Memory`: what record, query, forget and the rest mean, and who may see what."""
