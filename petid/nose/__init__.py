"""From a photo to a nose print, and from two prints to a score."""
