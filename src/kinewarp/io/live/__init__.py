"""Live sources of frames, and sending events over OSC."""
