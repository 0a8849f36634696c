"""What turns clean speech into test audio: levels, mixing, rooms, channels and codecs."""
